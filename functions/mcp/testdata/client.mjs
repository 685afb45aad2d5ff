// Lists and calls tools with MCP's TypeScript client, and prints what it saw as JSON.
// Usage: node client.mjs MODULES URL KEY
import { createRequire } from "node:module";

const [modules, url, key] = process.argv.slice(2);
const require = createRequire(modules + "/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const client = new Client({ name: "test", version: "1" });
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${key}` } } }),
);
const seen = {
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  called: await client.callTool({ name: "http_order", arguments: { id: 42 } }),
  invalid: (await client.callTool({ name: "http_order", arguments: {} })).isError,
  unknown: await client.callTool({ name: "http_absent" }).catch((error) => error.code),
  errors,
};
console.log(JSON.stringify(seen));
await client.close();

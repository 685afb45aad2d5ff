// Uses OpenAI's client as its own README does. The address and the key come from its usual
// variables, and chat_test.go has the stand-in model: it calls the tool that a question names.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const OpenAI = require("openai");

const client = new OpenAI();
const model = process.env.AGENT;
const asking = (content, more) => ({ model, user: "u-7", messages: [{ role: "user", content }], ...more });
const answer = "The tool said: HTTP 200\nanswer of http_order";

test("models", async () => {
  const ids = [];
  for await (const each of client.models.list()) ids.push(each.id);
  assert.deepEqual(ids, [model]);
  assert.equal((await client.models.retrieve(model)).object, "model");
});

test("a plain completion, whose message can be sent back", async () => {
  const request = asking("http_order");
  const reply = await client.chat.completions.create(request);
  assert.equal(reply.model, model);
  assert.equal(reply.choices[0].message.content, answer);
  assert.equal(reply.choices[0].finish_reason, "stop");
  assert.equal(reply.usage.total_tokens, 220);
  assert.match(reply._request_id, /^req_/);

  request.messages.push(reply.choices[0].message, request.messages[0]);
  assert.equal((await client.chat.completions.create(request)).choices[0].message.content, answer);
});

test("a stream", async () => {
  const chunks = [];
  const stream = await client.chat.completions.create(asking("http_order", { stream: true, stream_options: { include_usage: true } }));
  for await (const chunk of stream) chunks.push(chunk);
  assert.equal(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""), answer);
  assert.equal(chunks.at(-2).choices[0].finish_reason, "stop");
  assert.equal(chunks.at(-1).usage.total_tokens, 220);
});

test("the helper that assembles a stream", async () => {
  const reply = await client.chat.completions.stream(asking("http_order")).finalChatCompletion();
  assert.equal(reply.choices[0].message.content, answer);
});

test("the helper that parses a structured answer", async () => {
  const schema = { type: "object", required: ["total"], properties: { total: { type: "number" } }, additionalProperties: false };
  const format = { type: "json_schema", json_schema: { name: "sum", strict: true, schema } };
  const reply = await client.chat.completions.parse(asking("Add", { response_format: format }));
  assert.deepEqual(reply.choices[0].message.parsed, { total: 4 });
});

test("errors are the client's own exceptions", async () => {
  for (const [caller, request, kind, details] of [
    [new OpenAI({ apiKey: "wrong" }), asking("Hi"), OpenAI.AuthenticationError, { code: "invalid_api_key" }],
    [client, asking("Hi", { model: "gpt-4o" }), OpenAI.NotFoundError, { code: "agent_not_found" }],
    [client, asking("Hi", { n: 2, stream: true }), OpenAI.BadRequestError, { param: "n", type: "invalid_request_error" }],
    [client, asking("http_charge"), OpenAI.InternalServerError, { status: 502, code: "run_failed" }],
    [client, asking("http_refund"), OpenAI.ConflictError, { code: "run_unfinished", message: /\/v1\/runs\/run_/ }],
  ]) {
    const failing = caller.chat.completions.create(request);
    await assert.rejects(failing, kind);
    await assert.rejects(failing, details);
  }
});

test("a stream that breaks off throws", async () => {
  let text = "";
  const stream = await client.chat.completions.create(asking("Break off", { stream: true }));
  await assert.rejects(async () => {
    for await (const chunk of stream) text += chunk.choices[0].delta.content;
  }, { code: "run_failed" });
  assert.equal(text, "Half");
});

// The ten types of an agent's own tools, and the fields of each one's config.

import { schemaField } from '../../parts/request.js';
import { area, json, number, pairs, password, select, text, toggle } from '../../ui/fields.js';
import { columns, when } from '../../ui/form.js';

/**
 * @typedef {object} Type
 * @property {string} label
 * @property {string} about
 * @property {() => import('../../lib/dom.js').Child} [fields]
 * @property {boolean} [automatic] every agent is born with one, and it calls nothing outside
 */

const required = { required: true, mono: true };
const vaulted = { hint: 'It goes to the vault. Leave the dots to keep it.' };
const optionalSchema = () => schemaField('config.input_schema', 'Without one, each {{placeholder}} is a required string.');

/** @type {Record<API.OwnTool['type'], Type>} */
export const types = {
  api_rest: {
    label: 'REST call',
    about: 'Sends an HTTP request.',
    fields: () => [
      columns(select('config.method', 'Method', ['POST', 'GET', 'PUT', 'PATCH', 'DELETE']), text('config.endpoint_url', 'URL', required)),
      pairs('config.headers', 'Headers', 'header'),
      select('config.auth_type', 'Authentication', [
        ['none', 'None'],
        ['bearer', 'Bearer token'],
        ['basic', 'Basic (user:password)'],
        ['api_key', 'API key'],
      ]),
      when('config.auth_type', (type) => type !== 'none', password('config.auth_token', 'Credential', { ...vaulted, required: true })),
      when(
        'config.auth_type',
        (type) => type === 'api_key',
        text('config.auth_header', 'Header', { mono: true, placeholder: 'X-API-Key' }),
      ),
      optionalSchema(),
    ],
  },
  database: {
    label: 'SQL query',
    about: 'Runs one stored statement, with values from the model.',
    fields: () => [
      columns(
        select('config.driver', 'Engine', [
          ['pgsql', 'PostgreSQL'],
          ['mysql', 'MySQL or MariaDB'],
          ['sqlsrv', 'SQL Server'],
        ]),
        text('config.host', 'Host', required),
        number('config.port', 'Port', required),
      ),
      columns(
        text('config.database', 'Database', required),
        text('config.username', 'User', required),
        password('config.password', 'Password', { ...vaulted, required: true }),
      ),
      area('config.query', 'Statement', { ...required, rows: 4, placeholder: 'SELECT name, price FROM products WHERE name = {{name}}' }),
      toggle('config.allow_writes', 'It may change data'),
      select('config.tls', 'TLS', ['prefer', 'require', 'verify-full', 'disable']),
      when('config.tls', (mode) => mode === 'verify-full', area('config.tls_ca', 'Authorities to trust (PEM)', { mono: true, rows: 3 })),
      optionalSchema(),
    ],
  },
  mcp: {
    label: 'MCP server',
    about: 'Mounts the tools of a server.',
    fields: () => [
      columns(text('config.server_url', 'Server URL', required), text('config.server_name', 'Server name')),
      password('config.auth_token', 'Bearer token', vaulted),
      json('config.allowed_tools', 'Only these tools', {
        rows: 2,
        placeholder: '["search", "create_ticket"]',
        hint: 'Empty mounts them all.',
      }),
    ],
  },
  search: {
    label: 'Web search',
    about: 'Returns titles, links and snippets.',
    fields: () => [
      columns(
        select('config.engine', 'Engine', ['google', 'bing', 'duckduckgo', 'brave', 'searxng']),
        number('config.max_results', 'Results', { placeholder: '5' }),
      ),
      password('config.api_key', 'API key', { hint: 'Without one, the secret SERPAPI_API_KEY or BRAVE_API_KEY is used.' }),
    ],
  },
  context_action: {
    label: 'Context action',
    about: 'Posts what the model gathers when a situation comes up.',
    fields: () => [
      area('config.context', 'When to act', { required: true, rows: 2, placeholder: 'The customer mentions a competitor' }),
      text('config.webhook_url', 'Post to', required),
      json('config.variables', 'Variables', {
        required: true,
        placeholder: '[{"key": "competitor", "label": "Who was named", "type": "text", "required": true}]',
        hint: 'Types are text, number, boolean, date, and select with options.',
      }),
    ],
  },
  first_message: {
    label: 'First message',
    about: 'Opens a new conversation.',
    automatic: true,
    fields: () => area('config.message', 'Message', { rows: 3 }),
  },
  clarification_rule: {
    label: 'Clarification rule',
    about: 'Is added to the instructions.',
    automatic: true,
    fields: () => area('config.prompt', 'Rule', { rows: 3 }),
  },
  transfer_call: { label: 'Hand off to a person', about: 'Offered once handoff is on, under Details.', automatic: true },
  transfer_to_agent: { label: 'Transfer to an agent', about: 'Offered once agents are chosen, under Details.', automatic: true },
  schedule_event: { label: 'Schedule an event', about: 'Tells the webhook when the time comes.', automatic: true },
};

// Fields that account tools, integrations and an agent's own tools share.

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { can } from '../lib/session.js';
import { field, json, list, number, select, text, toggle } from '../ui/fields.js';
import { columns, when } from '../ui/form.js';

export const secretNames = async () => (can('tools:write') ? (await api.all('/v1/tool-secrets')).map(({ name }) => name) : []);

/** @param {string[]} secrets the names to choose from */
export function authFields(secrets) {
  const is = (/** @type {string} */ type) => (/** @type {string} */ chosen) => chosen === type;
  return [
    select('auth.type', 'Authentication', [
      ['', 'None, or in a header above'],
      ['bearer', 'Bearer token'],
      ['basic', 'Basic'],
      ['api_key', 'API key'],
      ['oauth2', 'OAuth client credentials'],
    ]),
    when('auth.type', Boolean, select('auth.secret', 'Secret', secrets, { required: true, hint: 'Store it on the Secrets page first.' })),
    when('auth.type', is('basic'), text('auth.username', 'User name', { hint: 'Leave it empty if the secret is user:password.' })),
    when(
      'auth.type',
      is('api_key'),
      columns(text('auth.header', 'In the header', { mono: true }), text('auth.query', 'Or in the query parameter', { mono: true })),
    ),
    when(
      'auth.type',
      is('oauth2'),
      text('auth.token_url', 'Token URL', { mono: true, required: true }),
      columns(text('auth.client_id', 'Client id', { mono: true, required: true }), list('auth.scopes', 'Scopes', { mono: true })),
    ),
  ];
}

/** Left alone, the server decides by the kind of call, so a checkbox would not do. */
function idempotent() {
  const control = h('select', new Option('Only if it reads', ''), new Option('Yes', 'true'), new Option('No', 'false'));
  return field(
    'idempotent',
    'Safe to repeat',
    control,
    { hint: 'No other call is ever sent twice.' },
    {
      get: () => (control.value ? control.value === 'true' : null),
      set: (value) => {
        control.value = String(value ?? '');
      },
      describe: () => control.selectedOptions[0].text,
    },
  );
}

export const callFields = () => [
  toggle('requires_approval', 'Each call waits for approval', { hint: 'Use it for whatever moves money or cannot be undone.' }),
  when('requires_approval', Boolean, number('approval_timeout_ms', 'Deny after (ms)', { placeholder: '86400000' })),
  columns(
    number('timeout_ms', 'Timeout (ms)', { placeholder: '15000' }),
    number('max_response_chars', 'Longest result (characters)', { placeholder: '32000' }),
    idempotent(),
  ),
];

export const activeField = () => toggle('is_active', 'Active', { hint: 'An inactive tool is never offered to a model.' });

export const schemaField = (name = 'input_schema', hint = 'JSON Schema of what the model fills in.') =>
  json(name, 'Arguments schema', { rows: 8, hint, placeholder: exampleSchema });

const exampleSchema = `{
  "type": "object",
  "required": ["order_id"],
  "properties": { "order_id": { "type": "string" } }
}`;

// An account tool, with the test panel beside it.

import * as api from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { go } from '../../lib/router.js';
import { can, ofTenant } from '../../lib/session.js';
import { activeField, authFields, callFields, schemaField, secretNames } from '../../parts/request.js';
import { trial } from '../../parts/trial.js';
import { submitButton } from '../../ui/buttons.js';
import { deleteButton } from '../../ui/dialog.js';
import { badge, card, fold, header, tenantOf } from '../../ui/display.js';
import { done, warnings } from '../../ui/feedback.js';
import { area, json, pairs, select, tenant, text, toggle } from '../../ui/fields.js';
import { columns, form, when } from '../../ui/form.js';

/** @param {string[]} secrets */
const requestFields = (secrets) => [
  h(
    'div.address',
    select('method', 'Method', ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']),
    text('url', 'URL', { required: true, mono: true, placeholder: 'https://api.shop.example/orders/{{order_id}}' }),
  ),
  pairs('query', 'Query', 'parameter'),
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it shows Bancada's own placeholder.
  pairs('headers', 'Headers', 'header', { hint: '{{name}} is an argument, and ${secret:NAME} a secret.' }),
  authFields(secrets),
  when(
    'method',
    (method) => method !== 'GET',
    fold(
      'Body',
      json('body', 'Body template', { hint: 'Without one, the arguments that no template names are the body.' }),
      select('body_format', 'Sent as', [
        ['json', 'JSON'],
        ['form', 'A form'],
        ['multipart', 'A multipart form'],
        ['text', 'Text'],
        ['none', 'No body'],
      ]),
    ),
  ),
];

/** @param {import('../../lib/router.js').Visit} visit */
export default async function editor({ id }) {
  const target = { tool_id: id };
  let [tool, secrets] = await Promise.all([id ? api.get('/v1/tools/{tool_id}', target) : undefined, secretNames()]);
  const writable = can('tools:write');
  const remarks = h('div.stack', warnings(tool?.warnings));

  /** @param {import('../../ui/form.js').Submission} submission */
  async function onSubmit({ values, changes }) {
    if (!tool) {
      const made = await api.post('/v1/tools', {}, values);
      done('Tool created', made);
      return go(`#/tools/${made.id}`);
    }
    tool = await api.patch('/v1/tools/{tool_id}', target, changes);
    done('Tool saved');
    fill(remarks, warnings(tool.warnings));
    return tool;
  }
  const definition = form(
    {
      values: tool ?? { name: 'http_', is_active: true, ...ofTenant() },
      onSubmit,
      readOnly: !writable,
      actions: submitButton(tool ? 'Save tool' : 'Create tool'),
    },
    columns(text('name', 'Name', { required: true, mono: true, hint: 'Starts with http_ and is in lower case.' }), text('label', 'Label')),
    area('description', 'Description', { rows: 2, hint: 'Tells the model when to call it.' }),
    (!tool || tool.url) && requestFields(secrets),
    schemaField(),
    !tool && tenant(),
    activeField(),
    fold('Approval and limits', callFields(), toggle('callback', 'The endpoint may answer later, by callback')),
  );

  /**
   * Tests what is on the screen, saved or not.
   * @param {import('../../ui/form.js').Values} given
   */
  async function test(given) {
    if (tool && !definition.hasAttribute('data-unsaved')) return api.post('/v1/tools/{tool_id}/test', target, given);
    if (tool?.integration_id) throw new api.Refusal('Save it first: a draft would lack what it inherits from its integration.');
    if (!definition.reportValidity()) return undefined;
    return definition.attempt(({ values, changes }) =>
      api.post('/v1/tools/test-draft', {}, { ...(tool ? { ...tool, ...changes } : values), ...given }),
    );
  }
  async function remove() {
    await api.remove('/v1/tools/{tool_id}', target);
    definition.removeAttribute('data-unsaved');
    go('#/tools');
  }
  return [
    header(tool?.name ?? 'New tool', {
      parent: ['Tools', '#/tools'],
      badges: tool && [tenantOf(tool), tool.integration_id && badge('From an integration', 'info')],
      actions: tool && writable && deleteButton(tool.name, 'Agents that name it can no longer call it.', remove),
    }),
    remarks,
    h(
      'div.beside',
      h('div.card', definition),
      writable && card('Test', { lead: 'Calls the endpoint as a run would, with no approval.' }, trial(test, tool?.input_schema)),
    ),
  ];
}

// What is not versioned: the agent's name, status and handoff.

import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { count, moment } from '../../lib/format.js';
import { refresh } from '../../lib/router.js';
import { can } from '../../lib/session.js';
import { submitButton } from '../../ui/buttons.js';
import { card, code, copyButton, facts } from '../../ui/display.js';
import { done } from '../../ui/feedback.js';
import { area, select, several, text, toggle } from '../../ui/fields.js';
import { columns, form } from '../../ui/form.js';

/** @param {API.Agent} agent */
function callIt({ id, created_at, current_month_usage: used }) {
  const command = `curl ${api.base}v1/agents/${id}/query \\
  -H "Authorization: Bearer $BANCADA_API_KEY" \\
  -H 'Content-Type: application/json' -d '{"query": "Hello"}'`;
  const month = used && `${count(used.queries)} runs, ${count(used.tokens_used)} tokens`;
  return card(
    'Call it from your code',
    { actions: copyButton(command) },
    code(command),
    facts({ Id: h('code', id), Created: moment(created_at), 'This month': month }),
  );
}

/** @param {import('./editor.js').Editing} editing */
export async function details({ agent, target, writable }) {
  const others = (await api.page('/v1/agents', { limit: 100 })).items.filter(
    (other) =>
      other.id !== agent.id &&
      (!other.tenant_external_id || !agent.tenant_external_id || other.tenant_external_id === agent.tenant_external_id),
  );
  /** @param {import('../../ui/form.js').Submission} submission */
  async function onSubmit({ changes }) {
    done('Saved', await api.patch('/v1/agents/{agent_id}', target, changes));
    refresh();
  }
  const fields = [
    columns(
      text('name', 'Name', { required: true }),
      select('status', 'Status', [
        ['active', 'Active'],
        ['testing', 'Testing'],
        ['inactive', 'Inactive'],
      ]),
    ),
    area('description', 'Description', { rows: 2 }),
    columns(text('language', 'Language', { placeholder: 'pt-BR' }), text('external_id', 'Your own id for it', { mono: true })),
    can('tools:write') &&
      text('webhook_url', 'Webhook URL', { mono: true, hint: 'Is told of approvals, handoffs, due events and finished background runs.' }),
    toggle('handoff_config.enabled', 'It may hand a conversation to a person'),
    several(
      'handoff_config.agent_ids',
      'It may transfer to',
      others.map(({ id, name }) => [id, name]),
    ),
  ];
  return [h('div.card', form({ values: agent, onSubmit, actions: submitButton('Save'), readOnly: !writable }, fields)), callIt(agent)];
}

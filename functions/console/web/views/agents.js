import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { count } from '../lib/format.js';
import { go, take } from '../lib/router.js';
import { can, ofTenant } from '../lib/session.js';
import { modelFields } from '../parts/model.js';
import { button } from '../ui/buttons.js';
import { formDialog } from '../ui/dialog.js';
import { empty, header, status, tenantOf, time, titled } from '../ui/display.js';
import { done } from '../ui/feedback.js';
import { area, tenant, text } from '../ui/fields.js';
import { listing } from '../ui/table.js';

async function create() {
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    const agent = await api.post('/v1/agents', {}, values);
    done('Agent created', agent);
    go(`#/agents/${agent.id}`);
  }
  formDialog(
    'New agent',
    { submit: 'Create agent', onSubmit, values: ofTenant(), wide: true },
    text('name', 'Name', { required: true }),
    area('configuration.system_prompt', 'Instructions', { required: true, rows: 5, placeholder: 'You help customers with their orders.' }),
    modelFields(await api.get('/v1/llm-catalog')),
    tenant(),
  );
}

export default async function agents() {
  const asked = take('new');
  const add = (/** @type {string} */ label) => can('agents:write') && button(label, create, { kind: 'primary', icon: 'plus' });
  const list = await listing('/v1/agents', {
    search: 'Search agents',
    filters: [
      [
        'status',
        'Status',
        [
          ['', 'Not archived'],
          ['active', 'Active'],
          ['testing', 'Testing'],
          ['inactive', 'Inactive'],
          ['archived', 'Archived'],
        ],
      ],
    ],
    none: empty(
      'agent',
      'No agents yet',
      'An agent is a model, its instructions, and the tools and documents that it may use.',
      add('Create the first'),
    ),
    columns: [
      ['Name', (agent) => titled(h('a', { href: `#/agents/${agent.id}` }, agent.name), agent.description)],
      ['Status', (agent) => status(agent.status)],
      ['Tenant', tenantOf],
      ['Tools', (agent) => count(agent.tools?.length ?? 0), 'number'],
      ['Runs this month', (agent) => (agent.current_month_usage ? count(agent.current_month_usage.queries) : ''), 'number'],
      ['Changed', (agent) => time(agent.updated_at)],
    ],
  });
  if (asked && can('agents:write')) await create();
  return [header('Agents', { lead: 'What answers your customers.', actions: add('New agent') }), list.element];
}

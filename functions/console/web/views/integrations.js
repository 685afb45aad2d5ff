import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { refresh } from '../lib/router.js';
import { ofTenant } from '../lib/session.js';
import { authFields, secretNames } from '../parts/request.js';
import { button, linkButton } from '../ui/buttons.js';
import { deleteButton, formDialog } from '../ui/dialog.js';
import { badge, empty, header, tenantOf, time, titled } from '../ui/display.js';
import { done } from '../ui/feedback.js';
import { pairs, text } from '../ui/fields.js';
import { table } from '../ui/table.js';

const one = '/v1/projects/{project_id}/integrations/{integration_id}';

/** @param {API.Integration} integration */
function actions(integration) {
  const target = { project_id: integration.project_id, integration_id: integration.id };
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ changes }) {
    done('Integration saved', await api.patch(one, target, changes));
    refresh();
  }
  const edit = async () =>
    formDialog(
      integration.name,
      { submit: 'Save', onSubmit, values: integration, wide: true },
      text('name', 'Name', { required: true }),
      text('base_url', 'Base URL', { mono: true }),
      pairs('headers', 'Headers', 'header'),
      authFields(await secretNames()),
    );
  return [
    button('Edit', edit, { small: true, about: integration.name }),
    deleteButton(integration.name, 'Its tools and connections are deleted too.', () => api.remove(one, target).then(refresh)),
  ];
}

export default async function integrations() {
  const projects = new Map((await api.all('/v1/projects')).map(({ id, name }) => [id, name]));
  const lists = [...projects.keys()].map((project_id) => api.all('/v1/projects/{project_id}/integrations', { project_id, ...ofTenant() }));
  const all = (await Promise.all(lists)).flat();
  const add = linkButton('Import OpenAPI', '#/tools/import', { kind: 'primary', icon: 'upload' });
  const none = empty('integration', 'No integrations', 'One is made when you import an OpenAPI document, or sync tools from code.');
  return [
    header('Integrations', { lead: 'Tools that share an address and a credential.', actions: add }),
    all.length
      ? table(all, [
          ['Name', (each) => titled(each.name, projects.get(each.project_id))],
          ['Base URL', (each) => (each.base_url ? h('span.mono.clipped', each.base_url) : h('span.muted', 'Each tool’s own'))],
          ['Tenant', (each) => (each.per_tenant ? badge('One connection each', 'info') : tenantOf(each))],
          ['Changed', (each) => time(each.updated_at)],
          ['Actions', actions, 'actions'],
        ])
      : h('div.card', none),
  ];
}

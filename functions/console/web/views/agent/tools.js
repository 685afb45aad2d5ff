// The tools of an agent, each with the reason if the model will not see it.

import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { can } from '../../lib/session.js';
import { button, linkButton } from '../../ui/buttons.js';
import { dialog } from '../../ui/dialog.js';
import { badge, card, region, titled } from '../../ui/display.js';
import { done } from '../../ui/feedback.js';
import { searchBox } from '../../ui/table.js';
import { ownTools } from './own-tools.js';

/** @typedef {import('./editor.js').Editing} Editing */

/**
 * @param {API.Agent} agent
 * @param {API.Tool} tool
 * @returns {Promise<[tone: 'good' | 'warn' | 'bad', reason?: string | null]>}
 */
async function reach({ tenant_external_id: tenant }, tool) {
  const owner = tool.tenant_external_id;
  if (owner && tenant && owner !== tenant) return ['bad', `It belongs to the tenant ${owner}.`];
  if (!tool.is_active) return ['bad', 'The tool is inactive.'];
  if (owner && !tenant) return ['warn', `Only in runs for the tenant ${owner}.`];
  if (!tool.integration_id || !can('tools:write')) return ['good', tool.description];
  const path = { project_id: tool.project_id, integration_id: tool.integration_id };
  if (!(await api.get('/v1/projects/{project_id}/integrations/{integration_id}', path)).per_tenant) return ['good', tool.description];
  if (!tenant) return ['warn', 'Only in runs for tenants that have a connection to its integration.'];
  const { items } = await api.page('/v1/projects/{project_id}/integrations/{integration_id}/connections', {
    ...path,
    tenant_external_id: tenant,
  });
  return items.length ? ['good', tool.description] : ['bad', `${tenant} has no connection to its integration.`];
}

const verdicts = { good: 'Offered', warn: 'Sometimes', bad: 'Not offered' };

/**
 * @param {Editing} editing
 * @param {(change: (names: string[]) => string[], message: string) => Promise<void>} save
 */
function attach({ agent }, save) {
  let search = '';
  const found = region(async () => {
    const { items } = await api.page('/v1/agent-tools', { search, limit: 50 });
    const rows = items
      .filter(({ name }) => !agent.tools?.includes(name))
      .map(({ name, description }) => {
        const add = () => save((names) => [...names, name], `${name} attached`).then(found.reload);
        return h('li', titled(h('span.mono', name), description), button('Attach', add, { small: true, about: name }));
      });
    return rows.length ? h('ul.rows', rows) : h('p.muted', 'There is no other tool to attach.');
  });
  const box = searchBox('Search tools', (text) => {
    search = text;
    found.reload();
  });
  dialog('Attach tools', [
    box,
    found.element,
    can('tools:write') && h('div.row', linkButton('Create a tool', '#/tools/new', { icon: 'plus' })),
  ]);
}

/** @param {Editing} editing */
export async function tools(editing) {
  const { agent, target, writable } = editing;
  /**
   * The list is replaced whole, so it is read again first: another tab may have changed it.
   * @param {(names: string[]) => string[]} change
   * @param {string} message
   */
  async function save(change, message) {
    const names = change((await api.get('/v1/agents/{agent_id}', target)).tools ?? []);
    agent.tools = (await api.patch('/v1/agents/{agent_id}', target, { tools: [...new Set(names)] })).tools;
    done(message);
    await attached.reload();
  }
  /** @param {string} name */
  async function row(name) {
    const tool = (await api.all('/v1/tools', { search: name })).find((each) => each.name === name);
    const builtIn = !tool && (await api.all('/v1/agent-tools', { search: name })).find((each) => each.name === name);
    /** @type {Awaited<ReturnType<typeof reach>>} */
    const [tone, reason] = tool ? await reach(agent, tool) : builtIn ? ['good', builtIn.description] : ['bad', 'No tool has this name.'];
    const detach = () => save((names) => names.filter((each) => each !== name), `${name} detached`);
    return h(
      'li',
      titled(tool ? h('a.mono', { href: `#/tools/${tool.id}` }, name) : h('span.mono', name), reason),
      badge(verdicts[tone], tone),
      writable && button('Detach', detach, { icon: 'close', kind: 'quiet', square: true, about: name }),
    );
  }
  const attached = region(async () =>
    agent.tools?.length
      ? h('ul.rows', await Promise.all(agent.tools.map(row)))
      : h('p.muted', 'None yet. The model is offered only what you attach.'),
  );
  const actions = writable && button('Attach tools', () => attach(editing, save), { icon: 'plus', small: true });
  await attached.loaded;
  return [card('Shared tools', { lead: 'Account tools and built-in ones.', actions }, attached.element), await ownTools(editing)];
}

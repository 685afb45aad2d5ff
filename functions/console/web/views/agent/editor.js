// One agent: its tabs, and the playground beside them.

import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { moment } from '../../lib/format.js';
import { refresh, to } from '../../lib/router.js';
import { can, canChange, isAdmin } from '../../lib/session.js';
import { button, linkButton } from '../../ui/buttons.js';
import { confirm } from '../../ui/dialog.js';
import { header, region, status, tabs, tenantOf } from '../../ui/display.js';
import { done, notice } from '../../ui/feedback.js';
import { configuration } from './configuration.js';
import { details } from './details.js';
import { knowledge } from './knowledge.js';
import { playground } from './playground.js';
import { skills } from './skills.js';
import { tools } from './tools.js';
import { versions } from './versions.js';

/**
 * What the panels share. One that saves keeps it current, for the others.
 * @typedef {object} Editing
 * @property {API.Agent} agent
 * @property {API.Configuration} draft the unpublished configuration, or else the published one
 * @property {{ agent_id: string }} target
 * @property {boolean} writable
 */

/** @param {Editing} editing */
function lifecycle({ agent, target }) {
  if (!isAdmin() || !can('agents:write')) return null;
  async function archive() {
    if (!(await confirm(`Archive ${agent.name}?`, 'It stops answering at once. You can restore it for 30 days.', 'Archive'))) return;
    await api.remove('/v1/agents/{agent_id}', target);
    done('Agent archived');
    refresh();
  }
  async function restore() {
    done('Agent restored', await api.post('/v1/agents/{agent_id}/restore', target));
    refresh();
  }
  return agent.status === 'archived' ? button('Restore', restore, { kind: 'primary' }) : button('Archive', archive);
}

/** @param {import('../../lib/router.js').Visit} visit */
export default async function editor({ id, query, signal }) {
  const target = { agent_id: id };
  const [agent, draft] = await Promise.all([
    api.get('/v1/agents/{agent_id}', target),
    api.get('/v1/agents/{agent_id}/configuration', target),
  ]);
  const archived = agent.status === 'archived';
  /** @type {Editing} */
  const editing = { agent, draft, target, writable: canChange('agents:write', agent) && !archived };

  const panel = (/** @type {(editing: Editing) => Promise<import('../../lib/dom.js').Child>} */ load) => () =>
    region(() => load(editing)).element;
  /** @type {ReturnType<typeof region> | undefined} */
  let history;
  const panels = {
    Instructions: panel(configuration),
    Tools: panel(tools),
    Skills: panel(skills),
    ...(can('knowledge:read') && { Knowledge: panel(knowledge) }),
    Versions() {
      history = region(() => versions(editing));
      return history.element;
    },
    Details: panel(details),
  };
  const runs = can('agents:query', 'runs:approve') && linkButton('See its runs', to('/runs', { agent_id: id }));
  return [
    header(agent.name, {
      parent: ['Agents', '#/agents'],
      badges: [status(agent.status), tenantOf(agent)],
      actions: [runs, lifecycle(editing)],
    }),
    agent.restore_before &&
      notice(
        'warn',
        'This agent is archived',
        h('p', `On ${moment(agent.restore_before)} it is deleted, with its tools and their credentials.`),
      ),
    h(
      'div.beside',
      tabs(panels, query.get('tab'), (label) => label === 'Versions' && history?.reload()),
      can('agents:query') && !archived && playground(editing, signal),
    ),
  ];
}

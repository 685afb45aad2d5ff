// Published configurations, each beside the one before it.

import * as api from '../../lib/api.js';
import { diffLines } from '../../lib/diff.js';
import { h } from '../../lib/dom.js';
import { pretty } from '../../lib/json.js';
import { refresh } from '../../lib/router.js';
import { button } from '../../ui/buttons.js';
import { confirm } from '../../ui/dialog.js';
import { badge, card, time } from '../../ui/display.js';
import { done } from '../../ui/feedback.js';

/** @typedef {API.Version['configuration']} Settings */

const shown = 20;
const tags = /** @type {const} */ ({ same: 'span', added: 'ins', removed: 'del' });

/**
 * @param {Settings | undefined} before
 * @param {Settings} after
 */
function changes(before, after) {
  if (!before) return h('pre.code', after.system_prompt);
  const [old, next] = /** @type {Record<string, unknown>[]} */ ([before, after]);
  const text = (/** @type {unknown} */ value) => (typeof value === 'string' ? value : pretty(value ?? null));
  const fields = Object.keys({ ...old, ...next }).filter((name) => text(old[name]) !== text(next[name]));
  if (fields.length === 0) return h('p.muted', 'Only the model or its fallbacks changed, and those are never shown.');
  return fields.map((name) => [
    h('h3.mono', name),
    h(
      'pre.code.lines',
      diffLines(text(old[name]), text(next[name])).map((line) => h(tags[line.change], line.text)),
    ),
  ]);
}

/**
 * @param {import('./editor.js').Editing} editing
 * @param {string | null} [cursor]
 * @returns {Promise<import('../../lib/dom.js').Child>}
 */
export async function versions(editing, cursor) {
  const { draft, target, writable } = editing;
  const page = await api.page('/v1/agents/{agent_id}/versions', { ...target, limit: shown, cursor });
  // The last of a page is compared with the first of the next.
  const older = page.cursor ? (await api.page('/v1/agents/{agent_id}/versions', { ...target, limit: 1, cursor: page.cursor })).items : [];
  const all = [...page.items, ...older];

  /** @param {number} version */
  async function restore(version) {
    if (!(await confirm(`Publish version ${version} again?`, 'It takes the place of the live version, and of any draft.', 'Publish')))
      return;
    done(`Version ${version} is live again`, await api.post('/v1/agents/{agent_id}/versions/{version}/restore', { ...target, version }));
    refresh();
  }
  const cards = page.items.map(({ version, created_at, configuration }, i) => {
    const action =
      i === 0 && !cursor
        ? badge('Live', 'good')
        : writable && button('Restore', () => restore(version), { small: true, about: `version ${version}` });
    return card(`Version ${version}`, { lead: time(created_at), actions: action }, changes(all[i + 1]?.configuration, configuration));
  });
  const more = button('Show older versions', async () => more.replaceWith(h('div.stack', await versions(editing, page.cursor))));
  const pending =
    !cursor &&
    draft.unsaved_changes &&
    card('Draft', { actions: badge('Not published', 'info') }, changes(all[0].configuration, draft.configuration));
  return [pending, cards, page.cursor && more];
}

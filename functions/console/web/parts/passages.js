// Searches documents as a run does.

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { region } from '../ui/display.js';
import { searchBox } from '../ui/table.js';

/** @param {API.Params} within an agent, or a tenant */
export function passageSearch(within) {
  let q = '';
  const found = region(async () => {
    if (!q) return null;
    const { data } = await api.get('/v1/knowledge/search', { ...within, q, limit: 5 });
    const passages = data.map(({ title, text, score }) =>
      h('blockquote.citation', h('strong', title), h('small', ` score ${score.toFixed(1)}`), h('p', text)),
    );
    return passages.length ? passages : h('p.muted', 'No passage shares a word with that.');
  });
  const box = searchBox('Ask a question', (text) => {
    q = text;
    found.reload();
  });
  return [box, found.element];
}

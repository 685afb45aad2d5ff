// Which documents an agent may read.

import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { plural } from '../../lib/format.js';
import { passageSearch } from '../../parts/passages.js';
import { linkButton, submitButton } from '../../ui/buttons.js';
import { card } from '../../ui/display.js';
import { done } from '../../ui/feedback.js';
import { select, several } from '../../ui/fields.js';
import { form } from '../../ui/form.js';

/** @param {import('./editor.js').Editing} editing */
export async function knowledge({ agent, target, writable }) {
  const [folders, tags, documents] = await Promise.all([
    api.all('/v1/knowledge/folders'),
    api.all('/v1/knowledge/tags'),
    api.page('/v1/knowledge/documents', { limit: 100 }),
  ]);
  /**
   * @param {(API.Label | API.Document)[]} items
   * @returns {[string, string][]}
   */
  const choices = (items) =>
    items
      .filter(({ tenant_external_id: owner }) => !owner || !agent.tenant_external_id || owner === agent.tenant_external_id)
      .map((item) => [item.id, 'name' in item ? item.name : item.title]);
  const reaches = (/** @type {API.Agent} */ { knowledge_access: access }) =>
    `It can read ${plural(access?.document_count_cache ?? 0, 'document')}.`;
  const lead = h('span', reaches(agent));

  /** @param {import('../../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    const saved = await api.patch('/v1/agents/{agent_id}', target, values);
    lead.textContent = reaches(saved);
    done('Saved', saved);
  }
  const fields = [
    select('knowledge_access.access_mode', 'It may read', [
      ['inclusive', 'Only what is ticked'],
      ['exclusive', 'Everything but what is ticked'],
    ]),
    several('knowledge_access.folder_ids', 'Folders', choices(folders)),
    several('knowledge_access.tag_ids', 'Tags', choices(tags)),
    several('knowledge_access.document_ids', 'Documents', choices(documents.items), {
      hint: documents.cursor && 'The newest 100. Reach older ones by folder or tag.',
    }),
  ];
  const actions = linkButton('Documents', '#/documents', { small: true });
  return [
    card('Access', { lead, actions }, form({ values: agent, onSubmit, actions: submitButton('Save access'), readOnly: !writable }, fields)),
    card('What it would find', {}, passageSearch(target)),
  ];
}

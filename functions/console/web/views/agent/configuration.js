// What is versioned: the instructions, the model and how it answers.

import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { modelFields } from '../../parts/model.js';
import { submitButton } from '../../ui/buttons.js';
import { fold } from '../../ui/display.js';
import { done, notice } from '../../ui/feedback.js';
import { area, json, list, number, select, toggle } from '../../ui/fields.js';
import { columns, form, when } from '../../ui/form.js';

const saveDraft = 'Save as draft';

const tuning = () => [
  columns(number('temperature', 'Temperature'), number('top_p', 'Top p')),
  columns(number('frequency_penalty', 'Frequency penalty'), number('presence_penalty', 'Presence penalty')),
  columns(number('max_tokens', 'Longest answer (tokens)'), number('max_steps', 'Most steps in a run')),
  list('fallback_models', 'Fallback models', {
    mono: true,
    hint: 'Tried in order when the model fails. Never shown; leave it empty to keep them.',
  }),
];

const answers = () => [
  select('response_format', 'Answers are', [
    ['conversational', 'Text'],
    ['structured', 'JSON'],
  ]),
  when('response_format', (format) => format === 'structured', json('response_schema', 'Answer schema')),
  toggle('streaming_enabled', 'Callers may stream answers'),
  toggle('show_citations', 'Cite the documents that were used'),
  number('max_retrieved_chunks', 'Passages retrieved for a question'),
];

/** @param {import('./editor.js').Editing} editing */
export async function configuration(editing) {
  const { draft, target, writable } = editing;
  const unpublished = notice('info', 'This is a draft', h('p', 'The playground uses it. Your customers get the last published version.'));
  unpublished.hidden = !draft.unsaved_changes;

  /** @param {import('../../ui/form.js').Submission} submission */
  async function onSubmit({ changes, action }) {
    const saved = await api.patch('/v1/agents/{agent_id}/configuration', target, { ...changes, save_as_draft: action === saveDraft });
    editing.draft = saved;
    unpublished.hidden = !saved.unsaved_changes;
    done(action === saveDraft ? 'Draft saved' : 'Published', saved);
    return saved.configuration;
  }
  // The first button is the one that Enter presses, and that must not publish.
  const actions = [submitButton(saveDraft, {}), submitButton('Publish')];
  const fields = [
    area('system_prompt', 'Instructions', { required: true, rows: 10 }),
    writable && modelFields(await api.get('/v1/llm-catalog'), { effort: draft.configuration.reasoning_effort }),
    fold('Sampling and limits', tuning()),
    fold('Answers', answers()),
  ];
  return [unpublished, h('div.card', form({ values: draft.configuration, onSubmit, actions, readOnly: !writable }, fields))];
}

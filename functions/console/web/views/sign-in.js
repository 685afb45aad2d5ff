import { Refusal } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { submitButton } from '../ui/buttons.js';
import { failure } from '../ui/feedback.js';
import { password } from '../ui/fields.js';
import { form } from '../ui/form.js';
import { brand } from './shell.js';

/**
 * @param {(key: string) => Promise<void>} enter
 * @param {unknown} [error]
 */
export function signIn(enter, error) {
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    const key = String(values.key ?? '').trim();
    // The browser would refuse to put anything else in a header, with a message about something else.
    if (!/^[!-~]+$/.test(key)) throw new Refusal('A key has no spaces or accents. Copy it again.', { field: 'key' });
    await enter(key);
  }
  const key = password('key', 'API key', {
    required: true,
    mono: true,
    placeholder: 'bk_…',
    hint: 'It is kept in this tab until you close it.',
  });
  return h(
    'main.sign-in',
    brand(),
    h(
      'div.card',
      h('div', h('h1', 'Sign in'), h('p.muted', 'Build agents, try them, and see what their tools did.')),
      error ? failure(error) : null,
      form({ onSubmit, scratch: true, actions: submitButton('Sign in') }, key),
    ),
    h('p.muted', 'The first start of ', h('code', 'bancada serve'), ' prints an owner key. Otherwise, ask an owner or an admin for one.'),
  );
}

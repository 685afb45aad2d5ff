// Modal dialogs. The browser's own element keeps the focus inside, and gives it back.

import { h, newID } from '../lib/dom.js';
import { button, submitButton } from './buttons.js';
import { form } from './form.js';

/** @typedef {import('../lib/dom.js').Child} Child */

/**
 * @param {string} title
 * @param {Child} body
 * @param {{ wide?: boolean }} [options]
 */
export function dialog(title, body, { wide } = {}) {
  const id = newID();
  const element = h('dialog', { 'aria-labelledby': id, 'data-wide': wide });
  /** Escape is easily pressed by accident, so what was typed is not dropped without a question. */
  async function dismiss() {
    if (!element.querySelector('[data-unsaved]') || (await confirmDiscard())) element.close();
  }
  // The close button comes last, so that the first field gets the focus.
  element.append(
    h('h2', { id }, title),
    h('div.stack', body),
    button('Close', dismiss, { icon: 'close', kind: 'quiet', square: true }),
    h('div.toasts'),
  );
  element.addEventListener('cancel', (event) => {
    if (event.target !== element) return; // A file picker's own.
    event.preventDefault();
    dismiss();
  });
  element.addEventListener('close', () => element.remove());
  document.body.appendChild(element).showModal();
  return element;
}

/**
 * A form in a dialog, which closes once onSubmit succeeds.
 * @param {string} title
 * @param {object} options
 * @param {string} options.submit the button's label
 * @param {(submission: import('./form.js').Submission) => Promise<unknown>} options.onSubmit
 * @param {object} [options.values]
 * @param {boolean} [options.readOnly]
 * @param {boolean} [options.wide]
 * @param {...Child} fields
 */
export function formDialog(title, { submit, onSubmit, values, readOnly, wide }, ...fields) {
  const actions = [button('Cancel', () => element.close()), submitButton(submit)];
  const close = () => element.close();
  const element = dialog(title, form({ values, readOnly, actions, onSubmit: (submission) => onSubmit(submission).then(close) }, fields), {
    wide,
  });
}

/**
 * Asks before something that cannot be undone.
 * @param {string} question
 * @param {Child} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirm(question, consequence, verb) {
  const actions = [button('Cancel', () => element.close()), button(verb, () => element.close('yes'), { kind: 'danger' })];
  const element = dialog(question, [h('p.muted', consequence), h('div.row.actions', actions)]);
  return new Promise((resolve) => element.addEventListener('close', () => resolve(element.returnValue === 'yes')));
}

export const confirmDiscard = () => confirm('Discard your changes?', 'What you typed has not been saved.', 'Discard');

/**
 * A button that asks, and then deletes.
 * @param {string} name
 * @param {string} consequence
 * @param {() => Promise<unknown>} action
 */
export const deleteButton = (name, consequence, action, verb = 'Delete') =>
  button(verb, async () => (await confirm(`${verb} ${name}?`, consequence, verb)) && action(), {
    icon: 'trash',
    kind: 'quiet',
    square: true,
    about: name,
  });

// How the console says that something worked, might be wrong, or failed.

import { Refusal } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { icon } from './icons.js';

/** @typedef {import('../lib/dom.js').Child} Child */
/** @typedef {'good' | 'warn' | 'bad' | 'info'} Tone */

/** @type {Record<Tone, import('./icons.js').Icon>} */
const icons = { good: 'done', warn: 'alert', bad: 'failed', info: 'info' };

/**
 * @param {Tone} tone
 * @param {Child} title
 * @param {...Child} body
 */
export const notice = (tone, title, ...body) =>
  h(`div.notice.${tone}`, { role: tone === 'bad' && 'alert' }, icon(icons[tone]), h('div', title && h('strong', title), body));

/** @param {API.Warning[] | null} [list] */
export const warnings = (list) => list?.map((warning) => notice('warn', null, h('p', warning.message), h('small', warning.code)));

/** @param {unknown} error */
export function failure(error) {
  if (!(error instanceof Refusal)) {
    reportError(error); // A fault of the console's own.
    return notice('bad', 'The console ran into a fault', h('p', `${error}. Reload the page, and try again.`));
  }
  return notice('bad', null, h('p', error.message), error.body && h('small', `${error.body.error_code} · ${error.body.request_id}`));
}

export const toasts = h('div.toasts', { role: 'status' });

/**
 * Shows a message over the page. One that is not fleeting stays until it is closed.
 * @param {HTMLElement} message
 * @param {boolean} [fleeting]
 */
export function toast(message, fleeting = false) {
  const close = () => message.remove();
  if (fleeting) setTimeout(close, 3000);
  else message.append(h('button.button.quiet.small.square', { type: 'button', 'aria-label': 'Dismiss', onclick: close }, icon('close')));
  // A modal dialog covers everything outside it.
  (fleeting ? toasts : (document.querySelector('dialog[open] .toasts') ?? toasts)).append(message);
}

/**
 * Confirms a write, and passes its warnings on.
 * @param {string} message
 * @param {{ warnings?: API.Warning[] | null }} [reply]
 */
export function done(message, reply) {
  toasts.replaceChildren();
  toast(notice('good', message), true);
  for (const warning of warnings(reply?.warnings) ?? []) toast(warning);
}

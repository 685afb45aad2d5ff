// Turns the fields inside it into a request's body, and shows a refusal at the field that it names.

import { Refusal } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { busy } from './buttons.js';
import { failure } from './feedback.js';
import { fieldsOf } from './fields.js';

/** @typedef {import('../lib/dom.js').Child} Child */
/** @typedef {Record<string, any>} Values */
/**
 * @typedef {object} Submission
 * @property {Values} values what is filled in, for creating
 * @property {Values} changes the top-level values that differ from those last saved, for a PATCH
 * @property {string} action the label of the button
 */

/** @type {WeakMap<Element, { name: string, test: (value: any) => unknown }>} */
const conditions = new WeakMap();

/**
 * Fields that count only while another field has some value.
 * @param {string} name
 * @param {(value: any) => unknown} test
 * @param {...Child} children
 */
export function when(name, test, ...children) {
  const element = h('div.when', children);
  conditions.set(element, { name, test });
  return element;
}

/** @param {...Child} children side by side, where there is room */
export const columns = (...children) => h('div.columns', children);

/**
 * @param {object} options
 * @param {object} [options.values]
 * @param {(submission: Submission) => Promise<unknown>} options.onSubmit may return the saved values, to be shown
 * @param {Child} [options.actions]
 * @param {boolean} [options.readOnly] shows the values as text
 * @param {boolean} [options.scratch] says that nothing is lost by leaving it
 * @param {...Child} children
 */
export function form({ values = {}, onSubmit, actions, readOnly, scratch }, ...children) {
  const problem = h('div.problem');
  const element = h('form.stack', children, problem, !readOnly && actions && h('div.row.actions', actions));
  const fields = fieldsOf(element);
  const counted = () => fields.filter((field) => !field.element.closest('.when[hidden]'));
  /** @type {Values} */
  let saved = {};

  function applyConditions() {
    for (const group of element.querySelectorAll('.when')) {
      const { name, test } = conditions.get(group) ?? {};
      group.toggleAttribute('hidden', !test?.(fields.find((field) => field.name === name)?.get()));
    }
    // The browser does not check a disabled control.
    for (const field of fields) field.control.toggleAttribute('disabled', Boolean(field.element.closest('.when[hidden]')));
  }

  function read() {
    /** @type {Values} */
    const body = {};
    for (const field of counted()) {
      const value = field.get();
      if (value === null) continue;
      const [first, second] = field.name.split('.');
      body[first] = second ? { ...body[first], [second]: value } : value;
    }
    return body;
  }

  /** @param {Values} next */
  function reset(next) {
    for (const field of fields) field.set(field.name.split('.').reduce((value, key) => value?.[key], next));
    applyConditions();
    saved = read();
    element.removeAttribute('data-unsaved');
  }

  /** @param {unknown} error */
  function refuse(error) {
    const named = error instanceof Refusal ? error.field : '';
    const within = (/** @type {string} */ name) => `${named.replace('[', '.')}.`.startsWith(`${name}.`);
    const field = counted().find(({ name }) => within(name));
    if (!field || !(error instanceof Refusal)) {
      fill(problem, failure(error)).scrollIntoView({ block: 'nearest' });
      return;
    }
    const path = error.body?.path;
    const message = error.message.startsWith(`${named}: `) && named === field.name ? error.message.slice(named.length + 2) : error.message;
    fill(field.error, h('p', { role: 'alert' }, message), path && field.locate?.(path));
    field.control.setAttribute('aria-invalid', 'true');
    reveal(field.control).focus();
    field.error.scrollIntoView({ block: 'center' });
  }

  /**
   * Runs something on the form's present values, and shows its refusal in the form.
   * @template T
   * @param {(submission: Omit<Submission, 'action'>) => Promise<T>} use
   */
  async function attempt(use) {
    fill(problem);
    for (const field of fields) {
      fill(field.error);
      field.control.removeAttribute('aria-invalid');
    }
    try {
      const now = read();
      const changed = Object.keys({ ...saved, ...now }).filter((key) => JSON.stringify(now[key]) !== JSON.stringify(saved[key]));
      return await use({ values: now, changes: Object.fromEntries(changed.map((key) => [key, now[key] ?? null])) });
    } catch (error) {
      refuse(error);
      return undefined;
    }
  }

  element.addEventListener('input', () => {
    applyConditions();
    element.toggleAttribute('data-unsaved', !scratch);
  });
  element.addEventListener('invalid', (event) => reveal(/** @type {HTMLElement} */ (event.target)), true);
  element.addEventListener('submit', (event) => {
    event.preventDefault();
    const action = event.submitter?.getAttribute('value') ?? '';
    busy(element, () =>
      attempt(async (submission) => {
        const next = await onSubmit({ ...submission, action });
        element.removeAttribute('data-unsaved');
        if (next) reset(next);
      }),
    );
  });

  reset(values);
  if (readOnly) {
    element.classList.add('read-only');
    for (const { control, describe } of fields) {
      const value = describe?.();
      control.replaceWith(h('div.value', [value].flat().some(Boolean) ? value : h('span.muted', 'Not set')));
    }
  }
  return Object.assign(element, { attempt, show: reset });
}

/** @param {HTMLElement} control which may be in a closed fold */
function reveal(control) {
  control.closest('details')?.setAttribute('open', '');
  return control;
}

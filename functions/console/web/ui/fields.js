// A field is an element that knows its name in a request's body, and how to read and set its value.
// An empty field's value is null. Forms find their fields through fieldsOf.

import { Refusal } from '../lib/api.js';
import { fill, h, newID } from '../lib/dom.js';
import { lineOf, parse, pretty } from '../lib/json.js';
import { session } from '../lib/session.js';
import { button } from './buttons.js';

/** @typedef {import('../lib/dom.js').Child} Child */
/**
 * @typedef {object} Value
 * @property {() => unknown} get
 * @property {(value: any) => void} set
 * @property {() => Child} [describe] the value, for a key that may only read it
 * @property {(path: string) => Child} [locate] shows the part of the value that an error names
 */
/** @typedef {Value & { name: string, element: HTMLElement, control: HTMLElement, error: HTMLElement }} Field */
/** @typedef {{ hint?: Child, mono?: boolean, required?: boolean, placeholder?: string, readonly?: boolean, rows?: number, list?: string }} Options */

/** @type {WeakMap<Element, Field>} */
const fields = new WeakMap();

/** @param {Element} root */
export const fieldsOf = (root) => [...root.querySelectorAll('.field')].flatMap((element) => fields.get(element) ?? []);

/**
 * @param {string} name with dots, for a nested value
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Options} options
 * @param {Value} value
 */
export function field(name, label, control, { hint, mono, ...attributes }, value) {
  const [id, labelID, notesID] = [newID(), newID(), newID()];
  const error = h('div.error');
  for (const [key, setting] of Object.entries({ ...attributes, id, 'aria-labelledby': labelID, 'aria-describedby': notesID })) {
    if (setting) control.setAttribute(key, String(setting));
  }
  if (mono) control.classList.add('mono');
  control.spellcheck = !mono;
  const notes = h('div.notes', { id: notesID }, error, hint && h('p.hint', hint));
  const element = h('div.field', h('label', { for: id, id: labelID }, label), control, notes);
  fields.set(element, { ...value, name, element, control, error });
  return element;
}

/**
 * @param {() => HTMLInputElement | HTMLTextAreaElement} make
 * @param {(text: string) => unknown} read is not given empty text
 * @param {(value: any) => string} [write]
 * @returns {(name: string, label: string, options?: Options) => HTMLElement}
 */
function typed(make, read, write = String) {
  return (name, label, options = {}) => {
    const control = make();
    return field(name, label, control, options, {
      get: () => (control.value.trim() ? read(control.value) : null),
      set: (value) => {
        control.value = value == null ? '' : write(value);
      },
      describe: () => control.value,
    });
  };
}

const input = (/** @type {string} */ type) => () =>
  h('input', { type, autocomplete: type === 'password' ? 'new-password' : 'off', step: 'any' });

export const text = typed(input('text'), (value) => value.trim());
export const password = typed(input('password'), String);
export const number = typed(input('number'), Number);
export const area = typed(() => h('textarea'), String);
/** The end of a day, in the reader's own time. */
export const lastDay = typed(input('date'), (value) => new Date(`${value}T23:59:59`).toISOString());
/** Words with commas between. */
export const list = typed(
  input('text'),
  (value) => value.split(/[\s,]+/).filter(Boolean),
  (value) => value.join(', '),
);

/**
 * @param {string} name
 * @param {string} label
 * @param {Options} [options]
 */
export function json(name, label, options = {}) {
  const control = h('textarea', { wrap: 'off' });
  function get() {
    try {
      return control.value.trim() ? parse(control.value) : null;
    } catch (error) {
      throw new Refusal(`This is not JSON: ${/** @type {Error} */ (error).message}`, { field: name });
    }
  }
  return field(
    name,
    label,
    control,
    { mono: true, rows: 6, ...options },
    {
      get,
      set: (value) => {
        control.value = value == null ? '' : pretty(value);
      },
      describe: () => control.value && h('pre.code', control.value),
      locate(path) {
        const [lines, at] = [pretty(get()).split('\n'), lineOf(get(), path)];
        const start = Math.max(0, at - 2);
        return h(
          'pre.code.lines',
          lines.slice(start, at + 3).map((line, i) => h(start + i === at ? 'mark' : 'span', line)),
        );
      },
    },
  );
}

/**
 * @param {string} name
 * @param {string} label
 * @param {(string | [value: string, label: string])[]} choices the first is the default
 * @param {Options} [options]
 */
export function select(name, label, choices, options = {}) {
  const option = (/** @type {typeof choices[0]} */ choice) =>
    Array.isArray(choice) ? new Option(choice[1], choice[0]) : new Option(choice);
  return menu(name, label, h('select', choices.map(option)), options);
}

/**
 * A select whose options the caller makes.
 * @param {string} name
 * @param {string} label
 * @param {HTMLSelectElement} control
 * @param {Options} [options]
 */
export const menu = (name, label, control, options = {}) =>
  field(name, label, control, options, {
    get: () => control.value || null,
    set(value) {
      // A stored value that is not on offer is kept, not silently changed.
      if (value && ![...control.options].some((option) => option.value === value)) control.add(new Option(value));
      control.value = value ?? control.options[0]?.value;
    },
    describe: () => control.selectedOptions[0]?.text,
  });

/**
 * @param {string} name
 * @param {string} label
 * @param {Options} [options]
 */
export function toggle(name, label, options = {}) {
  const control = h('input', { type: 'checkbox' });
  const element = field(name, label, control, options, {
    get: () => control.checked,
    set: (value) => {
      control.checked = Boolean(value);
    },
    describe: () => (control.checked ? 'Yes' : 'No'),
  });
  element.classList.add('toggle');
  return element;
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string} accept
 * @param {Options} [options]
 */
export function file(name, label, accept, options = {}) {
  const control = h('input', { type: 'file', accept });
  return field(name, label, control, options, { get: () => control.files?.[0] ?? null, set() {} });
}

/**
 * Any number of a list's choices. A value that is not among them is kept.
 * @param {string} name
 * @param {string} label
 * @param {[value: string, label: string][]} choices
 * @param {Options} [options]
 */
export function several(name, label, choices, options = {}) {
  const control = h('div.choices', { role: 'group' });
  const checked = () => [...control.querySelectorAll('input')].filter((box) => box.checked);
  return field(name, label, control, options, {
    get: () => checked().map((box) => box.value),
    set(/** @type {string[] | null} */ values) {
      const unknown = (values ?? []).filter((value) => !choices.some(([known]) => known === value)).map((value) => [value, value]);
      const boxes = [...choices, ...unknown].map(([value, text]) =>
        h('label', h('input', { type: 'checkbox', value, checked: values?.includes(value) }), text),
      );
      fill(control, boxes.length ? boxes : h('span.muted', 'None to choose from.'));
    },
    describe: () =>
      checked()
        .map((box) => box.parentElement?.textContent)
        .join(', '),
  });
}

/**
 * Names and values, such as headers.
 * @param {string} name
 * @param {string} label
 * @param {string} noun what one pair is called
 * @param {Options} [options]
 */
export function pairs(name, label, noun, options = {}) {
  const rows = h('div.pairs');
  function add(key = '', value = '') {
    const box = (/** @type {string} */ part, /** @type {string} */ text) =>
      h('input.mono', { value: text, placeholder: part, 'aria-label': `${part} of ${noun}`, spellcheck: 'false' });
    const drop = () => {
      adder.focus();
      row.remove();
      rows.dispatchEvent(new Event('input', { bubbles: true }));
    };
    const row = h(
      'div',
      box('Name', key),
      box('Value', value),
      button(`Remove ${noun}`, drop, { icon: 'close', kind: 'quiet', square: true }),
    );
    return rows.appendChild(row);
  }
  const adder = button(`Add ${noun}`, () => add().querySelector('input')?.focus(), { icon: 'plus', small: true });
  const entries = () =>
    [...rows.children]
      .map((row) => [...row.querySelectorAll('input')].map((box) => box.value.trim()))
      .filter(([key, value]) => key || value);
  return field(name, label, h('div', { role: 'group' }, rows, adder), options, {
    get() {
      const keys = entries().map(([key]) => key);
      if (keys.some((key, i) => !key || keys.indexOf(key) < i)) throw new Refusal(`Each ${noun} needs a name of its own.`, { field: name });
      return keys.length ? Object.fromEntries(entries()) : null;
    },
    set(value) {
      rows.replaceChildren();
      for (const [key, text] of Object.entries(value ?? {})) add(key, text);
    },
    describe: () => entries().map((pair) => h('div.mono', pair.join(': '))),
  });
}

/** The tenant of something new. A tenant's key has no choice to make. */
export const tenant = (hint = 'Leave it empty for the whole account. It cannot be changed later.') =>
  !session.me.tenant_external_id && text('tenant_external_id', 'Tenant', { hint, list: 'tenants' });

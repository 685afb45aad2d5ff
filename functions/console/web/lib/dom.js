// The one place that makes elements. A string always becomes a text node.

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {{ [index: number]: Child, length: number, flat: unknown }} Children */
/** @typedef {{ [name: string]: string | number | boolean | null | undefined | ((event: any) => unknown) }} Attributes */
/**
 * @template {string} S
 * @typedef {S extends `${infer Tag}.${string}` ? Tag : S} TagOf
 */

/**
 * Makes an element, as in h('a.button', { href }, 'Open'). An attribute that is a function
 * is a listener, and one that is false or absent is left out.
 * @template {keyof HTMLElementTagNameMap | `${keyof HTMLElementTagNameMap}.${string}`} S
 * @param {S} selector
 * @param {Attributes | Child} [first]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[TagOf<S> & keyof HTMLElementTagNameMap]}
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (first?.constructor === Object) {
    for (const [name, value] of Object.entries(first)) {
      if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
      else if (value !== false && value != null) element.setAttribute(name, value === true ? '' : String(value));
    }
  } else {
    children.unshift(/** @type {Child} */ (first));
  }
  return /** @type {never} */ (fill(element, children));
}

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const nodes = /** @type {unknown[]} */ (children).flat(Infinity).filter((child) => child != null && child !== false && child !== '');
  element.replaceChildren(...nodes.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

let lastID = 0;

/** Returns an id for one element to refer to another by. */
export const newID = () => `e${++lastID}`;

/**
 * Resolves after a time, or as soon as the signal aborts.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<unknown>}
 */
export function pause(ms, signal) {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(null);
    const timer = setTimeout(wake, ms);
    signal.addEventListener('abort', wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve(null);
    }
  });
}

// Pages live in the address's fragment, so the server has one page to serve, under any prefix.

/**
 * @typedef {object} Visit
 * @property {string} id the path's variable, if its pattern has one
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborts when the page is left
 */
/** @typedef {(visit: Visit) => Promise<import('./dom.js').Child> | import('./dom.js').Child} View */

/**
 * Returns the address of a page.
 * @param {string} path
 * @param {Record<string, string | null | undefined>} [query]
 */
export function to(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#${path}${search.size ? `?${search}` : ''}`;
}

/** Returns where the address points. */
export function here() {
  const [path, ...search] = location.hash.slice(1).split('?');
  return { path: path || '/', query: new URLSearchParams(search.join('?')) };
}

/** @param {string} address from {@link to} */
export function go(address) {
  location.hash = address;
}

/**
 * Notes a filter or a tab in the address, so that a reload or a shared link keeps it.
 * @param {Record<string, string>} changes
 */
export function note(changes) {
  const { path, query } = here();
  history.replaceState(null, '', to(path, { ...Object.fromEntries(query), ...changes }));
}

/** Loads the current page again. */
export function refresh() {
  dispatchEvent(new Event('refresh'));
}

/**
 * Reads a request that a link carried, and removes it, so that a reload does not repeat it.
 * @param {string} name
 */
export function take(name) {
  const value = here().query.get(name);
  if (value) note({ [name]: '' });
  return value;
}

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { here, note } from '../lib/router.js';
import { ofTenant, session } from '../lib/session.js';
import { button } from './buttons.js';
import { empty, region } from './display.js';
import { icon } from './icons.js';

/** @typedef {import('../lib/dom.js').Child} Child */
/**
 * @template T
 * @typedef {[heading: string, cell: (item: T) => Child, kind?: 'number' | 'actions']} Column
 */
/**
 * @template T
 * @typedef {(Column<T> | false)[]} Columns
 */

/**
 * @template T
 * @param {Columns<T>} columns
 * @param {T[]} items
 */
function rows(columns, items) {
  // On a narrow screen a row is a card, and each cell shows its own heading.
  const cells = (/** @type {T} */ item) => columns.map((c) => c && h('td', { class: c[2], 'data-label': c[0] }, c[1](item)));
  return items.map((item) => h('tr', cells(item)));
}

/**
 * @template T
 * @param {T[]} items
 * @param {Columns<T>} columns
 */
export function table(items, columns) {
  const headings = columns.map((c) => c && h('th', { scope: 'col', class: c[2] }, h('span', c[0])));
  return h('div.table', h('table', h('thead', h('tr', headings)), h('tbody', rows(columns, items))));
}

/**
 * @param {string} label
 * @param {(text: string) => void} onSearch is called when the typing pauses
 */
export function searchBox(label, onSearch, value = '') {
  let timer = 0;
  const input = h('input', { type: 'search', value, placeholder: label, 'aria-label': label });
  input.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(() => input.isConnected && onSearch(input.value.trim()), 150);
  });
  return h('div.search', icon('search'), input);
}

/**
 * A menu whose choice is kept in the address.
 * @param {string} name
 * @param {string} label
 * @param {[value: string, label: string][]} options the first is the default
 * @param {() => void} onChange
 */
export function filterMenu(name, label, options, onChange) {
  const chosen = here().query.get(name);
  const menu = h(
    'select',
    { 'aria-label': label },
    options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)),
  );
  menu.addEventListener('change', () => {
    note({ [name]: menu.value });
    onChange();
  });
  return menu;
}

/**
 * A list that the API filters and pages. The address's query and the tenant filter are its parameters.
 * @template {API.Route<'get'>} P
 * @param {P} route
 * @param {object} parts
 * @param {Columns<API.Item<P>>} parts.columns
 * @param {Child} parts.none what a newcomer sees
 * @param {string} [parts.search] the search box's label
 * @param {[name: string, label: string, options: [string, string][]][]} [parts.filters]
 * @param {(items: API.Item<P>[]) => void} [parts.onLoad]
 */
export async function listing(route, { columns, none, search, filters = [], onLoad }) {
  const { element, reload, loaded } = region(async () => {
    const chosen = Object.fromEntries(here().query);
    const params = { ...chosen, ...ofTenant(), limit: 50 };
    let { items, cursor } = await api.page(route, params);
    onLoad?.(items);
    if (items.length === 0) {
      const within = session.tenant ? `The tenant filter shows only what belongs to ${session.tenant}.` : 'Try another search or filter.';
      return h('div.card', Object.keys(chosen).length || session.tenant ? empty('search', 'Nothing matches', within) : none);
    }
    const shown = table(items, columns);
    const more = button('Show more', async () => {
      ({ items, cursor } = await api.page(route, { ...params, cursor }));
      shown.querySelector('tbody')?.append(...rows(columns, items));
      more.hidden = !cursor;
    });
    return [shown, cursor && h('div.row.centred', more)];
  });
  /** @param {string} text */
  function onSearch(text) {
    note({ search: text });
    reload();
  }
  const controls = [
    search && searchBox(search, onSearch, here().query.get('search') ?? ''),
    filters.map(([name, label, options]) => filterMenu(name, label, options, reload)),
  ];
  await loaded;
  return { element: h('div.stack', h('div.row.toolbar', controls), element), reload };
}

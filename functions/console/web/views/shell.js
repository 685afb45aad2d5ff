// What surrounds every page: the menu, the tenant filter and the key's own details.

import { fill, h } from '../lib/dom.js';
import { words } from '../lib/format.js';
import { here, refresh } from '../lib/router.js';
import { can, remember, session, signOut } from '../lib/session.js';
import { pages } from '../pages.js';
import { button } from '../ui/buttons.js';
import { titled } from '../ui/display.js';
import { icon } from '../ui/icons.js';

export const brand = () => h('div.brand', h('img', { src: new URL('../logo.svg', import.meta.url).href, alt: '' }), 'Bancada');

const themeSlot = 'bancada:theme';

/** Follows the system until someone chooses. */
export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(themeSlot) ?? '';
}

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if (localStorage.getItem(themeSlot)) localStorage.removeItem(themeSlot);
  else localStorage.setItem(themeSlot, system === 'dark' ? 'light' : 'dark');
  applyTheme();
}

function tenantFilter() {
  const own = session.me.tenant_external_id;
  if (own) return h('div.tenant-filter', h('span', 'Tenant'), h('span.tenant', own));
  const input = h('input', {
    type: 'search',
    list: 'tenants',
    value: session.tenant,
    placeholder: 'All tenants',
    'aria-label': 'Tenant filter',
  });
  function apply() {
    if (input.value.trim() === session.tenant) return;
    remember('tenant', input.value.trim());
    refresh();
  }
  input.addEventListener('change', apply);
  input.addEventListener('input', () => (input.value === '' || session.tenants.has(input.value)) && apply());
  return h('label.tenant-filter', h('span', 'Tenant'), input);
}

function menu() {
  let group = '';
  const links = pages.map(({ path, needs, menu }) => {
    if (!menu || (needs && !can(...needs))) return null;
    const heading = menu[0] !== group && h('div.group', menu[0]);
    group = menu[0];
    return [heading, h('a', { href: `#${path}` }, icon(menu[2]), menu[1])];
  });
  return h('nav', { 'aria-label': 'Pages' }, links);
}

export function shell() {
  const { me } = session;
  const [main, nav, tenants] = [h('main', { tabindex: -1 }), menu(), h('datalist', { id: 'tenants' })];
  const setOpen = (/** @type {boolean} */ open) => opener.setAttribute('aria-expanded', String(open));
  const opener = button('Menu', () => setOpen(opener.getAttribute('aria-expanded') !== 'true'), {
    icon: 'menu',
    kind: 'quiet',
    square: true,
  });
  setOpen(false);
  const sidebar = h(
    'aside.sidebar',
    h('header', brand(), opener),
    tenantFilter(),
    nav,
    h(
      'footer',
      titled(me.account.name, me.key_name.toLowerCase() === me.role ? words(me.role) : `${me.key_name} · ${me.role}`),
      button('Switch between light and dark', switchTheme, { icon: 'theme', kind: 'quiet', square: true, small: true }),
      button('Sign out', signOut, { icon: 'leave', kind: 'quiet', square: true, small: true }),
    ),
  );
  const skip = h('button.button.skip', { type: 'button', onclick: () => main.focus() }, 'Skip to the page');

  return {
    element: h('div.shell', skip, sidebar, main, tenants),
    loading() {
      main.setAttribute('aria-busy', 'true');
      main.inert = true;
      const section = `#/${here().path.split('/')[1]}`;
      for (const link of nav.querySelectorAll('a')) link.ariaCurrent = link.getAttribute('href') === section ? 'page' : null;
    },
    /**
     * @param {import('../lib/dom.js').Child} content
     * @param {boolean} arrived whether it is another page, and not the same one afresh
     */
    show(content, arrived) {
      fill(main, content).removeAttribute('aria-busy');
      main.inert = false;
      fill(
        tenants,
        [...session.tenants].sort().map((name) => new Option(name)),
      );
      const title = main.querySelector('h1');
      document.title = title ? `${title.textContent} · Bancada` : 'Bancada';
      if (!arrived) return;
      setOpen(false);
      scrollTo(0, 0);
      if (!document.querySelector('dialog[open]')) title?.focus({ preventScroll: true });
    },
  };
}

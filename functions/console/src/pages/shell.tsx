// What surrounds every page: the menu, the tenant filter and the key's own details.

import { type ComponentChildren, Fragment } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { drafts } from '../lib/drafts';
import { count, dotted } from '../lib/format';
import { portuguese, switchLanguage, t } from '../lib/language';
import { explain } from '../lib/refusals';
import { address, note, to, useQuery } from '../lib/router';
import { can, ownTenant, session, signOut } from '../lib/session';
import { useStore } from '../lib/store';
import { tenantSource } from '../parts/sources';
import { useWaiting, WatchQueues } from '../parts/waiting';
import { operatorRoutes, type Route, routes } from '../routes';
import { Button, classes, LinkButton } from '../ui/button';
import { confirmed } from '../ui/dialog';
import { Empty, pageTitle, TenantTag, Titled } from '../ui/display';
import { Notice } from '../ui/feedback';
import { Icon } from '../ui/icon';
import { Picker } from '../ui/picker';
import { InboxPage } from './inbox/page';
import { roleName } from './keys';

export const Brand = () => (
  <div class="brand">
    <img src={new URL('logo.svg', import.meta.url).href} alt="" />
    Bancada
  </div>
);

const themeSlot = 'bancada:theme';

/** Follows the system until someone chooses. */
export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(themeSlot) ?? '';
}

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(themeSlot) ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem(themeSlot);
  else localStorage.setItem(themeSlot, next);
  applyTheme();
}

/** It is labelled in the language that it leads to. */
export const LanguageButton = ({ square }: { square?: boolean }) => (
  <Button label={portuguese ? 'English' : 'Português'} icon="language" kind="quiet" square={square} small onClick={switchLanguage} />
);

function TenantFilter() {
  const { tenant = '' } = useQuery();
  if (ownTenant())
    return (
      <div class="tenant-filter">
        <TenantTag of={{ tenant_external_id: ownTenant() }} />
      </div>
    );
  return (
    <div class={classes('tenant-filter', tenant && 'chosen')}>
      <Icon name="tenant" />
      <Picker
        source={tenantSource}
        label={t('Tenant filter')}
        placeholder={t('All tenants')}
        value={tenant}
        onChange={(next) => note({ tenant: next, cursor: null })}
      />
    </div>
  );
}

function Menu({ all }: { all: Route[] }) {
  const section = `/${useStore(address).path.split('/')[1]}`;
  const waiting = useWaiting();
  const counts: Record<string, string | undefined> = { '/conversations': waiting.people, '/approvals': waiting.calls };
  const title = dotted(useStore(pageTitle), 'Bancada');
  useEffect(() => {
    document.title = waiting.all ? `(${waiting.all}) ${title}` : title;
  }, [title, waiting.all]);
  const entries = all.flatMap(({ path, needs, menu }) => (menu && (!needs || can(...needs)) ? { path, menu } : []));
  return (
    <nav aria-label={t('Pages')}>
      {entries.map(({ path, menu: [group, label, icon] }, i) => (
        <Fragment key={path}>
          {group !== (entries[i - 1]?.menu[0] ?? '') && <div class="group">{group}</div>}
          <a href={to(path)} aria-current={path === section ? 'page' : undefined}>
            <Icon name={icon} />
            {label}
            {counts[path] && counts[path] !== '0' && <span class="count">{counts[path]}</span>}
          </a>
        </Fragment>
      ))}
    </nav>
  );
}

/** Stands for the menu's counts on a phone, where the menu is closed. */
function AllWaiting() {
  const { all } = useWaiting();
  return all > 0 ? <span class="count">{count(all)}</span> : null;
}

/** Leads back to work that was left on another page. */
function Unsaved() {
  useStore(address);
  const elsewhere = new Map(
    [...useStore(drafts).values()].filter(({ href }) => href !== location.hash).map((draft) => [draft.href, draft.title]),
  );
  if (elsewhere.size === 0) return null;
  return (
    <div class="left-behind">
      <span class="unsaved">{t('Not saved')}</span>
      {[...elsewhere].map(([href, title]) => (
        <a key={href} class="clipped" href={href}>
          {title}
        </a>
      ))}
    </div>
  );
}

/** A fault in one page must not take the menu, and unsaved work, with it. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary(reportError);
  if (!error) return <>{children}</>;
  return (
    <Notice tone="bad" title={t('This page could not be shown')} actions={<Button label={t('Try again')} onClick={reset} />}>
      {explain(error)}
    </Notice>
  );
}

function Page({ all }: { all: Route[] }) {
  const { path } = useStore(address);
  const home = <LinkButton label={t('Go to the overview')} href={to('/')} />;
  for (const { path: pattern, page: Found, needs } of all) {
    const match = new RegExp(`^${pattern.replace(':id', '((?:[^/%]|%[0-9A-F]{2})+)')}$`).exec(path);
    if (!match) continue;
    if (needs && !can(...needs)) {
      return (
        <Empty icon="secret" title={t('This key cannot open this page')} about={t('It needs {scope}.', { scope: needs.join(' / ') })}>
          {home}
        </Empty>
      );
    }
    const id = new URLSearchParams(`id=${(match[1] ?? '').replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('id') ?? '';
    // The inbox keeps its list while one conversation after another is opened.
    return (
      <Guarded key={Found === InboxPage ? 'inbox' : path}>
        <Found id={id} />
      </Guarded>
    );
  }
  return (
    <Empty icon="search" title={t('Not found')} about={t('The console has no such page.')}>
      {home}
    </Empty>
  );
}

export function Shell() {
  const { me } = useStore(session);
  const { path } = useStore(address);
  const [open, setOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    setOpen(false);
    scrollTo(0, 0);
  }, [path]);
  const all = me ? routes : operatorRoutes;
  async function leave() {
    const question = { title: t('Sign out?'), body: t('Work that is not saved will be lost.'), action: t('Sign out'), danger: true };
    if (drafts.value.size === 0 || (await confirmed(question))) signOut();
  }
  return (
    <WatchQueues>
      <div class="shell">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          {t('Skip to the page')}
        </button>
        <aside class={classes('sidebar', open && 'open')}>
          <header>
            <Brand />
            {!open && <AllWaiting />}
            <Button label={t('Menu')} icon={open ? 'close' : 'menu'} kind="quiet" square pressed={open} onClick={() => setOpen(!open)} />
          </header>
          {me && <TenantFilter />}
          <Menu all={all} />
          <Unsaved />
          <footer>
            <Titled about={me && (me.key_name.toLowerCase() === me.role ? roleName(me.role) : me.key_name)}>
              {me?.account.name ?? t('Operator')}
            </Titled>
            <LanguageButton square />
            <Button label={t('Switch between light and dark')} icon="theme" kind="quiet" square small onClick={switchTheme} />
            <Button label={t('Sign out')} icon="leave" kind="quiet" square small onClick={leave} />
          </footer>
        </aside>
        <main ref={main} tabIndex={-1}>
          <Page all={all} />
        </main>
      </div>
    </WatchQueues>
  );
}

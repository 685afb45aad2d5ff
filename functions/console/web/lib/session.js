// Who is signed in, and which tenant they are looking at. Both last as long as the tab.

/** @param {string} name */
const slot = (name) => `bancada:${location.pathname}:${name}`;

export const session = {
  key: sessionStorage.getItem(slot('key')) ?? '',
  /** The tenant filter. Empty shows everything. */
  tenant: sessionStorage.getItem(slot('tenant')) ?? '',
  /** Set before any page is shown. */
  me: /** @type {API.Me} */ ({}),
  /** Tenants need no set-up and so have no list. These are the ones that replies have named. */
  tenants: /** @type {Set<string>} */ (new Set()),
};

/**
 * @param {'key' | 'tenant'} name
 * @param {string} value
 */
export function remember(name, value) {
  session[name] = value;
  sessionStorage.setItem(slot(name), value);
}

/** Reloading also drops everything that the key has read. */
export function signOut() {
  remember('key', '');
  remember('tenant', '');
  location.reload();
}

/**
 * Whether the key has any of these scopes.
 * @param {...API.Scope} scopes
 */
export const can = (...scopes) => scopes.some((scope) => session.me.scopes?.includes(scope));

/**
 * Whether the key may change this. A tenant's key reads what is account-wide, but writes only its own.
 * @param {API.Scope} scope
 * @param {{ tenant_external_id?: string | null }} resource
 */
export const canChange = (scope, resource) =>
  can(scope) && (!session.me.tenant_external_id || session.me.tenant_external_id === resource.tenant_external_id);

export const isAdmin = () => ['owner', 'admin'].includes(session.me.role);

/** The tenant filter, as a list's parameters and a new resource's first values. */
export const ofTenant = () => ({ tenant_external_id: session.tenant || null });

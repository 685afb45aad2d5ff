// The client of the public API. The key travels only in the Authorization header.

import { parse } from './json.js';
import { session } from './session.js';

/** This file is at BASE/console/BUILD/lib/, whatever stage or base path BASE has. */
export const base = new URL('../../../', import.meta.url);

/** A refusal, by the API or by a form. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {{ status?: number, field?: string | null, body?: API.Failure }} [details]
   */
  constructor(message, { status = 0, field, body } = {}) {
    super(message);
    this.status = status;
    this.field = field ?? '';
    this.body = body;
  }
}

/**
 * @param {string} route
 * @param {API.Params} params
 */
function address(route, params) {
  const query = { ...params };
  const path = route.replace(/\{(\w+)\}/g, (_, name) => {
    delete query[name];
    return encodeURIComponent(params[name] ?? '');
  });
  const url = new URL(`.${path}`, base);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
  return url;
}

/**
 * Sends a request, and returns its reply if that is a success. A FormData or a Blob is sent as it is.
 * @template {API.Method} M
 * @param {M} method
 * @param {API.Route<M>} route
 * @param {API.Params} params
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function send(method, route, params, body, signal) {
  const headers = new Headers({ Authorization: `Bearer ${session.key}` });
  const raw = body === undefined || body instanceof FormData || body instanceof Blob;
  if (!raw) headers.set('Content-Type', 'application/json');
  const request = { method: method.toUpperCase(), headers, body: raw ? body : JSON.stringify(body), signal };
  const reply = await fetch(address(route, params), request).catch(() => {
    throw new Refusal('Bancada did not answer. Check your connection, and whether the change was made before you repeat it.');
  });
  if (reply.ok) return reply;
  /** @type {API.Failure | undefined} */
  const failure = await reply.json().catch(() => undefined); // A proxy in between may answer in its own way.
  if (reply.status === 401) dispatchEvent(new Event('key-refused'));
  throw new Refusal(failure?.message ?? `The server answered ${reply.status}.`, {
    status: reply.status,
    field: failure?.error?.param,
    body: failure,
  });
}

/**
 * @template {API.Method} M
 * @param {M} method
 * @returns {<P extends API.Route<M>>(route: P, params?: API.Params, body?: unknown) => Promise<API.Reply<P, M>>}
 */
function verb(method) {
  return async (route, params = {}, body = undefined) => {
    const text = await (await send(method, route, params, body)).text();
    return text ? parse(text) : undefined;
  };
}

export const get = verb('get');
export const post = verb('post');
export const put = verb('put');
export const patch = verb('patch');
export const remove = verb('delete');

/**
 * Reads a page of a list. A filtered page can be empty with more to come, so those are passed over.
 * @template {API.Route<'get'>} P
 * @param {P} route
 * @param {API.Params} [params]
 * @returns {Promise<{ items: API.Item<P>[], cursor: string | null }>}
 */
export async function page(route, params = {}) {
  const reply = /** @type {{ next_cursor?: string | null }} */ (await get(route, params));
  const items = Object.values(/** @type {object} */ (reply)).find(Array.isArray) ?? [];
  const cursor = reply.next_cursor ?? null;
  for (const item of items) if (item.tenant_external_id) session.tenants.add(item.tenant_external_id);
  return items.length === 0 && cursor ? page(route, { ...params, cursor }) : { items, cursor };
}

/**
 * Reads a whole list.
 * @template {API.Route<'get'>} P
 * @param {P} route
 * @param {API.Params} [params]
 */
export async function all(route, params = {}) {
  let { items, cursor } = await page(route, { limit: 100, ...params });
  while (cursor) {
    const next = await page(route, { limit: 100, ...params, cursor });
    [items, cursor] = [items.concat(next.items), next.cursor];
  }
  return items;
}

/**
 * Reads Bancada's server-sent events, whose data is one line of JSON. EventSource would need the key in the URL.
 * @param {Response} reply
 * @returns {AsyncGenerator<{ name: string, data: any }>}
 */
export async function* events(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [rest, name] = ['', ''];
  for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      if (line.startsWith('event: ')) name = line.slice(7);
      if (line.startsWith('data: ')) yield { name, data: parse(line.slice(6)) };
    }
  }
}

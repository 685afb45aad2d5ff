// The client of the public API. The key travels only in the Authorization header.

import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { parseJSON } from './json';
import { t } from './language';
import { session } from './session';
import { store } from './store';

/** The bundle is at BASE/console/BUILD/, whatever stage or base path BASE has. */
export const base = new URL('../../', import.meta.url);

/** A refusal, by the API or by a form. Its status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly details: { status?: number; field?: string | null; body?: API.Failure } = {},
  ) {
    super(message);
  }
}

export const refusedWith = (error: unknown, status: number): error is Refusal =>
  error instanceof Refusal && error.details.status === status;

/** No answer, a throttled request or a fault of the server. The gateway answers for a throttled Lambda with 429 or a 5xx. */
const passing = (status?: number) => status !== undefined && (status === 0 || status === 429 || status >= 500);
export const mayPass = (error: unknown) => error instanceof Refusal && passing(error.details.status);

/** For a catch: what does not exist is undefined, and any other failure stays one. */
export function ifMissing(error: unknown): undefined {
  if (!refusedWith(error, 404)) throw error;
}

interface Options {
  /** The resource as it was shown. The write is refused if somebody has changed it since. */
  seen?: object;
  /** It is a POST that changes nothing that a page shows. */
  trial?: boolean;
  key?: string;
}

/** Counts this tab's writes. Whatever is on the screen loads again after each. */
export const writes = store(0);

const etags = new WeakMap<object, string>();
/** The Idempotency-Key of each POST that got no answer, so that pressing again cannot act twice. */
const unanswered = new Map<string, string>();

function url(route: string, params: Record<string, API.Value>) {
  const query = { ...params };
  const path = route.replace(/\{(\w+)\}/g, (_, name) => {
    delete query[name];
    return encodeURIComponent(params[name] ?? '');
  });
  const whole = new URL(`.${path}`, base);
  for (const [name, value] of Object.entries(query)) if (value) whole.searchParams.set(name, String(value));
  return whole;
}

/** A new AWS account runs only ten Lambdas at once, so a tab reads at most four things at a time. */
const readers = { free: 4, waiting: [] as (() => void)[] };

async function read(target: URL, request: RequestInit) {
  if (readers.free > 0) readers.free--;
  else await new Promise<void>((resolve) => readers.waiting.push(resolve));
  try {
    for (let attempt = 0; ; attempt++) {
      const reply = await fetch(target, request);
      if (!passing(reply.status) || attempt === 3) return reply;
      await reply.body?.cancel();
      await new Promise((resolve) => setTimeout(resolve, 200 * 2 ** attempt * (1 + Math.random())));
    }
  } finally {
    const next = readers.waiting.shift();
    if (next) next();
    else readers.free++;
  }
}

/** Sends a request, and returns its reply if that is a success. A FormData or a Blob is sent as it is. */
export async function send<M extends API.Method, P extends API.Route<M>>(
  method: M,
  route: P,
  params: API.Params<P, M>,
  content?: unknown,
  { seen, trial, key = session.value.key }: Options = {},
) {
  const target = url(route, params);
  const headers = new Headers({ Authorization: `Bearer ${key}` });
  const raw = content === undefined || content instanceof FormData || content instanceof Blob;
  const body = raw ? content : JSON.stringify(content);
  if (!raw) headers.set('Content-Type', 'application/json');
  const etag = seen && etags.get(seen);
  if (etag) headers.set('If-Match', etag);
  const attempt = `${target} ${body}`;
  if (method === 'post' && !raw && !trial) {
    const once = unanswered.get(attempt) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
    unanswered.set(attempt, once);
    headers.set('Idempotency-Key', once);
  }

  const reply = await (method === 'get' ? read : fetch)(target, { method: method.toUpperCase(), headers, body }).catch(() => {
    throw new Refusal(t('Bancada did not answer. Check your connection, and try again.'), { status: 0 });
  });
  // A proxy in between may answer in its own way.
  const failure: API.Failure | undefined = reply.ok ? undefined : await reply.json().catch(() => undefined);
  if (reply.status < 500 || failure?.error_code === 'RUN_FAILED') unanswered.delete(attempt);
  // A conflict means that the page is out of date, too.
  if (method !== 'get' && !trial && (reply.ok || reply.status === 409 || reply.status === 412)) writes.set(writes.value + 1);
  if (reply.ok) return reply;
  if (reply.status === 401 && key === session.value.key) session.set({ ...session.value, refused: true });
  throw new Refusal(failure?.message ?? t('The server answered {status}.', { status: reply.status }), {
    status: reply.status,
    field: failure?.error?.param,
    body: failure,
  });
}

function verb<M extends API.Method>(method: M) {
  return async <P extends API.Route<M>>(route: P, params?: API.Params<P, M>, content?: unknown, options?: Options) => {
    const reply = await send(method, route, params ?? ({} as API.Params<P, M>), content, options);
    const text = await reply.text();
    // A reply with no body has its warnings in a header.
    const body = text ? parseJSON<object>(text) : { warnings: parseJSON(reply.headers.get('X-Warnings') ?? '[]') };
    // A proxy that compresses marks the tag as weak.
    const etag = reply.headers.get('ETag')?.replace(/^W\//, '');
    if (etag) etags.set(body, etag);
    return body as API.Reply<P, M>;
  };
}

export const get = verb('get');
export const post = verb('post');
export const put = verb('put');
export const patch = verb('patch');
export const remove = verb('delete');

/** Reads a page of a list. A filtered page can be empty with more to come, so a few of those are passed over. */
export async function page<P extends API.Route>(
  route: P,
  params?: API.Params<P>,
  tries = 4,
): Promise<{ items: API.Item<P>[]; cursor: string | null }> {
  const {
    warnings: _,
    next_cursor: cursor = null,
    ...reply
  } = (await get(route, params)) as { warnings?: unknown; next_cursor?: string | null };
  const items = (Object.values(reply).find(Array.isArray) ?? []) as API.Item<P>[];
  return items.length === 0 && cursor && tries > 1 ? page(route, Object.assign({}, params, { cursor }), tries - 1) : { items, cursor };
}

/** Reads a whole list. */
export async function all<P extends API.Route>(route: P, params?: API.Params<P>) {
  const items: API.Item<P>[] = [];
  let cursor: string | null = null;
  do {
    const next: Awaited<ReturnType<typeof page<P>>> = await page(route, Object.assign({ limit: 100 }, params, { cursor }));
    items.push(...next.items);
    cursor = next.cursor;
  } while (cursor);
  return items;
}

/** Reads server-sent events. EventSource would need the key in the URL. */
export async function* events(reply: Response) {
  const parsed: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => parsed.push(event) });
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    parser.feed(next.value);
    for (const { event, data } of parsed.splice(0)) yield { name: event, data: parseJSON(data) };
  }
}

/** Saves a reply as a file. */
export async function download(reply: Response, name: string) {
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Conversations by their latest activity. The API lists them by when they began, and finds a user's
// only by reading everybody's. It lists runs by time and by user, so the runs lead to them.

import { useRef, useState } from 'preact/hooks';
import * as api from '../lib/api';
import { useLoad } from '../lib/load';
import { threadRoute } from './thread';

interface Filter {
  tenant_external_id: string | null;
  agent_id?: string;
}

/** Each conversation, with the mark of its latest run when it was read. */
type Known = Map<string, { mark: string; conversation: API.Conversation }>;

/** Returns a mark for each conversation of the latest runs, which changes when its latest run does. */
async function latestRuns(filter: Filter & { user_id?: string }, pages: number) {
  const marks = new Map<string, string>();
  let cursor: string | null | undefined;
  for (let n = 0; n < pages && cursor !== null; n++) {
    const next: { items: API.Run[]; cursor: string | null } = await api.page('/v1/runs', { ...filter, limit: 30, cursor });
    for (const { conversation_id: id, id: run, status } of next.items) if (id && !marks.has(id)) marks.set(id, `${run} ${status}`);
    cursor = next.cursor;
  }
  return { marks, more: Boolean(cursor) };
}

/** Returns the conversations that began last, which may have no run, and those of the marks. It updates known. */
async function readMarked(filter: Filter, marks: Map<string, string>, known: Known) {
  const { items } = await api.page('/v1/conversations', { ...filter, limit: 50 }, 1);
  const older = [...marks].map(async ([id, mark]) => {
    const newest = items.find((each) => each.id === id);
    const old = known.get(id);
    // A person changes a conversation without a run.
    const unchanged = old?.mark === mark && old.conversation.status !== 'human' ? old.conversation : undefined;
    const conversation = newest ?? unchanged ?? (await api.get(threadRoute, { conversation_id: id, limit: 1 }).catch(api.ifMissing));
    if (conversation) known.set(id, { mark, conversation });
    return newest ? [] : (conversation ?? []);
  });
  const all = [...items, ...(await Promise.all(older)).flat()];
  for (const id of known.keys()) if (!marks.has(id)) known.delete(id);
  return all.sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
}

interface Options {
  /** Only these users' conversations. */
  users?: string[];
  every?: number;
  /** Says that a conversation has changed without a run. */
  sign?: unknown;
}

/** Loads the latest conversations. While there is no new run, write or sign, it asks only for the runs. */
export function useLatestConversations(filter: Filter, { users, every = 0, sign }: Options) {
  const key = JSON.stringify([filter, users]);
  const [wanted, setWanted] = useState({ key, pages: 1 });
  const pages = wanted.key === key ? wanted.pages : 1;
  const memory = useRef({ known: new Map() as Known, state: '', items: [] as API.Conversation[] }).current;
  async function read() {
    const writes = api.writes.value;
    const found = await Promise.all((users ?? [undefined]).map((user_id) => latestRuns({ ...filter, user_id }, pages)));
    const marks = new Map(found.flatMap((each) => [...each.marks]));
    const state = JSON.stringify([key, [...marks], writes, sign]);
    const items = state === memory.state ? memory.items : await readMarked(filter, marks, memory.known);
    Object.assign(memory, { state, items });
    return { items: items.filter(({ user_id }) => !users || users.includes(user_id ?? '')), more: found.some(({ more }) => more) };
  }
  const load = useLoad(read, [key, pages], { keep: true, every: every * pages });
  return { load, older: () => setWanted({ key, pages: pages + 1 }) };
}

// What waits for a person. It is read once for the tab: the menu, the overview, the inbox, the
// approvals and an open conversation all follow these two queues.

import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import * as api from '../lib/api';
import { count } from '../lib/format';
import { type Loaded, useLoad } from '../lib/load';
import { address } from '../lib/router';
import { can, ofTenant } from '../lib/session';
import { useStore } from '../lib/store';

interface Queue<T> {
  items: T[];
  /** There are more than these. */
  cursor?: string | null;
}

const limit = 100;

/** A queue is read whole, and more often, while its own page is open. A key that may not read it gets null. */
function useQueue<P extends API.Route>(route: P, filter: API.Params<P>, page: string, allowed: boolean) {
  const open = useStore(address).path.startsWith(page);
  const params = { ...filter, ...ofTenant(), limit };
  async function load(): Promise<Queue<API.Item<P>> | null> {
    if (!allowed) return null;
    return open ? { items: await api.all(route, params) } : api.page(route, params);
  }
  // A long queue takes several requests, so it is read less often.
  const pace = (queue: Queue<unknown> | null) => (open ? 4000 * Math.ceil((queue?.items.length || 1) / limit) : 10_000);
  return useLoad(load, [params, open], { keep: true, every: allowed && pace, hidden: 30_000 });
}

const Queues = createContext<{ held: Loaded<Queue<API.Conversation> | null>; calls: Loaded<Queue<API.Approval> | null> } | null>(null);

export function WatchQueues({ children }: { children: ComponentChildren }) {
  const held = useQueue('/v1/conversations', { with_person: true }, '/conversations', can('agents:query'));
  const calls = useQueue('/v1/approvals', {}, '/approvals', can('agents:query', 'runs:approve'));
  return <Queues.Provider value={{ held, calls }}>{children}</Queues.Provider>;
}

/** The conversations that a person has, and the calls that await approval, of the tenant filter. */
export function useQueues() {
  const queues = useContext(Queues);
  if (!queues) throw new Error('useQueues needs WatchQueues around it');
  return queues;
}

/** How much waits. */
export function useWaiting() {
  const { held, calls } = useQueues();
  const [people, undecided] = [held.data?.items.filter((each) => each.waiting_since).length ?? 0, calls.data?.items.length ?? 0];
  const tally = (n: number, queue?: Queue<unknown> | null) => (queue ? `${count(n)}${queue.cursor ? '+' : ''}` : undefined);
  return { people: tally(people, held.data), calls: tally(undecided, calls.data), all: people + undecided };
}

// Keeps pages current. One loop for the tab asks again for whatever is due, one thing after another.
// The API streams only single runs. A stream for each would hold one of the six connections that a
// browser allows across all its tabs, and on AWS a Lambda as well.

import { session } from './session';

interface Watch {
  every: number;
  /** The pace in a hidden tab. Without it, a hidden tab never asks. */
  hidden?: number;
  refresh: () => Promise<void>;
  /** When it was last asked for, and when its answer last differed, by performance.now(). */
  times: { asked: number; changed: number };
}

const watches = new Set<Watch>();

/** Returns a function that ends the watch. */
export function watch(entry: Watch) {
  watches.add(entry);
  return () => {
    watches.delete(entry);
  };
}

/** What has long stayed the same is asked for less often, down to a third of its pace. */
function isDue({ every, hidden = Number.POSITIVE_INFINITY, times: { asked, changed } }: Watch) {
  const wait = Math.min(Math.max(every, (asked - changed) / 10), 3 * every);
  return performance.now() - asked >= (document.hidden ? Math.max(wait, hidden) : wait);
}

async function loop() {
  for (const entry of watches) if (!session.value.refused && isDue(entry)) await entry.refresh();
  setTimeout(loop, 250);
}
loop();

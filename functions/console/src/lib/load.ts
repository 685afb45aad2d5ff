// The one way to read from the API in a page.

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import * as api from './api';
import { watch } from './live';
import { session } from './session';
import { useStore } from './store';

export interface Loaded<T> {
  data?: T;
  error?: unknown;
  /** It has no answer yet for its present inputs, or for the last write. */
  busy: boolean;
  reload: () => Promise<void>;
}

interface Options<T> {
  /** How often to ask again, in milliseconds. Nothing or 0 means only after a write. */
  every?: number | false | ((data: T) => number | false);
  /** How often to ask while the tab is hidden, for what its title shows. */
  hidden?: number;
  /** Shows the last answer while one for other inputs is on its way. */
  keep?: boolean;
}

/** A running run's latency and a file's signed link differ in every answer. */
const gist = (outcome: object) => JSON.stringify(outcome, (name, value) => (name === 'latency_ms' || name === 'url' ? undefined : value));

/** Loads something, and again when its inputs change or the tab writes anything. A late answer never replaces a newer one. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[], { every, hidden, keep }: Options<T> = {}): Loaded<T> {
  const key = JSON.stringify(inputs);
  const round = `${key} ${useStore(api.writes)} ${useStore(session).key}`;
  const [state, setState] = useState<{ key?: string; round?: string; data?: T; error?: unknown }>({});
  const latest = useRef({ load, key, round, ticket: 0, gist: '' });
  const times = useRef({ asked: 0, changed: 0 }).current;
  Object.assign(latest.current, { load, key, round });

  const reload = useMemo(
    () => async () => {
      const { load, key, round } = latest.current;
      const ticket = ++latest.current.ticket;
      times.asked = Number.POSITIVE_INFINITY; // It is not due again before it has answered.
      const outcome = await load().then(
        (data) => ({ data }),
        (error: unknown) => ({ error }),
      );
      if (ticket !== latest.current.ticket) return;
      const answer = round + gist(outcome);
      times.asked = performance.now();
      if (answer !== latest.current.gist) times.changed = times.asked;
      latest.current.gist = answer;
      // A failed refresh leaves what was shown, so that a form on the page survives it.
      setState((old) => ({ key, round, data: old.key === key ? old.data : undefined, ...outcome }));
    },
    [],
  );
  useLayoutEffect(() => void reload(), [round]);

  const current = state.key === key;
  const data = current || keep ? state.data : undefined;
  // With no answer to set the pace by, a failure that may pass is tried again.
  const interval = typeof every !== 'function' ? every : data === undefined ? api.mayPass(state.error) && 5000 : every(data);
  useEffect(() => (interval ? watch({ every: interval, hidden, refresh: reload, times }) : undefined), [interval]);
  return { data, error: current ? state.error : undefined, busy: state.round !== round, reload };
}

/** The first load, which is ready only when the second is too. */
export const both = <T>(first: Loaded<T>, second: Loaded<unknown>): Loaded<T> => ({
  data: second.data === undefined ? undefined : first.data,
  error: first.error ?? second.error,
  busy: first.busy || second.busy,
  reload: async () => void (await Promise.all([first.reload(), second.reload()])),
});

/** Follows a value once it has stopped changing. */
export function useSettled<T>(value: T, ms = 200) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

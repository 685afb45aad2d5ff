// Numbers and times, in the reader's language.

import { locale } from './language';

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(locale, options).format;
const dollars = { style: 'currency', currency: 'USD' } as const;
const [cents, fractions] = [numbers(dollars), numbers({ ...dollars, maximumSignificantDigits: 2 })];
const tenths = numbers({ maximumFractionDigits: 1 });

export const count = numbers({});
export const compact = numbers({ notation: 'compact', maximumFractionDigits: 1 });
export const percent = numbers({ style: 'percent', maximumFractionDigits: 1 });
/** A cost under a cent keeps two digits, so that it never reads as nothing. */
export const money = (usd: number) => (usd > 0 && usd < 0.01 ? fractions(usd) : cents(usd));
export const duration = (ms: number) =>
  ms < 1000 ? `${Math.round(ms)} ms` : ms < 120_000 ? `${tenths(ms / 1000)} s` : `${count(Math.round(ms / 60_000))} min`;
export const bytes = (n: number) => (n < 1024 ? `${n} B` : n < 1 << 20 ? `${tenths(n / 1024)} KiB` : `${tenths(n / (1 << 20))} MiB`);

function times(options: Intl.DateTimeFormatOptions) {
  const { format } = new Intl.DateTimeFormat(locale, options);
  return (time: string) => format(new Date(time));
}
export const moment = times({ dateStyle: 'medium', timeStyle: 'short' });
export const clock = times({ timeStyle: 'short' });
export const longDate = times({ dateStyle: 'full' });
/** Takes a date with no time, such as 2030-01-31. */
export const shortDate = times({ month: 'short', day: 'numeric', timeZone: 'UTC' });

const relative = new Intl.RelativeTimeFormat(locale, { numeric: 'auto', style: 'short' });

/** "5 min. ago", or the date once that would be vague. */
export function ago(time: string) {
  const minutes = Math.trunc((Date.parse(time) - Date.now()) / 60_000);
  const size = Math.abs(minutes);
  if (size < 1) return relative.format(0, 'second');
  if (size < 60) return relative.format(minutes, 'minute');
  if (size < 1440) return relative.format(Math.round(minutes / 60), 'hour');
  return size < 10_080 ? relative.format(Math.round(minutes / 1440), 'day') : moment(time);
}

/** Groups the digits of a Brazilian number. Other countries group theirs in too many ways. */
export const phone = (number: string) => number.replace(/^\+?/, '+').replace(/^\+55(\d\d)(\d{4,5})(\d{4})$/, '+55 $1 $2-$3');

/** Makes words of an identifier that has no translation: max_steps is "Max steps". */
export const words = (name: string) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/** Joins what is there, with dots between. */
export const dotted = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(' · ');

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The last n dates, in the reader's own time. */
export function lastDays(n: number) {
  const now = new Date();
  return Array.from({ length: n }, (_, i) =>
    new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - n + 1 + i)).toISOString().slice(0, 10),
  );
}

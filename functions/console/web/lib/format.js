// Numbers, times and names as people read them. The console is in English, so these are too.

const locale = 'en-US';

/** @param {number} n */
export const count = (n) => n.toLocaleString(locale);

/** @param {number} n */
export const short = (n) => n.toLocaleString(locale, { notation: 'compact', maximumFractionDigits: 1 });

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

/**
 * A run costs a fraction of a cent, so small amounts keep two significant digits.
 * @param {number} usd
 */
export function money(usd) {
  const digits = usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString(locale, { style: 'currency', currency: 'USD', ...digits });
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** @param {number} n */
export const bytes = (n) => (n < 1000 ? `${n} B` : n < 1e6 ? `${Math.round(n / 1000)} kB` : `${(n / 1e6).toFixed(1)} MB`);

/** @param {string} iso */
export const moment = (iso) => new Date(iso).toLocaleString(locale, { dateStyle: 'medium', timeStyle: 'short' });

/** @param {string} date such as 2026-01-31 */
export const day = (date) => new Date(`${date}T12:00`).toLocaleDateString(locale, { month: 'short', day: 'numeric' });

/** @param {string} iso */
export function ago(iso) {
  const minutes = Math.round((Date.parse(iso) - Date.now()) / 60_000);
  const relative = new Intl.RelativeTimeFormat(locale, { style: 'short' });
  if (minutes === 0) return 'just now';
  if (Math.abs(minutes) < 60) return relative.format(minutes, 'minute');
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.round(minutes / 60), 'hour');
  return new Date(iso).toLocaleDateString(locale, { dateStyle: 'medium' });
}

/**
 * Turns a name such as waiting_approval into words.
 * @param {string} name
 */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');

/**
 * Whether any of the texts holds the search, ignoring case and accents as the API does.
 * @param {string} search
 * @param {...(string | null | undefined)} texts
 */
export function matches(search, ...texts) {
  const fold = (/** @type {string} */ text) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
  return fold(texts.join('\n')).includes(fold(search));
}

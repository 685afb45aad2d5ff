// Stacked bars by day. The table under it holds the same totals for those who cannot see it.

import { h } from '../lib/dom.js';
import { day } from '../lib/format.js';

/** @typedef {{ name: string, values: Map<string, number> }} Series */

/** The style sheet has this many colours. */
export const colours = 6;

/**
 * A round number that is at least n.
 * @param {number} n
 */
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n || 1));
  return ([2, 4, 6, 8, 10].find((step) => step * unit >= n) ?? 10) * unit;
}

/**
 * @param {string} label
 * @param {string[]} days
 * @param {Series[]} series
 * @param {(n: number) => string} format
 */
export function chart(label, days, series, format) {
  const total = (/** @type {string} */ date) => series.reduce((sum, { values }) => sum + (values.get(date) ?? 0), 0);
  const top = ceiling(Math.max(...days.map(total)));
  const bars = days.map((date) => {
    const parts = series.flatMap(({ name, values }, i) => {
      const value = values.get(date);
      if (!value) return [];
      const part = h(`div.series-${i}`, { title: `${day(date)} · ${name} · ${format(value)}` });
      part.style.height = `${(100 * value) / top}%`;
      return part;
    });
    return h('div.bar', parts);
  });
  const marks = [days[0], days[days.length >> 1], days[days.length - 1]];
  return h(
    'figure.chart',
    h(
      'div.scale',
      [top, top / 2, 0].map((n) => h('span', format(n))),
    ),
    h('div.bars', { role: 'img', 'aria-label': label }, bars),
    h(
      'div.days',
      marks.map((date) => h('span', day(date))),
    ),
    h(
      'figcaption',
      series.map(({ name }, i) => h('span', h(`i.series-${i}`), name)),
    ),
  );
}

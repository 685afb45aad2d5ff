// The Markdown that models write, built as elements and text nodes. HTML in it stays text.
// An image is shown as a link: loading it would tell its host whatever the model put in its address.

import { h } from './dom.js';

/** @typedef {import('./dom.js').Child} Child */

const deepest = 8;
const fence = /^\s*(```+|~~~+)/;
const heading = /^#{1,6}\s+(.*)/;
const rule = /^ {0,3}([-*_])( ?\1){2,}\s*$/;
const quote = /^ {0,3}> ?/;
const item = /^( *)([-*+]|\d{1,9}[.)]) +/;
const divider = /^(?=.*\|)(?=.*-)[\s|:-]+$/;

// Every repetition is bounded, so that no answer can make the search quadratic.
const span = new RegExp(
  [
    /\\(?<escaped>[\\`*_[\]()#|~>!-])/,
    /`(?<code>[^`\n]{1,500})`/,
    /!?\[(?<label>[^\]\n]{0,300})\]\((?<target>https?:\/\/[^\s)]{1,4000})\)/,
    /(?<bare>https?:\/\/[^\s<>"]{0,4000}[^\s<>".,;:!?)*'])/,
    /\*\*(?<strong>\S.{0,500}?)\*\*(?!\*)/,
    /~~(?<struck>\S.{0,500}?)~~/,
    /(?<![\w*])(?<mark>[*_])(?<stressed>[^\s*_].{0,500}?)(?<!\s)\k<mark>(?!\w)/,
  ]
    .map((part) => part.source)
    .join('|'),
  'g',
);

/** @param {string} text */
export const markdown = (text) => h('div.prose', blocks(text.split(/\r?\n/), 0));

/**
 * @param {string[]} lines which it uses up
 * @param {number} depth
 * @returns {Child[]}
 */
function blocks(lines, depth) {
  if (depth > deepest) return [h('p', lines.join('\n'))];
  /** Takes the first line, and those after it that pass. */
  const take = (/** @type {(line: string, i: number) => unknown} */ belongs) => {
    const end = lines.findIndex((line, i) => i > 0 && !belongs(line, i));
    return lines.splice(0, end < 0 ? lines.length : end);
  };
  const startsTable = (/** @type {number} */ i) => lines[i].includes('|') && divider.test(lines[i + 1] ?? '');
  /** @type {Child[]} */
  const made = [];
  while (lines.length) {
    const first = lines[0];
    const [opening, title, bullet] = [fence.exec(first), heading.exec(first), item.exec(first)];
    if (opening) {
      const [, ...code] = take((line) => !line.trimStart().startsWith(opening[1]));
      made.push(h('pre.code', { tabindex: 0 }, code.join('\n')));
      lines.shift();
    } else if (title || rule.test(first) || !first.trim()) {
      made.push(title ? h('h4', inline(title[1])) : rule.test(first) && h('hr'));
      lines.shift();
    } else if (quote.test(first)) {
      const quoted = take((line) => quote.test(line)).map((line) => line.replace(quote, ''));
      made.push(h('blockquote', blocks(quoted, depth + 1)));
    } else if (bullet) {
      const sameKind = (/** @type {string} */ line) => item.test(line) && /^ *\d/.test(line) === /\d/.test(bullet[2]);
      made.push(
        list(
          take((line) => sameKind(line) || /^( {2}|\s*$)/.test(line)),
          bullet,
          depth,
        ),
      );
    } else if (startsTable(0)) {
      made.push(table(take((line) => line.includes('|'))));
    } else {
      const paragraph = take(
        (line, i) => line.trim() && !startsTable(i) && ![fence, heading, rule, quote, item].some((start) => start.test(line)),
      );
      made.push(h('p', inline(paragraph.join('\n'))));
    }
  }
  return made;
}

/**
 * @param {string[]} lines
 * @param {RegExpExecArray} first the first line's marker
 * @param {number} depth
 */
function list(lines, first, depth) {
  /** @type {string[][]} */
  const items = [];
  for (const line of lines) {
    const marker = item.exec(line);
    if (marker && marker[1].length <= first[1].length) items.push([line.slice(marker[0].length)]);
    else items.at(-1)?.push(line.slice(Math.min(line.search(/\S|$/), first[0].length)));
  }
  const children = items.map((content) => h('li', blocks(content, depth + 1)));
  return /\d/.test(first[2]) ? h('ol', { start: Number.parseInt(first[2], 10) }, children) : h('ul', children);
}

/** @param {string[]} lines */
function table([head, , ...body]) {
  const row = (/** @type {string} */ line, /** @type {'th' | 'td'} */ tag) => {
    const cells = line
      .trim()
      .replace(/^\||\|$/g, '')
      .split(/(?<!\\)\|/);
    return h(
      'tr',
      cells.map((cell) => h(tag, inline(cell.trim()))),
    );
  };
  return h(
    'div.scrolls',
    h(
      'table',
      h('thead', row(head, 'th')),
      h(
        'tbody',
        body.map((line) => row(line, 'td')),
      ),
    ),
  );
}

/**
 * @param {string} text
 * @returns {Child[]}
 */
function inline(text, depth = 0) {
  if (depth > deepest) return [text];
  const made = [];
  let end = 0;
  for (const match of text.matchAll(span)) {
    const { escaped, code, label, target, bare, strong, struck, stressed } = match.groups ?? {};
    const href = target ?? bare;
    made.push(text.slice(end, match.index), escaped, code && h('code', code));
    if (href) made.push(h('a', { href, title: href, target: '_blank', rel: 'noopener noreferrer' }, label || href));
    const within = strong ?? struck ?? stressed;
    if (within) made.push(h(strong ? 'strong' : struck ? 'del' : 'em', inline(within, depth + 1)));
    end = match.index + match[0].length;
  }
  return [...made, text.slice(end)];
}

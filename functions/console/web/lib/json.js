// JSON for people to read and edit.

/**
 * Parses JSON, keeping the digits of a number that a double cannot hold: whoever approves
 * a call must see the id or the amount that will be sent.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return JSON.parse(text, (_key, value, /** @type {{ source?: string } | undefined} */ context = undefined) => {
    const source = context?.source ?? '';
    const rounded = typeof value === 'number' && source.length > 15 && String(value) !== source;
    return rounded && JSON.rawJSON ? JSON.rawJSON(source) : value;
  });
}

/** @param {unknown} value */
export const pretty = (value) => JSON.stringify(value, null, 2) ?? '';

/**
 * Indents text that is JSON, and returns any other as it is.
 * @param {string} text
 */
export function tidy(text) {
  try {
    return pretty(parse(text));
  } catch {
    return text;
  }
}

/**
 * Returns the line of pretty(value) that a path such as properties.tags.anyOf.0 leads to,
 * or that of its longest part which exists.
 * @param {any} value
 * @param {string} path
 * @returns {number} from 0
 */
export function lineOf(value, path) {
  if (typeof value !== 'object' || value === null) return 0;
  const steps = path.replace(/\[(\d+)\]/g, '.$1');
  let line = 1;
  for (const [key, child] of Object.entries(value)) {
    if (`${steps}.`.startsWith(`${key}.`)) return line + lineOf(child, steps.slice(key.length + 1));
    line += pretty(child).split('\n').length;
  }
  return 0;
}

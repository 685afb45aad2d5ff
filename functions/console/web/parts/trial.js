// The test panel: makes a real call, shows it exactly, and says why it failed.

import { fill, h } from '../lib/dom.js';
import { duration } from '../lib/format.js';
import { pretty, tidy } from '../lib/json.js';
import { to } from '../lib/router.js';
import { session } from '../lib/session.js';
import { submitButton } from '../ui/buttons.js';
import { badge, code, fold } from '../ui/display.js';
import { notice, warnings } from '../ui/feedback.js';
import { json, text } from '../ui/fields.js';
import { columns, form } from '../ui/form.js';

const signature = /^X-Bancada-Signature/i;

/** @type {Record<string, string>} */
const causes = {
  ARGUMENTS_INVALID: 'Nothing was sent: the arguments do not fit',
  EGRESS_BLOCKED: 'Nothing was sent: the address is private',
  TIMEOUT: 'No answer came in time',
  CONNECTION_FAILED: 'The server could not be reached',
};

/**
 * The signature is long, so it goes last.
 * @param {Record<string, string> | null | undefined} headers
 */
const lines = (headers) =>
  Object.entries(headers ?? {})
    .map(([name, value]) => `${name}: ${value}`)
    .sort((a, b) => Number(signature.test(a)) - Number(signature.test(b)));

/** @param {API.Report} report */
function diagnose({ error, response, request, unresolved_secrets: unresolved }) {
  const missing = (unresolved ?? []).map((name) =>
    notice(
      'warn',
      `The secret ${name} was sent as an empty string`,
      h(
        'p',
        'It does not exist, is another tenant’s, or its allowed hosts leave this one out. ',
        h('a', { href: to('/secrets', { new: name }) }, 'Store it'),
        '.',
      ),
    ),
  );
  if (error) return [missing, notice('bad', causes[error.code] ?? error.code, h('p', error.message))];
  if (missing.length || (response?.status !== 401 && response?.status !== 403)) return missing;
  const advice = /\[secret/i.test(JSON.stringify(request))
    ? 'A secret was sent. Check its last four characters on the Secrets page, and that the endpoint expects it in this place.'
    : 'No secret was sent. Choose an authentication, or put one in a header.';
  return notice('warn', 'The endpoint refused the credential', h('p', advice));
}

/** @param {API.Report} report */
function exchange({ request, response }) {
  const sent = request && [`${request.method} ${request.url}`, ...lines(request.headers), ...(request.body ? ['', request.body] : [])];
  return [
    response && [h('h3', 'Reply', response.truncated && badge('Cut short', 'warn')), code(tidy(response.body) || '(no body)')],
    lines(response?.headers).length > 0 && fold('Reply headers', code(lines(response?.headers).join('\n'))),
    sent && [h('h3', 'Request'), code(sent.join('\n'))],
  ];
}

/** @param {API.Report} report */
const show = (report) => [
  h(
    'div.row',
    badge(report.ok ? 'Succeeded' : 'Failed', report.ok ? 'good' : 'bad'),
    report.response?.status ? h('span.mono', `HTTP ${report.response.status}`) : null,
    h('span.muted', duration(report.latency_ms)),
  ),
  diagnose(report),
  warnings(report.warnings),
  exchange(report),
];

/**
 * Arguments to start from.
 * @param {any} schema
 */
function blank(schema) {
  /** @type {Record<string, unknown>} */
  const zero = { integer: 0, number: 0, boolean: false, array: [], object: {} };
  const names = /** @type {string[]} */ (schema?.required ?? []);
  return Object.fromEntries(
    names.map((name) => [name, schema.properties?.[name]?.enum?.[0] ?? zero[schema.properties?.[name]?.type] ?? '']),
  );
}

/**
 * @param {(values: import('../ui/form.js').Values) => Promise<API.Report | undefined>} send gives nothing if it showed a refusal itself
 * @param {unknown} schema
 * @param {...import('../lib/dom.js').Child} more fields
 */
export function trial(send, schema, ...more) {
  const outcome = h('div.stack', { 'aria-live': 'polite' });
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    fill(outcome);
    const report = await send(values);
    fill(outcome, report && show(report));
  }
  const values = { args: blank(schema), tenant_external_id: session.tenant };
  const fields = [
    more,
    json('args', 'Arguments', { rows: Math.max(3, pretty(values.args).split('\n').length) }),
    columns(text('tenant_external_id', 'As tenant', { list: 'tenants' }), text('user_id', 'As user')),
  ];
  return [form({ values, onSubmit, scratch: true, actions: submitButton('Send a real call', { icon: 'play' }) }, fields), outcome];
}

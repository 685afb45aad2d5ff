// Makes tools from an OpenAPI document, after showing what would change.

import * as api from '../../lib/api.js';
import { fill, h } from '../../lib/dom.js';
import { plural } from '../../lib/format.js';
import { go } from '../../lib/router.js';
import { ofTenant } from '../../lib/session.js';
import { button, submitButton } from '../../ui/buttons.js';
import { card, header, status, titled } from '../../ui/display.js';
import { done } from '../../ui/feedback.js';
import { file, tenant, text } from '../../ui/fields.js';
import { columns, form } from '../../ui/form.js';
import { table } from '../../ui/table.js';

const [integrations, sync] = /** @type {const} */ ([
  '/v1/projects/{project_id}/integrations',
  '/v1/projects/{project_id}/integrations/{integration_id}/tools/sync',
]);

/**
 * Returns the id of what was created, or of what has the name already.
 * @param {Promise<{ id: string }>} creation
 */
const ensure = (creation) =>
  creation.then(
    ({ id }) => id,
    (error) => (error instanceof api.Refusal && error.status === 409 && error.body?.id ? error.body.id : Promise.reject(error)),
  );

/** @param {File} chosen */
async function read(chosen) {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await chosen.arrayBuffer());
  } catch {
    throw new api.Refusal('This file is not UTF-8 text. Save it as UTF-8, and choose it again.', { field: 'openapi' });
  }
}

/**
 * @param {API.SyncReport} report
 * @param {(choice: { operations: string[], overrides: object }) => Promise<unknown>} apply
 */
function preview(report, apply) {
  const rows = (report.results ?? []).map((result) => {
    const possible = result.status !== 'skipped' && result.status !== 'failed';
    const box = (/** @type {string} */ label, checked = false) =>
      h('input', { type: 'checkbox', checked, disabled: !possible, 'aria-label': `${label} ${result.name}` });
    return { result, operation: result.operation ?? '', wanted: box('Import', possible), approval: box('Require approval for') };
  });
  function confirm() {
    const chosen = rows.filter(({ wanted }) => wanted.checked);
    if (chosen.length === 0) throw new api.Refusal('Tick at least one operation.');
    const overrides = Object.fromEntries(
      chosen.filter(({ approval }) => approval.checked).map(({ operation }) => [operation, { requires_approval: true }]),
    );
    return apply({ operations: chosen.map(({ operation }) => operation), overrides });
  }
  const notes = (/** @type {typeof rows[0]} */ { result }) =>
    [result.message, ...(result.warnings ?? []).map(({ message }) => message)].map((line) => line && h('p.muted', line));
  return card(
    'Preview',
    {
      lead: `${plural(rows.length, 'operation')}. No tool has been changed yet.`,
      actions: button('Import the ticked operations', confirm, { kind: 'primary' }),
    },
    table(rows, [
      ['Import', ({ wanted }) => wanted],
      ['Tool', ({ result, operation }) => titled(h('span.mono', result.name), operation)],
      ['Would be', ({ result }) => status(result.status)],
      ['Needs approval', ({ approval }) => approval],
      ['Notes', notes],
    ]),
  );
}

export default function importer() {
  const outcome = h('div.stack');
  /** @param {import('../../ui/form.js').Submission} submission */
  async function onSubmit({ values: { openapi: chosen, project, prefix, ...integration } }) {
    const document = { openapi: await read(chosen), prefix };
    const project_id = await ensure(api.post('/v1/projects', {}, { name: project }));
    const target = { project_id, integration_id: await ensure(api.post(integrations, { project_id }, integration)) };
    const existing = await api.get(`${integrations}/{integration_id}`, target);
    // Changing an integration redirects the tools that it has, which a preview must not do.
    for (const field of /** @type {const} */ (['base_url', 'tenant_external_id'])) {
      if (integration[field] && integration[field] !== existing[field]) {
        throw new api.Refusal(`${existing.name} exists with another value. Change it on the Integrations page, or choose another name.`, {
          field,
        });
      }
    }
    /** @param {object} choice */
    async function apply(choice) {
      const report = await api.post(sync, target, { ...document, ...choice });
      if (report.failed) return fill(outcome, preview(report, apply));
      done(`${plural(report.created, 'tool')} created, ${report.updated} updated`);
      return go('#/tools');
    }
    fill(outcome, preview(await api.post(sync, target, { ...document, dry_run: true }), apply)).scrollIntoView({ block: 'nearest' });
  }
  const source = form(
    { values: { project: 'default', ...ofTenant() }, onSubmit, scratch: true, actions: submitButton('Preview') },
    file('openapi', 'Document', '.json,.yaml,.yml', { required: true, hint: 'Swagger 2.0, or OpenAPI 3.0 or 3.1, in JSON or YAML.' }),
    columns(
      text('name', 'Integration', { required: true, hint: 'Groups the tools. A preview creates it, empty, if it is new.' }),
      text('project', 'Project', { required: true }),
      text('prefix', 'Name prefix', { mono: true, hint: 'Follows http_ in every name.' }),
    ),
    columns(text('base_url', 'Base URL', { mono: true, hint: 'Replaces the document’s server.' }), tenant()),
  );
  source.addEventListener('input', () => fill(outcome)); // A preview of other settings would mislead.
  return [
    header('Import OpenAPI', { parent: ['Tools', '#/tools'], lead: 'Each operation becomes a tool. Importing again updates them.' }),
    h('div.card', source),
    outcome,
  ];
}

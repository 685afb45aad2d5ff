import * as api from '../lib/api.js';
import { h, pause } from '../lib/dom.js';
import { bytes, count } from '../lib/format.js';
import { refresh } from '../lib/router.js';
import { can, canChange, ofTenant } from '../lib/session.js';
import { passageSearch } from '../parts/passages.js';
import { button } from '../ui/buttons.js';
import { deleteButton, dialog, formDialog } from '../ui/dialog.js';
import { empty, header, status, tenantOf, time, titled } from '../ui/display.js';
import { done } from '../ui/feedback.js';
import { area, file, select, several, tenant, text } from '../ui/fields.js';
import { listing } from '../ui/table.js';
import { manageLabels } from './labels.js';

const [all, one] = /** @type {const} */ (['/v1/knowledge/documents', '/v1/knowledge/documents/{document_id}']);

/** @typedef {{ folders: [string, string][], tags: [string, string][] }} Labels */

/** @param {Labels} labels */
const labelFields = ({ folders, tags }) => [
  folders.length > 0 && select('folder_id', 'Folder', [['', 'None'], ...folders]),
  tags.length > 0 && several('tag_ids', 'Tags', tags),
];

function saved() {
  done('Document saved');
  refresh();
}

/**
 * @param {Labels} labels
 * @param {string} [document_id]
 */
async function edit(labels, document_id) {
  const document = document_id ? await api.get(one, { document_id }) : undefined;
  formDialog(
    document?.title ?? 'New document',
    {
      submit: 'Save document',
      values: document ?? ofTenant(),
      wide: true,
      readOnly: document && !canChange('knowledge:write', document),
      onSubmit: ({ values, changes }) => (document ? api.patch(one, { document_id }, changes) : api.post(all, {}, values)).then(saved),
    },
    text('title', 'Title', { required: true }),
    (!document || document.content) && area('content', 'Text', { required: true, rows: 12, hint: 'Plain text or Markdown.' }),
    labelFields(labels),
    !document && tenant(),
  );
}

/** @param {Labels} labels */
function upload(labels) {
  /** @param {import('../ui/form.js').Submission} submission */
  function onSubmit({ values }) {
    const body = new FormData();
    for (const [name, value] of Object.entries(values)) for (const each of [value].flat()) body.append(name, each);
    return api.post(all, {}, body).then(saved);
  }
  formDialog(
    'Upload a document',
    { submit: 'Upload', onSubmit, values: ofTenant() },
    file('file', 'File', '.txt,.md,.html,.htm,.pdf,.docx', { required: true, hint: 'Text, Markdown, HTML, PDF or DOCX, up to 4 MiB.' }),
    text('title', 'Title', { placeholder: 'The file’s name' }),
    labelFields(labels),
    tenant(),
  );
}

/** @param {import('../lib/router.js').Visit} visit */
export default async function documents({ signal }) {
  const named = (/** @type {API.Label[]} */ items) => items.map(({ id, name }) => /** @type {[string, string]} */ ([id, name]));
  const [folders, tags] = await Promise.all([api.all('/v1/knowledge/folders').then(named), api.all('/v1/knowledge/tags').then(named)]);
  const [labels, names] = [{ folders, tags }, new Map([...folders, ...tags])];
  const about = (/** @type {API.Document} */ each) =>
    each.error
      ? h('span.failed', each.error.message)
      : [each.folder_id, ...each.tag_ids].flatMap((id) => names.get(id ?? '') ?? []).join(' · ');
  /** @param {API.Document} each */
  const actions = (each) => [
    button(canChange('knowledge:write', each) ? 'Edit' : 'Show', () => edit(labels, each.id), { small: true, about: each.title }),
    canChange('knowledge:write', each) &&
      deleteButton(each.title, 'Agents stop finding it at once.', () => api.remove(one, { document_id: each.id }).then(refresh)),
  ];
  const add = (/** @type {string} */ label) => button(label, () => upload(labels), { kind: 'primary', icon: 'upload' });
  const writes = can('knowledge:write');

  const list = await listing(all, {
    search: 'Search titles',
    filters: [
      ['folder_id', 'Folder', [['', 'Any folder'], ...folders]],
      ['tag_id', 'Tag', [['', 'Any tag'], ...tags]],
    ],
    none: empty(
      'document',
      'No documents yet',
      'Agents answer from the documents that you let them read, and can cite them.',
      writes && add('Upload the first'),
    ),
    columns: [
      ['Title', (each) => titled(each.title, about(each))],
      ['Status', (each) => status(each.status)],
      ['Tenant', tenantOf],
      ['Size', (each) => bytes(each.byte_size), 'number'],
      ['Passages', (each) => count(each.chunk_count), 'number'],
      ['Changed', (each) => time(each.updated_at)],
      ['Actions', actions, 'actions'],
    ],
    async onLoad(items) {
      if (!items.some((each) => each.status === 'processing')) return;
      await pause(1500, signal);
      if (!signal.aborted) list.reload();
    },
  });
  const search = button('Try a search', () => dialog('Try a search', passageSearch(ofTenant()), { wide: true }), { icon: 'search' });
  const more = writes && [button('Folders and tags', manageLabels), button('Write', () => edit(labels), { icon: 'plus' }), add('Upload')];
  return [header('Documents', { lead: 'What agents answer from.', actions: [search, more] }), list.element];
}

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { words } from '../lib/format.js';
import { ofTenant, session } from '../lib/session.js';
import { button } from '../ui/buttons.js';
import { deleteButton, dialog, formDialog } from '../ui/dialog.js';
import { badge, code, copyButton, empty, header, tenantOf, time, titled } from '../ui/display.js';
import { lastDay, list, select, tenant, text } from '../ui/fields.js';
import { when } from '../ui/form.js';
import { listing } from '../ui/table.js';

/** @type {[string, string][]} */
const roles = [
  ['member', 'Member: builds and runs agents'],
  ['viewer', 'Viewer: reads'],
  ['approver', 'Approver: decides on calls'],
  ['admin', 'Admin: also tools, secrets and keys'],
  ['owner', 'Owner: everything'],
];

/** @param {() => unknown} onCreate */
function create(onCreate) {
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    const { key } = await api.post('/v1/keys', {}, values);
    await onCreate();
    // After the form's own dialog has closed, which would take the focus back.
    setTimeout(() =>
      dialog('Copy the key now', [
        h('p.muted', 'It is stored only as a hash, and cannot be shown again.'),
        code(key),
        h('div.row', copyButton(key)),
      ]),
    );
  }
  formDialog(
    'New API key',
    { submit: 'Create key', onSubmit, values: ofTenant() },
    text('name', 'Name', { required: true }),
    select(
      'role',
      'Role',
      roles.filter(([role]) => role !== 'owner' || session.me.role === 'owner'),
    ),
    when('role', (role) => role !== 'owner' && role !== 'admin', tenant('The key sees only this tenant, and what is account-wide.')),
    list('scopes', 'Only these scopes', {
      mono: true,
      placeholder: 'agents:read, agents:query',
      hint: 'Empty gives the role’s usual ones.',
    }),
    lastDay('expires_at', 'Last day'),
  );
}

export default async function keys() {
  const shown = await listing('/v1/keys', {
    none: empty('key', 'No keys', 'Give each program a key of its own.'),
    columns: [
      [
        'Name',
        (key) => titled([key.name, ' ', key.id === session.me.key_id && badge('This key', 'info')], h('span.mono', `…${key.last4}`)),
      ],
      ['Role', (key) => h('span', { title: key.scopes?.join(', ') }, words(key.role))],
      ['Tenant', tenantOf],
      ['Expires', (key) => time(key.expires_at) || h('span.muted', 'Never')],
      ['Created', (key) => time(key.created_at)],
      ['Actions', revoke, 'actions'],
    ],
  });
  /**
   * @param {API.Item<'/v1/keys'>} key
   * @returns {import('../lib/dom.js').Child}
   */
  function revoke({ id, name, role }) {
    if (id === session.me.key_id || (role === 'owner' && session.me.role !== 'owner')) return null;
    return deleteButton(
      name,
      'Whatever uses it is refused from now on.',
      () => api.remove('/v1/keys/{key_id}', { key_id: id }).then(shown.reload),
      'Revoke',
    );
  }
  const actions = button('New key', () => create(shown.reload), { kind: 'primary', icon: 'plus' });
  return [header('API keys', { lead: 'Who may call this account.', actions }), shown.element];
}

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { refresh, take } from '../lib/router.js';
import { ofTenant } from '../lib/session.js';
import { button } from '../ui/buttons.js';
import { deleteButton, formDialog } from '../ui/dialog.js';
import { empty, header, tenantOf, time } from '../ui/display.js';
import { done } from '../ui/feedback.js';
import { list, password, tenant, text } from '../ui/fields.js';
import { listing } from '../ui/table.js';

/**
 * @param {Partial<API.Secret>} secret
 * @param {boolean} [exists]
 */
function store(secret, exists) {
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    // An omitted list would be kept, and the form shows that it was emptied.
    const kept = exists && { allowed_hosts: [], tenant_external_id: secret.tenant_external_id };
    done('Secret stored', await api.put('/v1/tool-secrets', {}, { ...kept, ...values }));
    refresh();
  }
  formDialog(
    exists ? `Rotate ${secret.name}` : 'New secret',
    { submit: 'Store secret', onSubmit, values: secret },
    text('name', 'Name', { required: true, mono: true, readonly: exists, placeholder: 'SHOP_TOKEN' }),
    password('value', 'Value', { required: true, mono: true, hint: 'Nobody can read it back. It holds from the next call.' }),
    list('allowed_hosts', 'Allowed hosts', {
      mono: true,
      placeholder: 'api.shop.example, *.shop.example',
      hint: 'It is sent only to these. Empty allows any.',
    }),
    !exists && tenant(),
  );
}

/** @param {API.Secret} secret */
const actions = (secret) => [
  button('Rotate', () => store(secret, true), { small: true, about: secret.name }),
  deleteButton(secret.name, 'Tools that name it lose their credential.', () =>
    api.remove('/v1/tool-secrets/{name}', { name: secret.name }).then(refresh),
  ),
];

export default async function secrets() {
  const asked = take('new');
  const add = (/** @type {string} */ label) => button(label, () => store(ofTenant()), { kind: 'primary', icon: 'plus' });
  const shown = await listing('/v1/tool-secrets', {
    none: empty(
      'secret',
      'No secrets yet',
      'Tools name a secret, and Bancada adds its value as the call is sent. No model, reply or log sees it.',
      add('Store the first'),
    ),
    columns: [
      ['Name', (secret) => h('strong.mono', secret.name)],
      ['Ends in', (secret) => h('span.mono', secret.last4)],
      [
        'Allowed hosts',
        (secret) => (secret.allowed_hosts?.length ? h('span.mono', secret.allowed_hosts.join(', ')) : h('span.muted', 'Any')),
      ],
      ['Tenant', tenantOf],
      ['Changed', (secret) => time(secret.updated_at)],
      ['Actions', actions, 'actions'],
    ],
  });
  if (asked) store({ ...ofTenant(), name: asked === '1' ? '' : asked });
  return [
    header('Secrets', { lead: 'Credentials for tools, and your own keys for model providers.', actions: add('New secret') }),
    shown.element,
  ];
}

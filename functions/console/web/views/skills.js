import * as api from '../lib/api.js';
import { refresh } from '../lib/router.js';
import { can, canChange, ofTenant } from '../lib/session.js';
import { button } from '../ui/buttons.js';
import { deleteButton, formDialog } from '../ui/dialog.js';
import { badge, empty, header, tenantOf, titled } from '../ui/display.js';
import { done } from '../ui/feedback.js';
import { area, file, tenant, text } from '../ui/fields.js';
import { listing } from '../ui/table.js';

const one = '/v1/skills/{skill_id}';
const writable = (/** @type {API.Skill} */ skill) => !skill.read_only && canChange('agents:write', skill);

/** @param {{ warnings?: API.Warning[] | null }} reply */
function saved(reply) {
  done('Skill saved', reply);
  refresh();
}

/** @param {string} [skill_id] */
async function edit(skill_id) {
  const skill = skill_id ? await api.get(one, { skill_id }) : undefined;
  formDialog(
    skill?.name ?? 'New skill',
    {
      submit: 'Save skill',
      values: skill ?? ofTenant(),
      wide: true,
      readOnly: skill && !writable(skill),
      onSubmit: ({ values, changes }) => (skill ? api.patch(one, { skill_id }, changes) : api.post('/v1/skills', {}, values)).then(saved),
    },
    text('name', 'Name', { required: true, mono: true, placeholder: 'refund-policy' }),
    text('description', 'Description', { hint: 'The model decides by this whether to load it.' }),
    area('body', 'Procedure', { required: true, rows: 12 }),
    !skill && tenant(),
  );
}

const upload = () =>
  formDialog(
    'Upload a SKILL.md',
    {
      submit: 'Upload',
      values: ofTenant(),
      onSubmit: ({ values: { file, ...scope } }) => api.post('/v1/skills', scope, new Blob([file], { type: 'text/markdown' })).then(saved),
    },
    file('file', 'File', '.md', { required: true, hint: 'Its front matter gives the name and the description.' }),
    tenant(),
  );

/** @param {API.Skill} skill */
const actions = (skill) => [
  button(writable(skill) ? 'Edit' : 'Show', () => edit(skill.id), { small: true, about: skill.name }),
  writable(skill) && deleteButton(skill.name, 'Agents that have it lose it.', () => api.remove(one, { skill_id: skill.id }).then(refresh)),
];

export default async function skills() {
  const add = (/** @type {string} */ label) => can('agents:write') && button(label, () => edit(), { kind: 'primary', icon: 'plus' });
  const list = await listing('/v1/skills', {
    search: 'Search skills',
    none: empty(
      'skill',
      'No skills yet',
      'A skill is a procedure that an agent loads only when it needs it, so its instructions stay short.',
      add('Write the first'),
    ),
    columns: [
      ['Name', (skill) => titled(skill.name, skill.description)],
      ['Tenant', (skill) => (skill.scope === 'global' ? badge('From the operator', 'info') : tenantOf(skill))],
      ['Actions', actions, 'actions'],
    ],
  });
  const more = can('agents:write') && button('Upload', upload, { icon: 'upload' });
  return [header('Skills', { lead: 'Procedures that agents share.', actions: [more, add('New skill')] }), list.element];
}

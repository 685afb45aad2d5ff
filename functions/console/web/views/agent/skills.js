import * as api from '../../lib/api.js';
import { h } from '../../lib/dom.js';
import { button, linkButton } from '../../ui/buttons.js';
import { badge, card, empty, region, titled } from '../../ui/display.js';

/** @param {import('./editor.js').Editing} editing */
export async function skills({ agent, target, writable }) {
  const list = region(async () => {
    const [plugged, every] = await Promise.all([api.all('/v1/agents/{agent_id}/skills', target), writable ? api.all('/v1/skills') : []]);
    const others = every.filter(
      ({ id, tenant_external_id: owner }) =>
        !plugged.some((skill) => skill.id === id) && (!owner || !agent.tenant_external_id || owner === agent.tenant_external_id),
    );
    const rows = [...plugged, ...others].map((skill) => {
      const on = plugged.includes(skill);
      const flip = () =>
        (on ? api.remove : api.put)('/v1/agents/{agent_id}/skills/{skill_id}', { ...target, skill_id: skill.id }).then(list.reload);
      const control = writable && button(on ? 'Unplug' : 'Plug in', flip, { small: true, about: skill.name });
      if (control) control.dataset.key = skill.id;
      return h('li', titled(skill.name, skill.description), on && badge('Plugged in', 'good'), control);
    });
    return rows.length
      ? h('ul.rows', rows)
      : empty('skill', 'No skills', 'A skill is a procedure that agents share.', writable && linkButton('Write one', '#/skills'));
  });
  await list.loaded;
  return card('Skills', { lead: 'The model sees their names, and loads one when it needs it.' }, list.element);
}

// The dialog in which folders and tags are made and deleted.

import * as api from '../lib/api.js';
import { h } from '../lib/dom.js';
import { refresh } from '../lib/router.js';
import { canChange, ofTenant } from '../lib/session.js';
import { submitButton } from '../ui/buttons.js';
import { deleteButton, dialog } from '../ui/dialog.js';
import { region, tenantOf, titled } from '../ui/display.js';
import { text } from '../ui/fields.js';
import { form } from '../ui/form.js';

/** @param {'folder' | 'tag'} noun */
function section(noun) {
  const all = /** @type {const} */ (`/v1/knowledge/${noun}s`);
  const list = region(async () => {
    const rows = (await api.all(all, ofTenant())).map((label) => {
      const remove = () => api.remove(`${all}/{id}`, { id: label.id }).then(list.reload);
      return h(
        'li',
        titled(label.name),
        tenantOf(label),
        canChange('knowledge:write', label) && deleteButton(label.name, 'It must have no documents.', remove),
      );
    });
    return h('ul.rows', rows);
  });
  /** @param {import('../ui/form.js').Submission} submission */
  async function onSubmit({ values }) {
    await api.post(all, {}, { ...values, ...ofTenant() });
    await list.reload();
    return {};
  }
  const adder = form(
    { onSubmit, scratch: true, actions: submitButton(`Add ${noun}`, {}) },
    text('name', `New ${noun}`, { required: true }),
  );
  adder.classList.add('inline');
  return [adder, list.element];
}

export const manageLabels = () => dialog('Folders and tags', [section('folder'), section('tag')]).addEventListener('close', refresh);

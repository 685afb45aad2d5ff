// The model picker. It offers the providers that can answer this account, and the efforts that the chosen model takes.

import { fill, h } from '../lib/dom.js';
import { money, words } from '../lib/format.js';
import { notice } from '../ui/feedback.js';
import { field, menu } from '../ui/fields.js';
import { columns } from '../ui/form.js';

/** @typedef {API.Catalog['providers'][number]} Provider */

const usualEfforts = ['low', 'medium', 'high'];

/** @param {API.Catalog} catalog */
export const usable = (catalog) => catalog.providers.filter((provider) => provider.available !== false);

export const noProvider = () =>
  notice(
    'warn',
    'No model provider is available',
    h('p', 'Store your provider’s key as a secret, under a name such as OPENAI_API_KEY, or ask the operator for a platform key.'),
  );

/** @param {Provider} provider */
function group(provider) {
  const options = provider.models.map(({ id, label, input_cost_per_1m: input, output_cost_per_1m: output }) => {
    const price = input == null || output == null ? '' : ` · ${money(input)} in, ${money(output)} out`;
    return h('option', { value: id }, label || id, provider.subscription ? ' · subscription' : price);
  });
  return h('optgroup', { label: provider.label }, options, h('option', { value: `${provider.provider}/` }, 'Another model, by its id…'));
}

/**
 * @param {API.Catalog} catalog
 * @param {{ effort?: string | null }} [current] of an agent that exists, whose model the API never tells
 */
export function modelFields(catalog, current) {
  const providers = usable(catalog);
  const models = h('select', current && h('option', { value: '' }, 'Keep the current model'), providers.map(group));
  const other = h('input.mono', { 'aria-label': 'Model id', placeholder: 'The provider’s id for it' });
  const efforts = h('select');
  const unlisted = () => models.value.endsWith('/');

  function offerEfforts() {
    const model = providers.flatMap((provider) => provider.models).find(({ id }) => id === models.value);
    const valid = models.value ? (model?.thinking_efforts ?? usualEfforts) : current?.effort ? [current.effort] : [];
    const chosen = efforts.value;
    fill(
      efforts,
      new Option('The model’s default', ''),
      valid.map((effort) => new Option(words(effort), effort)),
    );
    efforts.value = valid.includes(chosen) ? chosen : '';
    other.hidden = !unlisted();
    other.required = unlisted();
  }
  models.addEventListener('input', offerEfforts);

  const hint = current ? 'Replies never name an agent’s model. Choose one to see its efforts.' : 'Prices are for a million tokens.';
  const picker = field(
    'model',
    'Model',
    models,
    { hint, required: !current },
    {
      get: () => models.value + (unlisted() ? other.value.trim() : '') || null,
      set() {
        if (current && models.value) current.effort = efforts.value;
        models.selectedIndex = 0;
        offerEfforts();
      },
      describe: () => 'Not shown',
    },
  );
  models.after(other);
  return [providers.length === 0 && noProvider(), columns(picker, menu('reasoning_effort', 'Reasoning effort', efforts))];
}

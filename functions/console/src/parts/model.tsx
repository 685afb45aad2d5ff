// The model picker. It offers the providers that can answer this account, and the efforts that the chosen model takes.

import * as api from '../lib/api';
import { dotted, money, words } from '../lib/format';
import { t } from '../lib/language';
import { useLoad } from '../lib/load';
import { can } from '../lib/session';
import { Button } from '../ui/button';
import { Notice } from '../ui/feedback';
import { type Choice, SelectField } from '../ui/fields';
import { Columns, useFormState } from '../ui/form';
import { PickField, type Source } from '../ui/picker';
import { askForSecret } from './secret';
import { cached, matching } from './sources';

export const loadCatalog = () => cached('catalog', () => api.get('/v1/llm-catalog'));
export const usableProviders = (catalog: API.Catalog) => catalog.providers.filter((provider) => provider.available !== false);

export const NoProvider = () => (
  <Notice
    tone="warn"
    title={t('No model provider is available')}
    actions={can('tools:write') && <Button label={t('Store a key')} small onClick={() => askForSecret('OPENAI_API_KEY', null)} />}
  >
    {t('Store your provider’s key as a secret, under a name such as OPENAI_API_KEY, or ask the operator for a platform key.')}
  </Notice>
);

export const modelSource: Source = {
  id: 'models',
  open: true,
  async search(text) {
    const choices = usableProviders(await loadCatalog()).flatMap(({ label: provider, models, subscription }) =>
      models.map(({ id, label, input_cost_per_1m: input, output_cost_per_1m: output }): Choice => {
        const price = input != null && output != null && t('{input} in, {output} out', { input: money(input), output: money(output) });
        return [id, dotted(label || id, provider, subscription ? t('subscription') : price)];
      }),
    );
    return matching(choices, text);
  },
};

const efforts: Record<string, string> = { low: t('Low'), medium: t('Medium'), high: t('High') };

/** The API never tells the model of an agent that exists. */
export function ModelFields({ exists }: { exists?: boolean }) {
  const form = useFormState();
  const { data: catalog } = useLoad(loadCatalog, []);
  const model = catalog?.providers.flatMap((provider) => provider.models).find(({ id }) => id === form.value('model'));
  const valid = model ? (model.thinking_efforts ?? []) : Object.keys(efforts);
  return (
    <>
      {catalog && usableProviders(catalog).length === 0 && <NoProvider />}
      <Columns>
        <PickField
          name="model"
          label={t('Model')}
          source={modelSource}
          required={!exists}
          placeholder={exists ? t('Keep the current model') : t('Search the catalog…')}
          hint={t('Prices are for a million tokens. Write provider/id for a model that is not listed.')}
        />
        <SelectField
          name="reasoning_effort"
          label={t('Reasoning effort')}
          choices={[['', t('The model’s default')], ...valid.map((effort): Choice => [effort, efforts[effort] ?? words(effort)])]}
        />
      </Columns>
    </>
  );
}

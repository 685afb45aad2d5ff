// The first visit to a deployment that has no key for any model provider.

import * as ui from './browser.js';

ui.scenario('an empty account leads to a provider’s key, an agent and a first answer', async (api) => {
  await ui.signIn(api.key);
  await ui.inspect('newcomer');
  await ui.open('Store a key');
  await ui.type({ Value: 'a-stand-in-key' });
  await ui.inspect('newcomer-key');
  await ui.finish('Store secret');
  await ui.gone('No model provider');
  await ui.open('New agent');
  await ui.type({ Name: 'Support', Instructions: 'You help customers.' });
  await ui.field('Model').click();
  await ui.page.getByRole('option', { name: 'OpenAI' }).first().waitFor();
  await ui.inspect('newcomer-agent');
  await ui.page.getByRole('option', { name: 'OpenAI' }).first().click();
  await ui.finish('Create agent');
  await ui.ask('Hello?');
  await ui.see('Good morning.');
  await ui.inspect('newcomer-answer');
});

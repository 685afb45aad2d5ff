// Finding out what happened, and whether a change is safe.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import * as ui from './browser.js';
import { call, client, eventually, refunds, shop, teach } from './world.js';

ui.scenario('runs are filtered, rated and opened to what the model was given', async (api) => {
  const agent = await api.shopAgent();
  await api.ask(agent, 'Where is order 42?', { user_id: 'u-1', metadata: { ticket: 'T-9' } });
  await api.ask(agent, 'Hello?', { user_id: 'u-2' });
  await ui.signIn(api.key, '/runs');
  await ui.click('More filters');
  const today = new Date().toLocaleDateString('sv', { timeZone: 'America/Sao_Paulo' });
  await ui.type({ To: today });
  for (const [label, value] of Object.entries({
    'Search questions and answers': 'shipped',
    User: 'u-1',
    Tool: 'http_get_order',
    'Metadata: key=value': 'ticket=T-9',
  })) {
    await ui.type({ [label]: value });
    await ui.gone('Hello?');
    await ui.see('Where is order 42?');
    await ui.type({ [label]: '' });
    await ui.see('Hello?');
  }
  await ui.inspect('runs-filters');
  await ui.click('Where is order 42?');
  await ui.click('Rate it bad');
  await ui.open('Step 2: what the model was given');
  await ui.page.locator('dialog pre', { hasText: 'You help customers with their orders.' }).waitFor();
  await ui.page.locator('dialog pre', { hasText: '"arrives":"Monday"' }).waitFor();
  await ui.inspect('run-prompt');
  await ui.visit('/runs?rating=down');
  await ui.page.reload();
  await ui.see('Where is order 42?');
  assert.equal(await ui.page.locator('tbody tr').count(), 1);
});

ui.scenario('a run is erased, and its conversation keeps the other turns', async (api) => {
  const agent = await api.agent();
  const { conversation_id } = await api.ask(agent, 'Hello?');
  const { id } = await api.ask(agent, 'My card number is 4111.', { conversation_id });
  await ui.signIn(api.key, `/runs/${id}`);
  await ui.agree('Erase');
  await ui.page.locator('.page-header', { hasText: 'Completed' }).waitFor();
  await ui.visit(`/conversations/${conversation_id}`);
  await ui.see('Hello?');
  assert.equal(await ui.page.getByText('4111').count(), 0);
  await ui.visit(`/runs/${id}`);
  await ui.see('Not found');
});

ui.scenario('a run becomes a test, which has results by version', async (api) => {
  const agent = await api.shopAgent();
  await ui.signIn(api.key, `/runs/${(await api.ask(agent, 'Where is order 42?')).id}`);
  await ui.open('Make this run a test');
  await ui.click('Create test');
  await ui.type({ 'The last answer has': 'Monday' });
  await ui.inspect('test-edit');
  await ui.finish('Save test');
  await ui.click('Test the live version');
  await ui.row(/Version 1.*1 of 1 passed/).waitFor();

  await ui.open('New test');
  await ui.type({ Name: 'Never promises', 'What the user says 1': 'Hello?', 'No answer has': 'Noted' });
  await ui.finish('Save test');
  await api.patch(`/agents/${agent}/configuration`, { system_prompt: 'Be brief.', save_as_draft: true });
  await ui.page.reload();
  await ui.click('Test the draft');
  await ui.row(/Draft.*1 of 2 passed/).waitFor();
  await ui.page.locator('.results li.bad', { hasText: /Never promises.*Noted/ }).waitFor();
  await ui.inspect('tests');
  assert.equal(await refunds(), 0);
});

ui.scenario('a draft is rolled out, compared with the live version, and published', async (api) => {
  const agent = await api.agent();
  await api.patch(`/agents/${agent}/configuration`, { system_prompt: 'Be brief.', save_as_draft: true });
  await ui.signIn(api.key, `/agents/${agent}?tab=rollout`);
  await ui.inspect('rollout-start');
  const share = 'Share of new conversations (%)';
  await ui.type({ [share]: '0' });
  await ui.click('Begin the rollout');
  await ui.see('Version 2 has 0% of new conversations');
  for (const question of ['Hello?', 'Hello again?']) await api.ask(agent, question);
  await api.ask(agent, 'Is it broken?', {}, 502);
  await ui.type({ [share]: '100' });
  await ui.click('Change the share');
  await ui.see('Version 2 has 100%');
  await api.ask(agent, 'Hello?');
  await ui.page.reload();
  await ui.page.locator('.versus', { hasText: /RunsVersion 13Version 21/ }).waitFor();
  await ui.page.locator('.versus', { hasText: /FailuresVersion 133.3%Version 20%/ }).waitFor();
  await ui.page.locator('.bar [title$="Version 2 · 1"]').first().waitFor();
  await ui.inspect('rollout');
  await ui.agree('Publish for everyone', 'Publish');
  await ui.see('Try a change on a few conversations');
  assert.equal((await api.get(`/agents/${agent}`)).configuration.system_prompt, 'Be brief.');
});

ui.scenario('scheduled events, failed webhooks and the audit trail are listed', async (api) => {
  const at = new Date(Date.now() + 86_400_000).toISOString();
  await teach({ when: 'Remind', calls: [call('schedule_event', { title: 'Check-up', at })], say: 'I will.' });
  const agent = await api.agent({ webhook_url: `${shop}/refuses` });
  const scheduler = (await api.get(`/agents/${agent}/tools`)).data.find(({ type }) => type === 'schedule_event');
  await api.patch(`/agents/${agent}/tools/${scheduler.id}`, { is_active: true });
  await api.ask(agent, 'Remind me tomorrow.', { background: true, user_id: 'u-1' });
  await eventually(async () => (await api.get('/webhook-failures')).data.length);

  await ui.signIn(api.key, '/events');
  await ui.row(/Check-up.*Scheduled/).waitFor();
  await ui.inspect('events');
  const [download] = await Promise.all([ui.page.waitForEvent('download'), ui.click('Download as a calendar')]);
  assert.match(await readFile(await download.path(), 'utf8'), /SUMMARY:Check-up/);
  await ui.agree('Call off Check-up', 'Call off');
  await ui.see('Nothing is scheduled');

  await ui.visit('/webhooks');
  await ui.row(/run.finished.*401/).waitFor();
  await ui.inspect('webhooks');
  await ui.open('Show run.finished');
  await ui.see('"content": "I will."');

  await ui.visit('/audit');
  await ui.pick('Kind', 'Agent');
  await ui.row(/Support Agent Created/).waitFor();
});

ui.scenario('the operator makes an account and changes its limits', async () => {
  await ui.signIn(ui.setup.operator);
  await ui.open('New account');
  await ui.type({ Name: 'Newcomer' });
  await ui.click('Save account');
  const owner = client(await ui.page.locator('dialog pre').innerText());
  await ui.finish('Close');
  await ui.open('Edit Newcomer');
  await ui.field('Monthly budget (US$)').fill('250');
  await ui.inspect('account');
  await ui.finish('Save account');
  await ui.row(/Newcomer.*250/).waitFor();
  await ui.inspect('accounts');
  assert.equal((await owner.get('/me')).account.limits.monthly_budget_usd, 250);
});

ui.scenario('the widget’s snippet follows the form, and its preview answers', async (api) => {
  const agent = await api.agent();
  await ui.signIn(api.key, `/agents/${agent}`);
  await ui.tab('Widget');
  await ui.type({ Title: 'Ask "us"' });
  await ui.page.locator('.snippet', { hasText: new RegExp(`data-agent="${agent}".*data-heading="Ask &quot;us&quot;"`, 's') }).waitFor();
  const widget = ui.page.locator('bancada-chat[heading]');
  await widget.getByRole('textbox').fill('Hello?');
  await ui.page.keyboard.press('Enter');
  await widget.getByText('Noted.').first().waitFor();
  await ui.inspect('widget');
});

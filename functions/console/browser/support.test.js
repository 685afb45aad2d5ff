// A support team's day: the inbox, approvals, and what is done for a tenant or a user.

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import * as ui from './browser.js';
import { credentials, eventually, outside, refunds, shop, whatsapp, writes } from './world.js';

const entries = () => ui.page.locator('.entry strong').allTextContents();

ui.scenario('an attendant sees who waits, reads photos and voice notes, answers on WhatsApp and hands back', async (api) => {
  const channel = await whatsapp(api, await api.agent({ handoff_config: { enabled: true } }));
  const person = { phone: '5511900000001', name: 'First' };
  const answers = async () => (await outside('sent')).filter(({ To }) => To === person.phone).map(({ Text }) => Text);
  await ui.signIn(api.key, '/conversations');
  for (const [i, message] of [{ photo: true }, { voice: true }].entries()) {
    await writes(channel, { ...person, ...message });
    await eventually(async () => (await answers()).length > i);
  }
  await writes(channel, { phone: '5511900000002', name: 'Second', text: 'Hello?' });
  await ui.see('Second');
  await writes(channel, { ...person, text: 'I want a person.' });
  await ui.see('Waiting for a person');
  assert.deepEqual(await entries(), ['First', 'Second']);
  await ui.page.waitForFunction(() => document.title.startsWith('(1) Conversations'));

  await ui.type({ 'Id or phone': '+55 11 90000-0001' });
  await ui.gone('Second');
  await ui.page.locator('.entry').first().click();
  await ui.page.waitForFunction(
    () => document.querySelector('.attachment img')?.naturalWidth > 0 && document.querySelector('audio')?.duration > 0,
  );
  await ui.page.locator('.bubble q').waitFor();
  await ui.ask('Good morning. How can I help?');
  await eventually(async () => (await answers()).at(-1) === 'Good morning. How can I help?');
  await ui.page.locator('.message.attendant', { hasText: 'Sent' }).waitFor();
  await writes(channel, { ...person, text: 'It is sorted, thanks.' });
  await ui.page.locator('.message', { hasText: 'It is sorted' }).waitFor();
  await ui.inspect('inbox-attachments');
  await ui.click('Hand back');
  await ui.see('The agent has this conversation.');
  await writes(channel, { ...person, text: 'One more thing.' });
  await eventually(async () => (await answers()).at(-1) === 'Noted.');
});

ui.scenario(
  'on a phone, in Portuguese, an attendant takes over and approves',
  async (api) => {
    const agent = await api.shopAgent();
    const { conversation_id: id } = await api.ask(agent, 'Oi!', { user_id: 'paciente-1' });
    await api.ask(agent, 'Refund order 42.', { user_id: 'paciente-2' });
    await ui.signIn(api.key, '/conversations');
    await ui.inspect('phone-inbox');
    await ui.page.locator('.entry', { hasText: 'paciente-1' }).click();
    await ui.click('Assumir');
    await ui.type({ Mensagem: 'Bom dia!' });
    await ui.click('Enviar');
    await ui.page.locator('.message.attendant', { hasText: 'Bom dia!' }).waitFor();
    await ui.inspect('phone-conversation');
    assert.equal((await api.get(`/conversations/${id}`)).status, 'human');

    await ui.click('Menu');
    await ui.menu('Aprovações');
    await ui.page.locator('.entry', { hasText: 'http_refund' }).click();
    await ui.control('Aprovar').waitFor();
    await ui.inspect('phone-approval');
    await ui.click('Aprovar');
    await ui.see('The refund is on its way.');
    assert.equal(await refunds(), 1);
  },
  { locale: 'pt-BR', viewport: ui.phone },
);

ui.scenario('an approver works through the queue by keyboard, with the conversation beside each call', async (api) => {
  const agent = await api.shopAgent();
  const { conversation_id } = await api.ask(agent, 'It came in pieces.', { user_id: 'u-1' });
  await api.ask(agent, 'Refund order 42.', { user_id: 'u-1', conversation_id });
  await api.ask(agent, 'Refund order 43.', { user_id: 'u-2' });
  await ui.signIn((await api.post('/keys', { name: 'Supervisor', role: 'approver' })).key, '/approvals');
  assert.deepEqual(await entries(), ['u-1', 'u-2']);
  async function press(target) {
    await target.waitFor();
    for (let tabs = 0; !(await target.evaluate((element) => element === document.activeElement)); tabs++) {
      assert.ok(tabs < 60, 'the keyboard cannot reach it');
      await ui.page.keyboard.press('Tab');
    }
    await ui.page.keyboard.press('Enter');
  }
  await press(ui.page.locator('.entry').first());
  await ui.see('It came in pieces.');
  assert.equal(await ui.page.locator('.call .facts').textContent(), 'order_id42amount19.9');
  await press(ui.control('Approve'));
  await press(ui.control('Next call'));
  await ui.see('Refund order 43.');
  await press(ui.control('Deny'));
  await ui.field('Reason').waitFor();
  await ui.page.keyboard.type('Too late');
  await ui.page.keyboard.press('Enter');
  await ui.see('No call is waiting.');
  await ui.see(/Denied · Supervisor.*Too late/);
  assert.equal(await refunds(), 1);
});

ui.scenario('a tenant gets limits and a connection, is suspended, and is erased', async (api) => {
  const agent = await api.agent();
  await api.integration({ name: 'Agenda', per_tenant: true });
  await ui.signIn(api.key, '/tenants');
  await ui.open('New tenant');
  await ui.type({ Id: 'clínica/7', Name: 'Clinic Seven' });
  await ui.finish('Create tenant');
  const tenant = { tenant_external_id: 'clínica/7' };
  await api.ask(agent, 'Hello?', tenant);
  await ui.type({ 'Monthly budget (US$)': '0,001' });
  await ui.click('Save');
  await ui.page.locator('.tile', { hasText: '30%' }).waitFor();

  await ui.tab('Connections');
  await ui.open('Connect Agenda');
  await ui.type({ 'Base URL': shop });
  await ui.finish('Save connection');
  await ui.row(/Agenda Connected/).waitFor();

  await ui.agree('Suspend');
  await ui.control('Resume').waitFor();
  assert.equal((await api.ask(agent, 'Hello?', tenant, 403)).error_code, 'TENANT_SUSPENDED');
  await ui.click('Resume');
  await ui.control('Suspend').waitFor();

  await ui.open('Erase');
  assert.ok(await ui.control('Erase').isDisabled());
  await ui.type({ 'Type clínica/7 to confirm': 'clínica/7' });
  await ui.finish('Erase');
  await ui.page.locator('.page-header', { hasText: 'Completed' }).waitFor();
  await ui.inspect('erasure');
  assert.deepEqual((await api.get('/runs')).data, []);
});

ui.scenario('a user’s notes are kept, and their data is exported and erased, in their tenant alone', async (api) => {
  const agent = await api.agent({ configuration: { memory: true } });
  const { conversation_id: id } = await api.ask(agent, 'I am allergic to latex.', { user_id: 'u-7', tenant_external_id: 'acme' });
  await api.ask(agent, 'I am somebody else.', { user_id: 'u-7', tenant_external_id: 'globex' });
  await ui.signIn(api.key, `/conversations/${id}`);
  await ui.click('This user’s notes and data');
  await ui.open('Add a note');
  await ui.pick('Agent', 'Support');
  await ui.type({ Text: 'Prefers mornings.' });
  await ui.finish('Save');
  await ui.see('Prefers mornings.');
  await ui.inspect('user');

  const [download] = await Promise.all([ui.page.waitForEvent('download'), ui.click('Export their data')]);
  const exported = await readFile(await download.path(), 'utf8');
  assert.ok(exported.includes('latex') && exported.includes('Prefers mornings.') && !exported.includes('somebody else'));
  await ui.open('Erase');
  await ui.type({ 'Type u-7 to confirm': 'u-7' });
  await ui.finish('Erase');
  await ui.page.locator('.page-header', { hasText: 'Completed' }).waitFor();
  assert.deepEqual(
    (await api.get('/runs')).data.map(({ query }) => query),
    ['I am somebody else.'],
  );
});

ui.scenario('a Telegram bot is set up, after a token that Telegram refuses', async (api) => {
  await api.agent();
  await api.put('/tool-secrets', { name: 'OLD_TOKEN', value: '7000000001:a-revoked-bot-key' });
  await ui.signIn(api.key, '/channels');
  await ui.click('Connect Telegram');
  await ui.pick('Agent', 'Support');
  await ui.pick('Bot token', 'OLD_TOKEN');
  await ui.click('Save channel');
  await ui.see(/Unauthorized/);
  await ui.inspect('telegram-refused');
  await ui.open('New Bot token');
  await ui.type({ Value: credentials.botToken });
  await ui.open('Store secret');
  await ui.click('Replace it');
  await ui.see('Secret stored');
  await ui.click('Save channel');
  await ui.see('Channel saved');
  const update = await outside('update');
  assert.equal((await fetch(update.botURL, update)).status, 200);
  await ui.control('It works. See the conversations.').waitFor();
  await ui.inspect('telegram');
  await ui.click('It works. See the conversations.');
  await ui.page.locator('.entry', { hasText: 'Telegram · Support' }).waitFor();
});

ui.scenario('default limits hold for a tenant that has none of its own', async (api) => {
  await api.ask(await api.agent(), 'Hello?', { tenant_external_id: 'acme' });
  await api.put('/tenants/globex', { limits: { monthly_budget_usd: 7 } });
  await ui.signIn(api.key, '/tenants');
  await ui.open('Default limits');
  await ui.type({ 'Monthly budget (US$)': '25' });
  await ui.inspect('tenant-defaults');
  await ui.finish('Save');
  await ui.row(/acme.*of US\$25/).waitFor();
  await ui.row(/globex.*of US\$7/).waitFor();
  await ui.open('Default limits');
  await ui.type({ 'Monthly budget (US$)': '' });
  await ui.finish('Save');
  await ui.gone('US$25');
});

ui.scenario('a WhatsApp channel is set up step by step', async (api) => {
  await api.agent();
  await ui.signIn(api.key, '/channels?tenant=acme');
  await ui.click('Connect WhatsApp');
  await ui.pick('Agent', 'Support');
  await ui.type({ 'Phone number id': '1055' });
  const secrets = { 'Access token': credentials.accessToken, 'App secret': credentials.appSecret, 'Verify token': 'made-up-text' };
  for (const [label, Value] of Object.entries(secrets)) {
    await ui.open(`New ${label}`);
    await ui.type({ Value });
    await ui.finish('Store secret');
  }
  await ui.inspect('channel-new');
  await ui.click('Save channel');
  const inbound_url = await ui.page.locator('.snippet pre').innerText();
  await ui.inspect('channel');
  await writes({ inbound_url, config: { phone_number_id: '1055' } }, { phone: '5511900000003', name: 'Third', text: 'Hello?' });
  await ui.click('It works. See the conversations.');
  await ui.page.locator('.entry', { hasText: /Third.*WhatsApp · Support · acme/ }).waitFor();
  await ui.visit('/channels');
  await ui.click('WhatsApp · 1055');
  await ui.agree('Delete WhatsApp · 1055', 'Delete');
  await ui.gone('1055');
});

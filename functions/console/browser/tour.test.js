// Every page: empty, full, dark on a phone, and as a viewer. Each is checked for accessibility.

import assert from 'node:assert/strict';
import * as ui from './browser.js';
import { clinics } from './clinics.js';
import { markup, shop } from './world.js';

const readable = ['/', '/agents', '/tools', '/skills', '/documents', '/tenants'];
const lists = [
  ...readable,
  '/conversations',
  '/approvals',
  '/integrations',
  '/channels',
  '/runs',
  '/usage',
  '/events',
  '/webhooks',
  '/secrets',
  '/keys',
  '/audit',
];
const tabsOf = (agent, ...tabs) => tabs.map((tab) => `/agents/${agent}?tab=${tab}`);
const tabs = ['instructions', 'tools', 'skills', 'knowledge', 'versions', 'details'];

async function tour(label, paths) {
  for (const path of paths) {
    await ui.visit(path);
    await ui.inspect(`${label}${path.replace(/[a-z]+_\w{20,}/g, 'one').replace(/\W+/g, '-')}`);
  }
}

ui.scenario('every page of an empty account', async (api) => {
  await ui.page.goto(`${ui.setup.url}/console`);
  await ui.inspect('sign-in');
  await ui.signIn(api.key);
  await tour('empty', lists);
  await tour('empty', tabsOf(await api.agent(), 'tools', 'skills', 'tests', 'rollout'));
});

ui.scenario('every page of a busy account, also in Portuguese, dark on a phone, with a tenant’s key and as a viewer', async (api) => {
  const { agent, integration, conversation, waiting, run } = await clinics(api);
  const tenant = '/tenants/sorriso';
  const details = [`/conversations/${conversation}`, `/approvals?run=${waiting}`, `/runs/${run}`, tenant];
  await ui.signIn(api.key);
  await tour('full', [
    ...lists,
    ...details,
    ...tabsOf(agent, ...tabs),
    '/tools/new',
    `/integrations/${integration}?tab=connections`,
    `/integrations/${integration}?tab=settings`,
    `${tenant}?tab=connections`,
    `${tenant}?tab=users`,
  ]);

  await ui.visit('/usage?by=tenant&show=runs');
  await ui.page.locator('.bar [title$="sorriso · 4"]').waitFor();
  await ui.inspect('full-usage-by-tenant');

  await ui.click('Português');
  await ui.control('English').waitFor();
  await tour('pt', ['/', ...details, '/documents', ...tabsOf(agent, 'tools')]);
  await ui.click('English');
  await ui.control('Português').waitFor();

  await ui.page.emulateMedia({ colorScheme: 'dark' });
  await tour('dark', ['/', details[0]]);
  await ui.page.setViewportSize(ui.phone);
  await tour('phone', ['/', '/conversations', '/runs', '/usage', ...details, ...tabsOf(agent, 'tools')]);

  await ui.signIn((await api.post('/keys', { name: 'Front desk', role: 'member', tenant_external_id: 'sorriso' })).key);
  const offered = await ui.page.locator('.sidebar nav a').evaluateAll((links) => links.map((link) => link.hash.slice(1)));
  for (const path of [...offered, ...details, ...tabsOf(agent, 'instructions', 'tools')]) {
    await ui.visit(path);
    assert.equal(await ui.page.locator('.await > .notice.bad, main > .notice.bad').or(ui.page.getByText('bem-estar')).count(), 0, path);
  }

  await api.post('/skills', { name: 'marked', description: markup, body: markup });
  await ui.signIn((await api.post('/keys', { name: 'Auditor', role: 'viewer' })).key);
  for (const path of [...readable, tenant, ...tabsOf(agent, ...tabs)]) {
    await ui.visit(path);
    const controls = ui.page.locator('main').locator('.button, form :is(input, select, textarea), #injected, .notice.bad');
    const names = await controls.evaluateAll((all) => all.map((each) => each.textContent || each.outerHTML));
    assert.deepEqual(
      names.filter((name) => !['Show', 'Copy', 'Try a search', 'Documents'].includes(name)),
      [],
      path,
    );
  }
});

ui.scenario('menus find the oldest of more than a hundred, and a list’s requests do not grow with it', async (api) => {
  const first = await api.agent({ name: 'The first' });
  await api.ask(first, 'Hello?');
  for (let i = 0; i < 105; i++) await Promise.all([api.agent({ name: `Agent ${i}` }), api.put(`/tenants/clinic-${100 + i}`, {})]);
  const { path } = await api.integration({ name: 'Shop' });
  const tools = Array.from({ length: 120 }, (_, i) => ({ name: `http_tool_${i}`, url: shop }));
  await api.post(`${path}/tools/sync`, { tools });
  await api.patch(`/agents/${first}`, { tools: tools.map(({ name }) => name) });

  await ui.signIn(api.key, '/runs');
  await ui.pick('Agent', 'The first');
  await ui.row(/Hello.*The first/).waitFor();
  await ui.type({ 'Tenant filter': '204' });
  await ui.page.getByRole('option', { name: 'clinic-204' }).waitFor();

  let requests = 0;
  ui.page.on('request', (request) => !/approvals|conversations/.test(request.url()) && requests++); // The menu's counts come by the clock.
  await ui.visit(`/agents/${first}?tab=tools`);
  await ui.see('http_tool_119');
  assert.ok(requests <= 10, `${requests} requests`);
});

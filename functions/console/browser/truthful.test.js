// What a page shows is what is so, and what it does is what was meant.

import assert from 'node:assert/strict';
import * as ui from './browser.js';
import { eventually, shop, teach, token } from './world.js';

const header = { Authorization: `Bearer \${secret:ACME_TOKEN}` };

ui.scenario('a secret is not replaced unasked, goes to the tool’s tenant, and is never chosen for you', async (api) => {
  await api.shopTools();
  await ui.signIn(api.key, '/secrets');
  await ui.open('New secret');
  await ui.type({ Name: 'SHOP_TOKEN', Value: 'another-value' });
  await ui.open('Store secret');
  await ui.see(`ends in ${token.slice(-4)}`);
  await ui.finish('Cancel');
  await ui.finish('Cancel');
  assert.equal((await api.get('/tool-secrets/SHOP_TOKEN')).last4, token.slice(-4));
  await ui.open('Rotate SHOP_TOKEN');
  await ui.type({ Value: 'a-rotated-value-9999' });
  await ui.finish('Store secret');
  await ui.row(/SHOP_TOKEN 9999/).waitFor();

  const tool = await api.post('/tools', { name: 'http_acme', url: `${shop}/orders`, headers: header, tenant_external_id: 'acme' });
  await ui.visit(`/tools/${tool.id}?tenant=globex`);
  await ui.click('Send a real call');
  await ui.open('Store it');
  await ui.type({ Value: token });
  await ui.finish('Store secret');
  assert.equal((await api.get('/tool-secrets/ACME_TOKEN')).tenant_external_id, 'acme');

  await ui.visit('/tools/new');
  await ui.field('Authentication').selectOption('bearer');
  assert.equal(await ui.field('Secret').inputValue(), '');
});

ui.scenario('a tool is tested with the same request before and after it is saved', async (api) => {
  await api.put('/tool-secrets', { name: 'ACME_TOKEN', value: token, tenant_external_id: 'acme' });
  await ui.signIn(api.key, '/tools/new');
  await ui.type({ Name: 'http_orders', URL: `${shop}/orders` });
  await ui.click('Add Headers');
  await ui.type({ 'Headers: Name': 'Authorization', 'Headers: Value': header.Authorization });
  async function sent() {
    await ui.type({ 'As tenant': 'acme' });
    await ui.page.keyboard.press('Tab');
    await ui.click('Send a real call');
    await ui.see('HTTP 401'); // An account-wide tool never has a tenant's secret.
    return (await ui.page.locator('pre', { hasText: 'GET http' }).innerText())
      .split('\n')
      .filter((line) => !/^(X-Bancada-Signature|X-Tool-Call-ID|Idempotency-Key|X-Request-ID|traceparent)/i.test(line));
  }
  const before = await sent();
  assert.ok(before.some((line) => line.endsWith(': acme')));
  await ui.click('Create tool');
  await ui.page.getByRole('heading', { name: 'http_orders' }).waitFor();
  assert.deepEqual(await sent(), before);
});

ui.scenario('importing again keeps the earlier choice and edits, prunes on request, and reports failures', async (api) => {
  const document = (version, ...ids) => {
    const paths = ids.map((id) => [`/${version}/${id}`, { get: { operationId: id, summary: `Reads ${id}` } }]);
    return ui.file('shop.json', JSON.stringify({ openapi: '3.0.0', servers: [{ url: shop }], paths: Object.fromEntries(paths) }));
  };
  const tools = async () => Object.fromEntries((await api.get('/tools')).tools.map((tool) => [tool.name, tool]));
  await ui.signIn(api.key, '/tools/import');
  await ui.field('Document').setInputFiles(document('v1', 'orders', 'stock', 'staff', 'old'));
  await ui.type({ Integration: 'Shop' });
  await ui.click('Preview');
  await ui.field('Import http_staff').uncheck();
  await ui.field('Require approval for http_orders').check();
  await ui.click('Import the ticked operations');
  await ui.see('3 created');
  const first = await tools();
  await api.patch(`/tools/${first.http_orders.id}`, { description: 'In our own words.' });
  await api.patch(`/tools/${first.http_stock.id}`, { is_active: false, timeout_ms: 5000 });

  await ui.click('Open the integration');
  await ui.click('Import again');
  await ui.field('Document').setInputFiles(document('v2', 'orders', 'stock', 'staff', 'prices'));
  await ui.click('Preview');
  await ui.see('2 of 4 operations are ticked');
  await ui.row(/http_orders.*Replace: Description/).waitFor();
  await ui.inspect('import');
  await ui.field('Delete the integration’s other tools').check();
  await ui.open('Import the ticked operations');
  assert.equal(await ui.page.locator('dialog pre').innerText(), 'http_old');
  await ui.finish('Import and delete');
  await ui.see('0 created, 2 updated, 0 unchanged, 1 deleted.');
  const { http_orders: orders, http_stock: stock, ...others } = await tools();
  assert.deepEqual([orders.description, orders.requires_approval, orders.url], ['In our own words.', true, `${shop}/v2/orders`]);
  assert.deepEqual([stock.is_active, stock.timeout_ms, others], [false, 5000, {}]);

  await ui.field('Document').setInputFiles(document('v2', 'orders', 'stock', 'staff', 'prices'));
  await ui.click('Preview');
  await ui.click('Tick all');
  await api.post('/tools', { name: 'http_prices', url: shop });
  await ui.click('Import the ticked operations');
  await ui.see('1 operation failed');
  await ui.row(/http_prices.*Failed/).waitFor();
});

ui.scenario('the chosen tenant is used by the knowledge preview, and refused for an admin’s key', async (api) => {
  const { id } = await api.post('/knowledge/documents', { title: 'Hours', content: 'Acme opens at seven.', tenant_external_id: 'acme' });
  await eventually(async () => (await api.get(`/knowledge/documents/${id}`)).status === 'ready');
  const knowledge = `/agents/${await api.agent({ knowledge_access: { access_mode: 'exclusive' } })}?tab=knowledge`;
  await ui.signIn(api.key, knowledge);
  await ui.type({ 'Ask a question': 'opens' });
  await ui.see('No passage matches that.');
  await ui.visit(`${knowledge}&tenant=acme`);
  await ui.see('Acme opens at seven.');

  await ui.visit('/keys?tenant=acme');
  await ui.open('New key');
  await ui.type({ Name: 'Back office' });
  await ui.field('Role').selectOption('admin');
  await ui.click('Create key');
  await ui.see('An owner’s or an admin’s key sees the whole account.');
  assert.equal((await api.get('/keys')).data.length, 1);
});

ui.scenario('JSON, a model without tools, eleven agents, an archived one and a tiny cost are shown as they are', async (api) => {
  await teach({ when: 'JSON', say: '{"note": "a *starred* word", "id": 12345678901234567890}' });
  const plain = await api.shopAgent({ configuration: { model: 'no-tools' } });
  const retired = await api.agent({ name: 'Retired' });
  const run = await api.ask(retired, 'Answer in JSON.');
  await api.remove(`/agents/${retired}`);
  for (let i = 0; i < 10; i++) await api.agent({ name: `Agent ${i}` });

  await ui.signIn(api.key);
  await ui.page.getByRole('link', { name: 'Agents 11' }).waitFor();
  await ui.row(/Retired.*\$0\.0003/).waitFor();
  await ui.visit(`/runs/${run.id}`);
  assert.match(await ui.page.locator('.prose pre').innerText(), /a \*starred\* word[\s\S]*12345678901234567890/);
  await ui.visit(`/agents/${plain}?tab=tools`);
  await ui.see('This agent’s model cannot call tools');
  assert.equal(await ui.page.getByText('Not offered').count(), 2);
});

ui.scenario('the last fallback can go, archiving counts waiting calls, words differ, and refusals use the form’s words', async (api) => {
  const prompt = 'Answer politely and check the order first. '.repeat(40);
  const agent = await api.agent({
    tools: await api.shopTools(),
    configuration: { system_prompt: `${prompt}Be quick. ${prompt}`, fallback_models: ['stand-in-responses'] },
  });
  await api.ask(agent, 'Refund order 42.');
  await ui.signIn(api.key, `/agents/${agent}`);
  await ui.unfold('Sampling and limits');
  await ui.type({ 'Most steps in a run': '100000' });
  await ui.click('Save as draft');
  assert.match(await ui.page.locator('.field:has([aria-invalid]) .error').innerText(), /^It can be at most [\d,]+\.$/);
  await ui.click('Undo');

  await ui.type({ Instructions: `${prompt}Be careful. ${prompt}` });
  await ui.field('When the model fails').selectOption('none');
  await ui.agree('Publish');
  await ui.see('Published');
  assert.deepEqual((await api.get('/export')).agents[0].configuration.fallback_models ?? [], []);
  await ui.tab('Versions');
  await ui.page.locator('del').first().waitFor();
  assert.deepEqual(
    [await ui.page.locator('del').allTextContents(), await ui.page.locator('ins').first().textContent()],
    [['quick'], 'careful'],
  );

  await ui.open('Archive');
  await ui.see('1 call is waiting for approval');
  await ui.finish('Archive');
  await ui.see('This agent is archived');
  await ui.page.locator('.page-header').getByRole('button', { name: 'Restore' }).click();
  await ui.see('Agent restored');
});

// Building an agent by clicking: its tools, skills, documents and versions.

import assert from 'node:assert/strict';
import * as ui from './browser.js';
import { call, eventually, markup, newAccount, outside, refunds, shop, teach, token } from './world.js';

const schema = (property) => JSON.stringify({ type: 'object', required: ['order_id'], properties: { order_id: property } });

async function attach(name) {
  await ui.open('Attach tools');
  await ui.click(`Attach ${name}`);
  await ui.see(`${name} attached`);
  await ui.page.keyboard.press('Escape');
}

ui.scenario('the checklist leads a newcomer to an answer, and then to a call', async (api) => {
  // The answer waits until the browser has shown the call, so only a page that streams gets one.
  await teach({ when: 'Find order', calls: [call('http_get_order', { order_id: '42' })], say: 'It has **shipped**.', gated: true });
  await ui.signIn(api.key);
  await ui.open('New agent');
  await ui.type({ Name: 'Support', Instructions: 'You help customers with their orders.' });
  await ui.pick('Model', 'stand-in-chat');
  await ui.field('Reasoning effort').selectOption('low');
  await ui.inspect('agent-new');
  await ui.finish('Create agent');
  await ui.ask('Hello?');
  await ui.see('Noted.');

  await ui.menu('Overview');
  await ui.click('New tool');
  await ui.type({ Name: 'http_get_order', URL: `${shop}/orders/{{order_id}}`, 'Arguments schema': schema({ description: 'no type' }) });
  await ui.click('Add Headers');
  await ui.type({ 'Headers: Name': 'Authorization', 'Headers: Value': `Bearer \${secret:SHOP_TOKEN}` });
  await ui.click('Create tool');
  await ui.page.locator('.error mark', { hasText: '"order_id"' }).waitFor();
  await ui.inspect('tool-schema-error');
  await ui.type({ 'Arguments schema': schema({ type: 'string' }) });
  await ui.click('Create tool');
  await ui.page.getByRole('heading', { name: 'http_get_order' }).waitFor();

  await ui.type({ Arguments: '{"order_id": "42"}' });
  await ui.click('Send a real call');
  await ui.see('HTTP 401');
  await ui.see('The secret SHOP_TOKEN was sent as an empty string');
  await ui.inspect('tool-401');
  await ui.open('Store it');
  await ui.type({ Value: token });
  await ui.finish('Store secret');
  await ui.click('Send a real call');
  await ui.see('HTTP 200');

  await ui.menu('Overview');
  await ui.click('Attach the tool');
  await attach('http_get_order');
  await ui.see('Offered');
  await ui.ask('Find order 42.');
  await ui.page.locator('.call .badge', { hasText: 'Complete' }).waitFor();
  await outside('gate');
  await ui.page.locator('.prose strong', { hasText: 'shipped' }).waitFor();

  await ui.menu('Tools');
  await ui.click('New tool');
  await ui.field('Method').selectOption('POST');
  await ui.field('Authentication').selectOption('bearer');
  await ui.pick('Secret', 'SHOP_TOKEN');
  await ui.type({ Name: 'http_refund', URL: `${shop}/refunds`, 'Arguments schema': schema({ type: 'string' }) });
  await ui.unfold('Approval and limits');
  await ui.field('Each call waits for approval').check();
  await ui.click('Create tool');
  await ui.see('Tool created');
  await ui.menu('Agents');
  await ui.click('Support');
  await ui.tab('Tools');
  await attach('http_refund');

  await ui.ask('Refund order 42.');
  await ui.see('Needs approval');
  await ui.inspect('playground');
  await ui.click('Approve');
  await ui.see('The refund is on its way.');
  await ui.ask('Refund it again.');
  await ui.open('Deny');
  await ui.type({ Reason: 'Once is enough' });
  await ui.finish('Deny the call');
  await ui.page.locator('.call .badge', { hasText: 'Denied' }).waitFor();
  assert.equal(await refunds(), 1);
});

ui.scenario('a draft is published, cited from, stopped and restored', async (api) => {
  await teach({ when: 'Draw', calls: [call('generate_image', { prompt: 'A workbench' })], say: 'Here it is.' });
  await api.post('/knowledge/documents', { title: 'Shipping', content: 'An order ships in two days, and arrives within a week.' });
  const tools = [...(await api.shopTools()), 'generate_image'];
  const agent = await api.agent({ tools, knowledge_access: { access_mode: 'exclusive' }, configuration: { show_citations: true } });
  await ui.signIn(api.key, `/agents/${agent}`);
  await ui.type({ Instructions: 'You help customers with their orders.\nLook an order up before you answer.' });
  await ui.click('Save as draft');
  await ui.see('This is a draft');
  await ui.agree('Publish');
  await ui.see('Published');
  await ui.ask('Where is order 42?');
  await ui.see('1 citation');
  await ui.ask('Refund order 42.');
  await ui.see('Needs approval');
  await ui.click('Stop');
  await ui.see('The run was cancelled');
  await ui.ask('Draw a workbench.');
  await ui.page.waitForFunction(() => document.querySelector('.attachment img')?.naturalWidth > 0);
  await ui.tab('Versions');
  await ui.page.locator('ins', { hasText: 'Look an order up' }).waitFor();
  await ui.agree('Restore Version 1', 'Publish');
  await ui.see('Version 3');
  await ui.inspect('versions');
});

ui.scenario('an agent gets tools of its own, and a skill', async (api) => {
  await api.post('/tools', { name: 'http_stock', url: `${shop}/stock`, is_active: false });
  await api.post('/skills', { name: 'refund-policy', description: 'When and how to refund.', body: 'Refund within 30 days.' });
  await ui.signIn(api.key, `/agents/${await api.agent({ tools: ['http_stock'] })}?tab=tools`);
  await ui.see('The tool is inactive.');
  await ui.open('Add a tool');
  await ui.inspect('own-tool-kinds');
  await ui.click('Add REST call');
  await ui.field('Authentication').selectOption('bearer');
  await ui.type({ Name: 'Track a parcel', URL: `${shop}/parcels`, Credential: token });
  await ui.inspect('own-tool');
  await ui.finish('Save tool');
  await ui.open('Edit Track a parcel');
  await ui.field('Method').selectOption('GET'); // The config goes back with the credential's mask.
  await ui.finish('Save tool');
  await ui.open('Test Track a parcel');
  await ui.click('Send a real call');
  await ui.see('HTTP 200');
  await ui.finish('Close');
  for (const [kind, label] of [
    ['SQL query', 'Statement'],
    ['MCP server', 'Server URL'],
    ['Web search', 'Results'],
    ['Context action', 'When to act'],
  ]) {
    await ui.open('Add a tool');
    await ui.click(`Add ${kind}`);
    await ui.field(label).waitFor();
    await ui.finish('Cancel');
  }
  await ui.tab('Skills');
  await ui.click('Plug in refund-policy');
  await ui.see('Plugged in');
});

ui.scenario('skills, documents and keys are made from files and forms', async (api) => {
  await ui.signIn(api.key, '/skills');
  await ui.open('Upload');
  await ui.field('File').setInputFiles(ui.file('SKILL.md', '---\r\nname: tone\r\ndescription: How we speak.\r\n---\r\nBe brief.'));
  await ui.finish('Upload');
  await ui.open('Edit tone');
  await ui.type({ Description: 'How we write.' });
  await ui.finish('Save skill');
  await ui.row(/How we write/).waitFor();

  await ui.visit('/documents');
  await ui.open('Folders and tags');
  await ui.type({ 'New folder': 'Policies' });
  await ui.click('Add folder');
  await ui.see('Policies');
  await ui.finish('Close');
  await ui.open('Upload');
  await ui.field('File').setInputFiles(ui.file('returns.html', '<p>Returns are free.</p>'));
  await ui.pick('Folder', 'Policies');
  await ui.inspect('document-upload');
  await ui.finish('Upload');
  await ui.row(/returns.html Policies Ready/).waitFor();
  await ui.agree('Delete returns.html', 'Delete');
  await ui.see('No documents yet');

  await ui.visit('/keys');
  await ui.open('New key');
  await ui.type({ Name: 'Storefront', Tenant: 'acme' });
  await ui.click('Create key');
  await ui.see(/^bk_/);
  await ui.finish('Close');
  await ui.row(/Storefront.*Member.*acme/).waitFor();
  await ui.agree('Revoke Storefront', 'Revoke');
  await ui.gone('Storefront');
});

ui.scenario('a page is read from its address, read again, and found by meaning', async () => {
  const api = await newAccount({ embedding_model: 'stand-in-embedder' });
  await ui.signIn(api.key, '/documents');
  await ui.open('From an address');
  await ui.type({ Address: `${ui.setup.outside}/page`, Title: 'Prices' });
  await ui.inspect('document-url');
  await ui.finish('Save document');
  await ui.row(/Prices Ready/).waitFor();
  await ui.click('Read again Prices');
  await eventually(async () => (await api.get('/knowledge/search?mode=meaning&q=cleaning')).data[0]?.text.includes('190'));

  await ui.open('Try a search');
  await ui.field('How to search').selectOption('meaning');
  const asked = ui.page.waitForRequest(/mode=meaning/);
  await ui.type({ 'Ask a question': 'A cleaning costs how many reais?' });
  await asked;
  await ui.see('A cleaning costs 190 reais.');
  await ui.inspect('search');
});

ui.scenario('a tool sends XML, and the model reads only what is selected of its reply', async (api) => {
  await api.shopTools();
  await ui.signIn(api.key, '/tools/new');
  await ui.field('Method').selectOption('POST');
  await ui.field('Authentication').selectOption('bearer');
  await ui.pick('Secret', 'SHOP_TOKEN');
  await ui.unfold('Body');
  await ui.field('Sent as').selectOption('xml');
  await ui.unfold('Approval and limits');
  await ui.type({
    Name: 'http_find',
    URL: `${shop}/orders`,
    'Arguments schema': schema({ type: 'string' }),
    'Body template': '<find><order>{{order_id}}</find>',
    'What the model reads of a reply': '$.status',
  });
  await ui.click('Create tool');
  await ui.field('Body template').and(ui.page.locator('[aria-invalid]')).waitFor();
  await ui.type({ 'Body template': '<find><order>{{order_id}}</order></find>' });
  await ui.click('Create tool');
  await ui.page.getByRole('heading', { name: 'http_find' }).waitFor();
  await ui.type({ Arguments: '{"order_id": "4 & 2"}' });
  await ui.click('Send a real call');
  await ui.see('<find><order>4 &amp; 2</order></find>');
  assert.deepEqual(JSON.parse(await ui.page.locator('h3:has-text("Reply") + pre').innerText()), { status: 'shipped' });
  await ui.inspect('tool-xml');
});

ui.scenario('markup stays text, and the tenant filter narrows a list', async (api) => {
  await teach({ when: 'markup', calls: [call('http_markup')], say: `${markup} [a link](javascript:alert(1))` });
  const tenant = { tenant_external_id: 'globex' };
  await api.shopTools();
  await api.post('/tools', { name: 'http_markup', description: markup, url: `${shop}/echo`, query: { text: markup }, ...tenant });
  await api.post('/knowledge/documents', { title: markup, content: `markup ${markup}`, ...tenant });
  const agent = await api.agent({
    name: markup,
    tools: ['http_markup'],
    knowledge_access: { access_mode: 'exclusive' },
    configuration: { show_citations: true },
    ...tenant,
  });
  await ui.signIn(api.key, `/agents/${agent}`);
  await ui.ask('Show markup.');
  for (const holder of ['.prose', 'h1', '.call pre', '.citation p'])
    await ui.page.locator(holder, { hasText: markup }).first().waitFor({ state: 'attached' });
  assert.equal(await ui.page.locator('#injected, [href^="javascript"]').count(), 0);

  await ui.visit('/tools');
  await ui.type({ 'Tenant filter': 'globex' });
  await ui.page.keyboard.press('Enter');
  await ui.gone('http_refund');
  await ui.see('http_markup');
  await ui.click('Clear Tenant filter');
  await ui.see('http_refund');
  await ui.settled();
});

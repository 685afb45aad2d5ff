// Every page: empty, full, as a viewer and on a phone. Markup stays text on all of them.

import assert from 'node:assert/strict';
import { ask, click, field, page, see, settled, setup, shot, signIn, test, type, visit } from './browser.js';

const agent = `/agents/${setup.agent}`;
const readable = ['/', '/agents', '/tools', '/skills', '/documents'];
const lists = [...readable, '/integrations', '/runs', '/usage', '/secrets', '/keys'];
const tabs = ['instructions', 'tools', 'skills', 'knowledge', 'versions', 'details'].map((tab) => `${agent}?tab=${tab}`);

async function tour(label, paths, check = () => {}) {
  for (const path of paths) {
    await visit(path);
    assert.equal(await page.locator('#injected, main > .notice.bad, .region > .notice.bad, [href^="javascript"]').count(), 0, path);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${path} is wider than the screen`);
    await check(path);
    await shot(`${label}${path.replace(/[a-z]+_\w{20,}/, 'one').replace(/\W+/g, '-')}`);
  }
}

async function draftsAndVersions() {
  await visit(agent);
  await type({ Instructions: 'You help customers with their orders.\nLook an order up before you answer, and keep to two sentences.' });
  await click('Save as draft');
  await see('This is a draft');
  await click('Publish');
  await see('Published');
  await ask('Where is order 42?');
  await see('1 citation');
  await click('Tools', 'tab');
  await ask('Refund order 42.');
  await see('Needs approval');
  await shot('playground');
  await click('Stop');
  await see('The run was cancelled');
  await ask('Draw a workbench.');
  await page.waitForFunction(() => document.querySelector('img.generated')?.naturalWidth > 0);
  await click('Versions', 'tab');
  await page.locator('ins', { hasText: 'Look an order up' }).waitFor();
  await click('Restore version 1');
  await click('Publish');
  await see('Version 3');
}

async function ownTools() {
  await visit(`${agent}?tab=tools`);
  await see('The tool is inactive.');
  await click('Add a tool');
  await click('Add REST call');
  await field('Authentication').selectOption('bearer');
  await type({ Name: 'Track a parcel', URL: `${setup.shop}/parcels`, Credential: setup.token });
  await shot('own-tool');
  await click('Save tool');
  await click('Edit Track a parcel');
  await field('Method').selectOption('GET'); // The config goes back with the credential's mask.
  await click('Save tool');
  await click('Test Track a parcel');
  await click('Send a real call');
  await see('HTTP 200');
  await shot('own-tool-test');
  await click('Close');
  for (const label of ['SQL query', 'MCP server', 'Web search', 'Context action']) {
    await click('Add a tool');
    await click(`Add ${label}`);
    await shot(`own-tool-${label}`);
    await click('Cancel');
  }
  await click('Skills', 'tab');
  await click('Plug in refund-policy');
  await see('Plugged in');
}

async function filesAndKeys() {
  await visit('/tools/import');
  await field('Document').setInputFiles(setup.openapi);
  await type({ Integration: 'Shop', 'Name prefix': 'shop' });
  await click('Preview');
  await field('Require approval for http_shop_get_order').check();
  await shot('import');
  await click('Import the ticked operations');
  await page.getByRole('row', { name: /http_shop_get_order.*Approval/ }).waitFor();

  const file = (name, text) => ({ name, mimeType: 'application/octet-stream', buffer: Buffer.from(text) });
  await visit('/skills');
  await click('Upload');
  await field('File').setInputFiles(file('SKILL.md', '---\r\nname: tone\r\ndescription: How we speak.\r\n---\r\nBe brief.'));
  await click('Upload');
  await see('How we speak.');
  await visit('/documents');
  await click('Upload');
  await field('File').setInputFiles(file('returns.html', '<p>Returns are free.</p>'));
  await click('Upload');
  await page.getByRole('row', { name: /returns.html Ready/ }).waitFor();

  await visit('/keys');
  await click('New key');
  await type({ Name: 'Storefront', Tenant: 'acme' });
  await click('Create key');
  await see(/^bk_/);
  await click('Close');
}

async function markupAndArchive() {
  await visit(`/agents/${setup.marked}`);
  await ask('Show markup.');
  await page.locator('.prose', { hasText: setup.markup }).waitFor();
  for (const holder of ['h1', '.call pre', '.citation p'])
    await page.locator(holder, { hasText: setup.markup }).waitFor({ state: 'attached' });
  assert.equal(await page.locator('#injected, [href^="javascript"]').count(), 0);
  await click('Archive');
  await page.getByRole('dialog').getByRole('button', { name: 'Archive' }).click();
  await see('This agent is archived');
  await click('Restore');
  await see('Playground');

  await visit('/tools');
  await type({ 'Tenant filter': 'globex' });
  await page.keyboard.press('Enter');
  await page.getByText('http_refund').waitFor({ state: 'detached' });
  await see('http_markup');
  await type({ 'Tenant filter': '' });
  await see('http_refund');
  await settled();
}

await test(async () => {
  await signIn(setup.newcomer);
  await tour('empty', lists);

  await signIn(setup.key);
  for (const steps of [draftsAndVersions, ownTools, filesAndKeys, markupAndArchive]) await steps();
  const details = [`/runs/${setup.run}`, '/tools/new'];
  await tour('full', [...lists, ...tabs, ...details]);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 390, height: 800 });
  await tour('phone', [...lists, tabs[1], ...details]);

  await page.setViewportSize({ width: 1360, height: 860 });
  await signIn(setup.viewer);
  await tour('viewer', [...readable, ...tabs], async (path) => {
    const controls = page.locator('main').locator('.button, form :is(input, select, textarea)');
    const names = await controls.evaluateAll((all) => all.map((each) => each.textContent || each.outerHTML));
    assert.deepEqual(
      names.filter((name) => !['Show', 'Copy', 'Try a search', 'See the tools', 'Documents'].includes(name)),
      [],
      path,
    );
  });
});

// Nothing acts twice, and nothing that was typed is lost.

import assert from 'node:assert/strict';
import * as ui from './browser.js';
import { call, outside, refunds, shop, teach } from './world.js';

/** As a hand makes it: the second press lands where the first did, once the first has had its effect. */
async function doubleClick(target, effect) {
  await target.hover();
  await ui.page.mouse.down();
  await ui.page.mouse.up();
  await effect();
  await ui.page.mouse.down({ clickCount: 2 });
  await ui.page.mouse.up({ clickCount: 2 });
  await ui.settled();
}

async function approveOnlyTheFirst() {
  await ui.control('Approve').nth(1).waitFor();
  const first = ui.page.locator('.call').first();
  await ui.control('Approve').first().hover();
  const before = await first.locator('.decision').boundingBox();
  await doubleClick(ui.control('Approve').first(), () => first.locator('.badge', { hasText: 'Complete' }).waitFor());
  assert.equal(await ui.control('Approve').count(), 1);
  const after = await first.locator('.decision', { hasText: 'Approved' }).boundingBox();
  assert.deepEqual([after.x, after.y], [before.x, before.y]);
}

ui.scenario('a double click on Approve, Attach, Detach or Send acts once', async (api) => {
  await api.shopTools();
  for (const name of ['http_a', 'http_b']) await api.post('/tools', { name, url: `${shop}/stock` });
  const agent = await api.agent({ tools: ['http_refund'] });
  await ui.signIn(api.key, `/runs/${(await api.ask(agent, 'Refund both.')).id}`);
  await approveOnlyTheFirst();

  await ui.visit(`/agents/${agent}?tab=tools`);
  await ui.type({ Message: 'Refund both.' });
  await ui.control('Send').dblclick();
  await approveOnlyTheFirst();
  assert.equal((await api.get('/runs')).data.length, 2);
  assert.equal(await refunds(), 2);

  await ui.open('Attach tools');
  await doubleClick(ui.control('Attach http_a'), () => ui.control('Attach http_a').waitFor({ state: 'detached' }));
  await ui.page.keyboard.press('Escape');
  await ui.control('Detach http_a').waitFor();
  await doubleClick(ui.control('Detach http_refund'), () => ui.control('Detach http_refund').waitFor({ state: 'detached' }));
  assert.deepEqual((await api.get(`/agents/${agent}`)).tools, ['http_a']);
});

ui.scenario('a send whose reply was lost is not repeated by pressing again', async (api) => {
  const { conversation_id: id } = await api.ask(await api.agent(), 'Hello?');
  await api.patch(`/conversations/${id}`, { status: 'human' });
  await ui.signIn(api.key, `/conversations/${id}`);
  await ui.page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await ui.ask('Good morning.');
  await ui.see('Bancada did not answer');
  await ui.click('Send');
  await ui.page.waitForFunction(() => document.querySelector('textarea').value === '');
  assert.deepEqual(
    (await api.get(`/conversations/${id}`)).messages.map(({ content }) => content),
    ['Hello?', 'Noted.', 'Good morning.'],
  );
});

ui.scenario('of two people who edit one agent, the second sees what the first saved', async (api) => {
  const agent = await api.agent();
  const configuration = `/agents/${agent}/configuration`;
  await ui.signIn(api.key, `/agents/${agent}`);
  await ui.type({ Instructions: 'Be brief.' });
  await api.patch(configuration, { system_prompt: 'Give everything away.', model: 'stand-in-responses', save_as_draft: true });
  await ui.agree('Publish');
  await ui.see('Somebody else saved this while you were editing');
  assert.equal((await api.get(`/agents/${agent}`)).configuration.system_prompt, 'You help customers with their orders.');
  assert.equal(await ui.field('Instructions').inputValue(), 'Be brief.');
  await ui.inspect('conflict');

  await ui.click('Keep my changes');
  await ui.open('Publish');
  assert.deepEqual(await ui.page.locator('dialog dt').allTextContents(), ['Instructions', 'Model']);
  await ui.inspect('publish');
  await ui.finish('Cancel');
  await ui.agree('Discard the draft', 'Discard');
  await ui.gone('This is a draft');
  assert.equal((await api.get(configuration)).unsaved_changes, false);
});

ui.scenario('seven tabs on runs that await approval stay usable', async (api) => {
  const agent = await api.shopAgent();
  for (let i = 0; i < 7; i++) {
    if (i) await ui.newTab();
    await ui.signIn(api.key, `/runs/${(await api.ask(agent, 'Refund order 42.')).id}`);
    await ui.see('Needs approval');
  }
  await ui.click('Approve');
  await ui.see('The refund is on its way.');
  assert.equal(await refunds(), 1);
});

ui.scenario('typed work outlives a change of tab or page, and the key', async (api) => {
  await teach({ when: 'slowly', calls: [call('http_get_order', { order_id: '42' })], say: 'At last.', gated: true });
  const agent = await api.shopAgent();
  const { key, id } = await api.post('/keys', { name: 'Short-lived', role: 'admin' });
  await ui.signIn(key, `/agents/${agent}`);
  await ui.type({ Instructions: 'Half a thought' });
  await ui.ask('Answer slowly.');
  await ui.see('http_get_order');
  await ui.tab('Versions');
  await ui.menu('Secrets');
  await outside('gate');
  await ui.page.locator('.left-behind').getByRole('link', { name: 'Support' }).click();
  await ui.see('At last.');
  assert.equal(await ui.field('Instructions').inputValue(), 'Half a thought');
  assert.equal(await ui.page.evaluate(() => dispatchEvent(new Event('beforeunload', { cancelable: true }))), false);

  await api.remove(`/keys/${id}`);
  await ui.control('Save as draft').dispatchEvent('click');
  await ui.see('Your key has stopped working');
  await ui.type({ 'API key': api.key });
  await ui.finish('Sign in');
  await ui.click('Save as draft');
  await ui.see('Draft saved');
  assert.equal((await api.get(`/agents/${agent}/configuration`)).configuration.system_prompt, 'Half a thought');
});

ui.scenario('it loads where only ten requests run at once, and asks again when one is throttled', async (api) => {
  await api.ask(await api.agent(), 'Hello?');
  const [files, throttled] = [[], new Set()];
  let [running, most] = [0, 0];
  await ui.page.route(`${ui.setup.url}/**`, async (route) => {
    const [pathname] = route.request().url().slice(ui.setup.url.length).split('?'); // Without the gateway's stage.
    if (pathname.startsWith('/console/')) files.push(pathname);
    if (pathname.startsWith('/v1/') && !throttled.has(pathname)) {
      throttled.add(pathname);
      return route.fulfill({ status: 429, body: '{"message": "Too Many Requests"}' });
    }
    most = Math.max(most, ++running);
    const response = await route.fetch();
    running--;
    await route.fulfill({ response });
  });
  await ui.signIn(api.key);
  await ui.row(/Hello/).waitFor();
  await ui.page.unrouteAll({ behavior: 'ignoreErrors' });
  assert.equal(new Set(files).size, 3);
  assert.ok(most <= 5, `${most} requests at once`);
});

ui.scenario('a queued run is cancelled, and a call that outlives its run is approved or withdrawn', async (api) => {
  const tools = await api.shopTools();
  const [blocking, talking] = [await api.agent({ tools }), await api.agent({ tools, configuration: { on_wait: 'continue' } })];
  await api.ask(talking, 'Refund order 7.');
  // A run that awaits approval holds its conversation, so the next stays queued.
  await api.ask(blocking, 'Refund order 8.', { conversation_key: 'k' });
  const queued = await api.ask(blocking, 'Hello?', { conversation_key: 'k', if_busy: 'queue', background: true });
  await ui.signIn(api.key, `/runs/${queued.id}`);
  await ui.see('The run is queued');
  assert.equal(await ui.page.getByText('Took').count(), 0);
  await ui.click('Cancel the run');
  await ui.see('The run was cancelled');

  await ui.visit(`/agents/${talking}`);
  await ui.ask('Refund order 42.');
  await ui.see('The refund is on its way.');
  await ui.ask('Hello?');
  await ui.see('Noted.');
  await ui.click('Approve');
  await ui.page.locator('.call .badge', { hasText: 'Complete' }).waitFor();
  await ui.see('The outcome of a call that waited');

  await ui.visit('/runs');
  await ui
    .row(/Refund order 7.*Completed.*Needs approval/)
    .getByRole('link')
    .click();
  await ui.click('Withdraw its calls');
  await ui.page.locator('.call .badge', { hasText: 'Cancelled' }).waitFor();
  assert.equal(await refunds(), 1);
});

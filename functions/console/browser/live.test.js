// The inbox stays current, in the right order, for few requests.

import assert from 'node:assert/strict';
import * as ui from './browser.js';

/** Stops the tab's clock, and returns a function that lets seconds pass and gives the paths that were asked for. */
async function stopClock() {
  const [asked, underWay] = [[], new Set()];
  ui.page.on('request', (request) => {
    asked.push(request.url().replace(/^.*?\/v1|\?.*/g, ''));
    const answered = request
      .response()
      .then((reply) => reply?.finished())
      .finally(() => underWay.delete(answered));
    underWay.add(answered);
  });
  await ui.page.clock.pauseAt(await ui.page.evaluate(() => Date.now() + 60_000));
  return async (seconds) => {
    asked.length = 0;
    for (let n = 0; n < seconds; n++) {
      await ui.page.clock.runFor(1000);
      await Promise.all(underWay);
    }
    return [...asked];
  };
}

/** Chromium without a screen never hides a tab. */
const hide = (value) => ui.page.evaluate((value) => void Object.defineProperty(document, 'hidden', { value, configurable: true }), value);

ui.scenario('a quiet inbox costs ten requests a minute, and a hidden one still counts who waits', async (api) => {
  const { conversation_id: id } = await api.ask(await api.agent(), 'Hello?');
  const thread = `/conversations/${id}`;
  await api.patch(thread, { status: 'human' });
  await ui.page.clock.install();
  await ui.signIn(api.key, thread);
  const pass = await stopClock();
  await pass(5);
  await ui.page.clock.fastForward('05:00');
  await pass(5);
  const quiet = await pass(60);
  assert.ok(quiet.length <= 10 && quiet.includes('/conversations') && !quiet.includes(thread), quiet.join());

  await hide(true);
  await pass(2);
  await api.post(`${thread}/messages`, { role: 'user', content: 'Is anybody there?' });
  await api.ask(await api.shopAgent(), 'Refund order 42.');
  await pass(60);
  assert.match(await ui.page.title(), /^\(2\) /);
  const unseen = await pass(45);
  assert.ok(unseen.length <= 4 && !unseen.includes(thread), unseen.join());
  await hide(false);
  await ui.page.clock.resume();
  await ui.page.locator('.message', { hasText: 'Is anybody there?' }).waitFor();

  await api.patch(thread, { status: 'active' }); // As another attendant would.
  await ui.see('The agent has this conversation.');
  await ui.gone('Waiting for a person');
});

ui.scenario('an old conversation comes to the top with its next message, and is found by its user', async (api) => {
  const agent = await api.agent();
  const { conversation_id } = await api.ask(agent, 'Hello?', { user_id: 'returns' });
  await api.ask(agent, 'Hello?', { user_id: 'whatsapp:5511900000009' });
  for (let i = 0; i < 52; i += 4) await Promise.all([0, 1, 2, 3].map((n) => api.ask(agent, 'Hello?', { user_id: `u-${i + n}` })));
  await api.ask(agent, 'It is me again.', { user_id: 'returns', conversation_id });
  await ui.signIn(api.key, '/conversations');
  const people = ui.page.locator('.entry strong');
  assert.deepEqual([await people.first().textContent(), await people.count()], ['returns', 51]);
  await ui.click('Older conversations');
  await ui.see('+55 11 90000-0009');
  assert.equal(await people.count(), 54);

  await ui.type({ 'Id or phone': '+55 11 90000-0009' });
  await ui.gone('returns');
  assert.deepEqual(await people.allTextContents(), ['+55 11 90000-0009']);
});

ui.scenario('a queue that was throttled at every try comes back by itself', async (api) => {
  await api.ask(await api.shopAgent(), 'Refund order 42.');
  await ui.page.route('**/v1/approvals?*', (route) => route.fulfill({ status: 429, body: '{"message": "Too Many Requests"}' }));
  await ui.signIn(api.key, '/approvals');
  await ui.see('Too Many Requests');
  await ui.page.unrouteAll();
  await ui.see('http_refund');
});

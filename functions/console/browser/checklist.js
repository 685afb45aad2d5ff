// A newcomer's first minutes, by clicking: a tool, its secret, an agent, a question, and an approval.

import { ask, click, field, page, refused, see, setup, shot, signIn, test, type } from './browser.js';

const schema = (property) => JSON.stringify({ type: 'object', required: ['order_id'], properties: { order_id: property } });

async function attach(name) {
  await click('Tools', 'tab');
  await click('Attach tools');
  await click(`Attach ${name}`);
  await see(`${name} attached`);
  await page.keyboard.press('Escape');
}

await test(async () => {
  await signIn(setup.key);

  await click('Create a tool', 'link');
  await type({ Name: 'http_get_order', URL: `${setup.shop}/orders/{{order_id}}`, 'Arguments schema': schema({ description: 'no type' }) });
  await click('Add header');
  await type({ 'Name of header': 'Authorization', 'Value of header': ['Bearer $', '{secret:SHOP_TOKEN}'].join('') });
  await refused(async () => {
    await click('Create tool');
    await page.locator('.error mark', { hasText: '"order_id"' }).waitFor();
  });
  await shot('tool-schema-error');
  await type({ 'Arguments schema': schema({ type: 'string' }) });
  await click('Create tool');
  await page.getByRole('heading', { name: 'http_get_order' }).waitFor();

  await type({ Arguments: '{"order_id": "42"}' });
  await click('Send a real call');
  await see('HTTP 401');
  await see('The secret SHOP_TOKEN was sent as an empty string');
  await shot('tool-401');
  await click('Store it', 'link');
  await page.getByRole('dialog').waitFor();
  await type({ Value: setup.token });
  await click('Store secret');
  await see(setup.token.slice(-4));

  await click('Overview', 'link');
  await click('Create an agent', 'link');
  await page.getByRole('dialog').waitFor();
  await type({ Name: 'Support', Instructions: 'You help customers with their orders.' });
  await field('Model').selectOption('stand-in-chat');
  await field('Reasoning effort').selectOption('low');
  await shot('agent-new');
  await click('Create agent');
  await attach('http_get_order');
  await see('Offered');

  await ask('Where is order 42?');
  await page.locator('.call .badge', { hasText: 'Complete' }).waitFor();
  await fetch(setup.gate);
  await page.locator('.prose strong', { hasText: 'shipped' }).waitFor();

  await click('Tools', 'link');
  await click('New tool', 'link');
  await field('Method').selectOption('POST');
  await field('Authentication').selectOption('bearer');
  await type({ Name: 'http_refund', URL: `${setup.shop}/refunds`, 'Arguments schema': schema({ type: 'string' }) });
  await page.getByText('Approval and limits').click();
  await field('Each call waits for approval').check();
  await click('Create tool');
  await see('Tool created');
  await click('Agents', 'link');
  await click('Support', 'link');
  await attach('http_refund');

  await ask('Refund order 42.');
  await click('Approve');
  await see('The refund is on its way.');
  await ask('Refund it again.');
  await click('Deny');
  await page.getByRole('dialog').waitFor();
  await type({ Reason: 'Once is enough' });
  await click('Deny the call');
  await page.locator('.call .badge', { hasText: 'Denied' }).waitFor();
});

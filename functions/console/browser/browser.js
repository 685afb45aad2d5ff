// What the browser tests share. browser_test.go runs them, and says in SETUP what it has started.
// With BANCADA_SCREENSHOTS set to a folder, they leave a picture of each page there.

import assert from 'node:assert/strict';
import { createRequire } from 'node:module';

export const setup = JSON.parse(process.env.SETUP);
const { chromium } = createRequire(`${setup.modules}/`)('playwright-core');

const browser = await chromium.launch({ executablePath: setup.chromium, args: ['--disable-gpu', '--disable-quic'] });
export const page = await browser.newPage({ viewport: { width: 1360, height: 860 }, reducedMotion: 'reduce' });
page.setDefaultTimeout(60_000); // It only ends a test that hangs.

const complaints = [];
page.on('console', (message) => ['error', 'warning'].includes(message.type()) && complaints.push(message.text()));
page.on('pageerror', (error) => complaints.push(error.stack));
page.on('request', (request) => {
  const url = request.url();
  if (url.includes('bk_')) complaints.push(`a key is in ${url}`);
  if (request.resourceType() !== 'image' && !url.startsWith(`${setup.url}/`)) complaints.push(`${url} is outside the deployment`);
});

/** The open dialog, or else the page. */
const front = () => page.locator('dialog[open], body:not(:has(dialog[open]))').last();
export const click = (name, role = 'button') => front().getByRole(role, { name, exact: true }).first().click();
export const field = (label) => front().getByLabel(label, { exact: true }).and(page.locator('input, select, textarea')).visible().first();
export const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
export const settled = () =>
  page.waitForFunction(() => document.querySelector('h1') && !document.querySelector('[aria-busy=true]:not(.log)'));

export async function type(values) {
  for (const [label, value] of Object.entries(values)) await field(label).fill(value);
}

export async function signIn(key) {
  if (page.url() !== 'about:blank') await page.evaluate(() => sessionStorage.clear());
  await page.goto(`${setup.url}/console`);
  await type({ 'API key': key });
  await shot('sign-in');
  await click('Sign in');
  await page.getByRole('heading', { name: 'Overview' }).waitFor();
}

export async function visit(path) {
  await page.evaluate((hash) => {
    document.querySelector('h1').remove();
    location.hash = `${location.hash === `#${hash}` ? `${hash}?` : hash}`;
  }, path);
  await settled();
}

export async function ask(question) {
  await page.getByRole('button', { name: 'Send', exact: true }).waitFor();
  await type({ Message: question });
  await page.keyboard.press('Enter');
}

/** Chromium logs each refused request, so a step that provokes one says so. */
export async function refused(step) {
  const before = complaints.length;
  await step();
  assert.match(complaints.splice(before).join('|'), /^Failed to load resource[^|]* 400[^|]*$/);
}

export async function shot(name) {
  if (!process.env.BANCADA_SCREENSHOTS) return;
  await settled();
  await page.evaluate(() => document.querySelector('body > .toasts')?.replaceChildren());
  await page.screenshot({ path: `${process.env.BANCADA_SCREENSHOTS}/${name}.png`, caret: 'initial' });
}

export async function test(steps) {
  try {
    await steps();
    assert.deepEqual(complaints, []);
  } catch (error) {
    console.error(complaints, await page.locator('body').innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

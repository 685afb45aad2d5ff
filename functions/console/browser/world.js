// Sets the scene through the API, and steers the stand-ins of outside_test.go.

import assert from 'node:assert/strict';
import { setup } from '../../../tests/chromium/chromium.js';

export const { token } = setup;
export const shop = `${setup.outside}/shop`;
export const markup = `<img src=x onerror="document.title='run'"><b id=injected>`;
export const bearer = { type: 'bearer', secret: 'SHOP_TOKEN' };
export const order = { type: 'object', required: ['order_id'], properties: { order_id: { type: 'string' }, amount: { type: 'number' } } };

export async function outside(path, body) {
  const reply = await fetch(`${setup.outside}/${path}`, { method: 'POST', body: JSON.stringify(body) });
  const text = await reply.text();
  assert.ok(reply.ok, text);
  return text && JSON.parse(text);
}

export const call = (name, args = {}) => ({ name, arguments: args });
export const teach = (...lessons) => outside('lessons', lessons);
/** How many refunds the shop has made since it was last asked. */
export const refunds = () => outside('refunded');

export function client(key) {
  const send = (method) => async (path, body, status) => {
    const headers = { Authorization: `Bearer ${key}`, 'Content-Type': 'application/json' };
    const reply = await fetch(`${setup.url}/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await reply.text();
    assert.ok(status ? reply.status === status : reply.ok, `${method} ${path}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  };
  const api = { key, get: send('GET'), post: send('POST'), put: send('PUT'), patch: send('PATCH'), remove: send('DELETE') };
  return {
    ...api,
    async agent({ configuration, ...fields } = {}) {
      const settings = { model: 'stand-in-chat', system_prompt: 'You help customers with their orders.', ...configuration };
      return (await api.post('/agents', { name: 'Support', configuration: settings, ...fields })).id;
    },
    ask: (agent, query, fields, status) => api.post(`/agents/${agent}/query`, { query, ...fields }, status),
    /** An agent that looks orders up and refunds them. */
    async shopAgent(fields) {
      return this.agent({ tools: await this.shopTools(), ...fields });
    },
    /** Returns a new integration, with its path. */
    async integration(fields) {
      const all = `/projects/${(await api.post('/projects', { name: 'default' })).id}/integrations`;
      const { id } = await api.post(all, fields);
      return { id, path: `${all}/${id}` };
    },
    async shopTools() {
      await api.put('/tool-secrets', { name: 'SHOP_TOKEN', value: token });
      const shared = { auth: bearer, input_schema: order };
      await api.post('/tools', {
        name: 'http_get_order',
        description: 'Looks an order up by its number.',
        method: 'GET',
        url: `${shop}/orders/{{order_id}}`,
        ...shared,
      });
      await api.post('/tools', {
        name: 'http_refund',
        description: 'Refunds an order.',
        url: `${shop}/refunds`,
        requires_approval: true,
        ...shared,
      });
      return ['http_get_order', 'http_refund'];
    },
  };
}

export const operator = client(setup.operator);
export const newAccount = async (settings) => client((await operator.post('/accounts', { name: 'Example Inc.', ...settings })).owner_key);

export const credentials = await outside('credentials');

/** Puts an agent on a WhatsApp number. */
export async function whatsapp(api, agent_id, fields) {
  const secrets = { access_token_secret: credentials.accessToken, app_secret: credentials.appSecret, verify_token_secret: 'made-up-text' };
  const config = { phone_number_id: String(++serial) };
  for (const [field, value] of Object.entries(secrets))
    config[field] = (await api.put('/tool-secrets', { name: field.toUpperCase(), value })).name;
  return api.post('/channels', { type: 'whatsapp', agent_id, config, ...fields });
}

let serial = 105_500_000;

/** Delivers what a person writes to a channel: a text, a photo or a voice note. */
export async function writes(channel, { text, photo, voice, ...person }) {
  const message = photo
    ? { type: 'image', image: { id: 'photo', caption: text } }
    : voice
      ? { type: 'audio', audio: { id: 'voice' } }
      : { type: 'text', text: { body: text } };
  const delivery = {
    ...person,
    number: channel.config.phone_number_id,
    id: `wamid.${++serial}`,
    fields: JSON.stringify(message).slice(1, -1),
  };
  assert.equal((await fetch(channel.inbound_url, await outside('delivery', delivery))).status, 200);
}

/** Waits until read gives something. */
export async function eventually(read) {
  for (let tries = 0; tries < 600; tries++) {
    const value = await read();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  assert.fail(`it never came true: ${read}`);
}

const refund = call('http_refund', { order_id: '42', amount: 19.9 });
await teach(
  {
    when: 'Where is order',
    think: 'I should look the order up.',
    calls: [call('http_get_order', { order_id: '42' })],
    say: 'Order 42 has **shipped**, and arrives on Monday.',
  },
  { when: 'Refund', calls: [refund], say: 'The refund is on its way.' },
  { when: 'Refund both', calls: [refund, call('http_refund', { order_id: '43' })], say: 'Both are on their way.' },
  { when: 'broken', fail: 'invalid_request' },
  { when: 'a person', calls: [call('transfer_call', { reason: 'They asked for a person.' })], say: 'One moment.' },
);

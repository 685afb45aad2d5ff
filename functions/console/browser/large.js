// Times pages in the account that BenchmarkLargeAccount has filled.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import * as ui from './browser.js';

const oldestUser = 'whatsapp:5511900000000';

/** Each page, and what it must show. */
const pages = {
  overview: ['/', 'Saturday'],
  inbox: ['/conversations', 'Waiting for a person'],
  'inbox-of-tenant': ['/conversations?tenant=clinic-7', 'With the agent'],
  'inbox-of-agent': [`/conversations?agent_id=${ui.setup.agent}`, 'With the agent'],
  'inbox-search-oldest': ['/conversations?user_id=5511900000000', 'With the agent'],
  'inbox-search-in-vain': ['/conversations?user_id=5511800000000', 'Nothing matches'],
  conversation: [`/conversations/${ui.setup.oldest}`, 'Hello?'],
  user: [`/users/${encodeURIComponent(oldestUser)}?of=clinic-0`, 'Noted.'],
  'user-of-no-tenant': ['/users/nobody', 'No conversations'],
  approvals: ['/approvals', 'http_tool_0'],
  tenants: ['/tenants', 'Clinic 0'],
  'tenant-search': ['/tenants?search=799', 'Clinic 799'],
  tenant: ['/tenants/clinic-7', 'Clinic 7'],
  'tenant-users': ['/tenants/clinic-7?tab=users', '55119'],
  tools: ['/tools', 'http_tool_'],
  'tool-search': ['/tools?search=tool_499', 'http_tool_499'],
  'agent-tools': [`/agents/${ui.setup.equipped}?tab=tools`, 'http_tool_119'],
  'new-channel': [`/channels/${ui.setup.channel}`, 'This step is ticked'],
  runs: ['/runs', 'Saturday'],
  'runs-of-tenant': ['/runs?tenant=clinic-7', 'Saturday'],
  'runs-of-user': [`/runs?user_id=${oldestUser}`, 'Hello?'],
  'runs-waiting': ['/runs?status=waiting_approval', 'A refund'],
  'runs-rated': ['/runs?rating=down', 'Nothing'],
  'runs-failed-in-vain': ['/runs?status=failed', 'Nothing'],
  'run-search-in-vain': ['/runs?search=nowhere', 'Nothing'],
  usage: ['/usage', 'Support'],
  'usage-by-tenant': ['/usage?by=tenant', 'clinic-'],
  audit: ['/audit', 'Created'],
};

ui.scenario('a large account', async () => {
  await ui.signIn(ui.setup.key, '/keys');
  const times = {};
  for (const [name, [path, text]] of Object.entries(pages)) {
    const tries = [];
    while (tries.length < 3) {
      await ui.visit('/keys');
      await ui.page.reload(); // Nothing may come from the tab's memory.
      await ui.visit('/keys');
      const start = performance.now();
      await ui.visit(path);
      tries.push(performance.now() - start);
    }
    assert.ok((await ui.page.locator('main').textContent()).includes(text), `${name} lacks ${text}`);
    times[name] = Math.round(tries.sort((a, b) => a - b)[1]);
  }
  writeFileSync(ui.setup.results, JSON.stringify(times));
});

import { h } from '../lib/dom.js';
import { can } from '../lib/session.js';
import { linkButton } from '../ui/buttons.js';
import { badge, empty, header, tenantOf, time, titled } from '../ui/display.js';
import { listing } from '../ui/table.js';

export default async function tools() {
  const add = (/** @type {string} */ label) => can('tools:write') && linkButton(label, '#/tools/new', { kind: 'primary', icon: 'plus' });
  const list = await listing('/v1/tools', {
    search: 'Search tools',
    none: empty(
      'tool',
      'No tools yet',
      'A tool is an HTTP request to your API. The model fills in the arguments, and Bancada adds the credential.',
      add('Create the first'),
    ),
    columns: [
      ['Name', (tool) => titled(h('a.mono', { href: `#/tools/${tool.id}` }, tool.name), tool.label || tool.description)],
      ['Request', (tool) => tool.url && h('span.mono.clipped', { title: tool.url }, h('strong', tool.method), ' ', tool.url)],
      [
        'Status',
        (tool) =>
          h('div.row', tool.is_active ? badge('Active', 'good') : badge('Inactive'), tool.requires_approval && badge('Approval', 'warn')),
      ],
      ['Tenant', tenantOf],
      ['Changed', (tool) => time(tool.updated_at)],
    ],
  });
  const actions = [can('tools:write') && linkButton('Import OpenAPI', '#/tools/import', { icon: 'upload' }), add('New tool')];
  return [
    header('Tools', { lead: 'HTTP tools that any agent can use. SQL, MCP and search tools are added on an agent.', actions }),
    list.element,
  ];
}

// Every page: its address, the scopes of which a key needs one, and its view, which loads on first use.

/**
 * @typedef {object} Page
 * @property {string} path where :id stands for one segment
 * @property {API.Scope[]} [needs]
 * @property {() => Promise<{ default: import('./lib/router.js').View }>} load
 * @property {[group: string, label: string, icon: import('./ui/icons.js').Icon]} [menu]
 */

/** @type {Page[]} */
export const pages = [
  { path: '/', menu: ['', 'Overview', 'home'], load: () => import('./views/overview.js') },
  { path: '/agents', needs: ['agents:read'], menu: ['Build', 'Agents', 'agent'], load: () => import('./views/agents.js') },
  { path: '/agents/:id', needs: ['agents:read'], load: () => import('./views/agent/editor.js') },
  { path: '/tools', menu: ['Build', 'Tools', 'tool'], load: () => import('./views/tools.js') },
  { path: '/tools/new', needs: ['tools:write'], load: () => import('./views/tool/editor.js') },
  { path: '/tools/import', needs: ['tools:write'], load: () => import('./views/tool/import.js') },
  { path: '/tools/:id', load: () => import('./views/tool/editor.js') },
  {
    path: '/integrations',
    needs: ['tools:write'],
    menu: ['Build', 'Integrations', 'integration'],
    load: () => import('./views/integrations.js'),
  },
  { path: '/skills', menu: ['Build', 'Skills', 'skill'], load: () => import('./views/skills.js') },
  { path: '/documents', needs: ['knowledge:read'], menu: ['Build', 'Documents', 'document'], load: () => import('./views/documents.js') },
  { path: '/runs', needs: ['agents:query', 'runs:approve'], menu: ['Watch', 'Runs', 'runs'], load: () => import('./views/runs.js') },
  { path: '/runs/:id', needs: ['agents:query', 'runs:approve'], load: () => import('./views/run.js') },
  { path: '/usage', needs: ['usage:read'], menu: ['Watch', 'Usage', 'usage'], load: () => import('./views/usage.js') },
  { path: '/secrets', needs: ['tools:write'], menu: ['Access', 'Secrets', 'secret'], load: () => import('./views/secrets.js') },
  { path: '/keys', needs: ['keys:write'], menu: ['Access', 'API keys', 'key'], load: () => import('./views/keys.js') },
];

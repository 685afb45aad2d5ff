// Each icon is one stroked path on a grid of 24.

const circle = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Z';

const paths = {
  agent: 'M7 8h10a3 3 0 0 1 3 3v6a3 3 0 0 1-3 3H7a3 3 0 0 1-3-3v-6a3 3 0 0 1 3-3ZM12 8V4M9 13v2M15 13v2',
  alert: 'M12 4 2.5 20h19ZM12 10v4.5M12 17.2v.1',
  check: 'm5 12.5 4.5 4.5L19 7.5',
  chevron: 'm9 6 6 6-6 6',
  close: 'M6 6l12 12M18 6 6 18',
  copy: 'M9 9h11v11H9ZM15 5V4H4v11h1',
  document: 'M6 3h8l5 5v13H6ZM14 3v5h5M9.5 13h6M9.5 17h6',
  done: `${circle}M8 12.5l3 3 5-6`,
  failed: `${circle}M9 9l6 6M15 9l-6 6`,
  home: 'M4 11 12 4l8 7v9h-5.5v-6h-5v6H4Z',
  info: `${circle}M12 11v5M12 8v.1`,
  integration: 'M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0ZM12 17v4',
  key: 'M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM11.3 12.3 20 4M16 7.8l3 3',
  leave: 'M10 4H5v16h5M15 8l4 4-4 4M19 12H10',
  menu: 'M4 7h16M4 12h16M4 17h16',
  play: 'M7 5v14l12-7Z',
  plus: 'M12 5v14M5 12h14',
  runs: 'M3 12h4l3-7 4 14 3-7h4',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14ZM16 16l4 4',
  secret: 'M5 11h14v9H5ZM8 11V8a4 4 0 0 1 8 0v3',
  send: 'M12 19V5M6 11l6-6 6 6',
  skill: 'M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2Z',
  theme: `${circle}M12 3v18M12 8h5M12 12h7M12 16h5`,
  tool: 'M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14',
  trash: 'M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13',
  upload: 'M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5',
  usage: 'M5 20v-7M12 20V4M19 20V9',
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name */
export function icon(name) {
  const namespace = 'http://www.w3.org/2000/svg';
  const svg = document.createElementNS(namespace, 'svg');
  svg.setAttribute('viewBox', '0 0 24 24');
  svg.setAttribute('aria-hidden', 'true');
  svg.classList.add('icon');
  svg.appendChild(document.createElementNS(namespace, 'path')).setAttribute('d', paths[name]);
  return svg;
}

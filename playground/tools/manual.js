// Writes the manual as web pages beside the playground: the README, and all that it leads to.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

import { Marked } from 'marked';
import { gfmHeadingId } from 'marked-gfm-heading-id';

import { ROOT } from './places.js';

const PICTURE = /\.(?:png|svg)$/;
const STYLE = `:root { color-scheme: light dark; }
body { max-width: 54rem; margin: auto; padding: 1rem; font: 1rem/1.5 system-ui, sans-serif; }
pre, table { display: block; overflow: auto; }
pre { padding: 0.75rem; background: #8882; }
table { border-collapse: collapse; }
th, td { padding: 0.3rem 0.6rem; border: 1px solid #8885; text-align: left; vertical-align: top; }
img { max-width: 100%; }`;

/** @param {string} path */
const pageOf = (path) => (PICTURE.test(path) ? path : `${path.replace(/\.md$|\/$/, '')}.html`);

/** A script is shown as code, and a folder as a list. @param {string} path from the root */
function markdownOf(path) {
  const name = basename(path);
  if (statSync(join(ROOT, path)).isDirectory()) {
    return [`# ${name}`, ...readdirSync(join(ROOT, path)).map((file) => `- [${file}](${name}/${file})`)].join('\n');
  }
  const text = readFileSync(join(ROOT, path), 'utf8');
  return path.endsWith('.md') ? text : `# ${name}\n\n~~~~~~\n${text}\n~~~~~~`;
}

/** @param {string} folder */
export function writeManual(folder) {
  const paths = new Set(['README.md']);
  for (const path of paths) {
    const target = join(folder, pageOf(path));
    mkdirSync(dirname(target), { recursive: true });
    if (PICTURE.test(path)) {
      copyFileSync(join(ROOT, path), target);
      continue;
    }
    const marked = new Marked(gfmHeadingId(), {
      walkTokens(token) {
        if (token.type !== 'link' && token.type !== 'image') return;
        token.href = String(token.href).replace(/^[^#:]+(?=#|$)/, (linked) => {
          paths.add(join(dirname(path), linked));
          return pageOf(linked);
        });
      },
    });
    const head = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>almanac: ${basename(path, '.md')}</title><style>${STYLE}</style>`;
    writeFileSync(target, head + marked.parse(markdownOf(path), { async: false }));
  }
}

// Builds the static page into build-wasm/site, from the module that scripts/wasm has made.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { build } from 'esbuild';

import { MODULE, PLAYGROUND, ROOT, SITE } from './places.js';

/** @param {string} folder */
function scriptsIn(folder) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.sql'));
  return files.sort().map((file) => {
    const words = basename(file, '.sql').replace(/^\d+_/, '').replaceAll('_', ' ');
    return { name: words.charAt(0).toUpperCase() + words.slice(1), text: readFileSync(join(folder, file), 'utf8') };
  });
}

const samples = scriptsIn(join(PLAYGROUND, 'samples')).map(({ name, text }) => {
  const [setup, script = ''] = text.split('-- In the editor:\n');
  return { group: 'Samples', name, setup, script: script.trim() };
});
// What a recipe prints becomes a comment. Its other dot commands only lay out the shell's output.
const recipes = scriptsIn(join(ROOT, 'sql')).map(({ name, text }) => {
  const script = text.replace(/^\.print/gm, '--').replace(/^\.(mode|nullvalue) .*\n/gm, '');
  return { group: 'Recipes', name, setup: '', script: script.replace(/\n{3,}/g, '\n\n').trim() };
});

rmSync(SITE, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: PLAYGROUND,
  entryPoints: ['page/index.html', 'page/style.css', 'page/main.ts', 'worker/worker.ts'],
  entryNames: '[name]',
  outdir: SITE,
  loader: { '.html': 'copy' },
  bundle: true,
  minify: true,
  target: 'es2023',
  legalComments: 'none',
  metafile: true,
  plugins: [
    {
      name: 'built modules',
      setup(plugin) {
        plugin.onResolve({ filter: /library\/almanac$/ }, () => ({ path: MODULE }));
        plugin.onResolve({ filter: /^examples$/ }, ({ path }) => ({ path, namespace: 'examples' }));
        const contents = JSON.stringify([...samples, ...recipes]);
        plugin.onLoad({ filter: /./, namespace: 'examples' }, () => ({ contents, loader: 'json' }));
      },
    },
  ],
});

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
const notices = [...packages].sort().map((folder) => {
  const licence = readdirSync(join(PLAYGROUND, folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${folder} has no licence file`);
  return `======== ${folder.replace('node_modules/', '')}\n\n${readFileSync(join(PLAYGROUND, folder, licence), 'utf8')}`;
});
const own = ['LICENSE', 'NOTICES'].map((file) => readFileSync(join(MODULE, '..', file), 'utf8'));
writeFileSync(join(SITE, 'NOTICES.txt'), `\uFEFF======== almanac\n\n${[...own, ...notices].join('\n')}`);

// Builds the static page into build-wasm/site, from the module that scripts/wasm has made.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { build } from 'esbuild';

import { examples } from './examples.js';
import { writeManual } from './manual.js';
import { MODULE, PLAYGROUND, SITE } from './places.js';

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
        const contents = JSON.stringify(examples);
        plugin.onLoad({ filter: /./, namespace: 'examples' }, () => ({ contents, loader: 'json' }));
      },
    },
  ],
});

writeManual(join(SITE, 'manual'));

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const packages = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
const notices = [...packages].sort().map((folder) => {
  const licence = readdirSync(join(PLAYGROUND, folder)).find((file) => /^licen[cs]e/i.test(file));
  if (!licence) throw new Error(`${folder} has no licence file`);
  return `======== ${folder.replace('node_modules/', '')}\n\n${readFileSync(join(PLAYGROUND, folder, licence), 'utf8')}`;
});
const own = ['LICENSE', 'NOTICES'].map((file) => readFileSync(join(MODULE, '..', file), 'utf8'));
writeFileSync(join(SITE, 'NOTICES.txt'), `\uFEFF======== almanac\n\n${[...own, ...notices].join('\n')}`);

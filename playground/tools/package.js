// Makes the npm package from what Emscripten has built: node package.js BUILD PACKAGE VERSION
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { build } from 'esbuild';
import ts from 'typescript';

const [built = '', folder = '', version] = process.argv.slice(2);
const source = join(import.meta.dirname, '../library/almanac.ts');

// With the WebAssembly inside the module, no server or bundler needs to be told where it is.
writeFileSync(join(built, 'almanac.wasm.gz'), gzipSync(readFileSync(join(built, 'almanac.wasm')), { level: 9 }));
await build({
  entryPoints: [source],
  outfile: join(folder, 'almanac.mjs'),
  alias: { compiled: built },
  loader: { '.gz': 'binary' },
  bundle: true,
  format: 'esm',
  target: 'es2023',
  minify: true,
});

writeFileSync(join(folder, 'almanac.d.mts'), ts.transpileDeclaration(readFileSync(source, 'utf8'), {}).outputText);
const description = {
  name: 'sqlite-almanac-wasm',
  version,
  description: 'SQLite with the almanac extension, as WebAssembly for browsers and Node',
  license: 'MIT',
  engines: { node: '>=20' },
  exports: { types: './almanac.d.mts', default: './almanac.mjs' },
};
writeFileSync(join(folder, 'package.json'), `${JSON.stringify(description, null, 2)}\n`);

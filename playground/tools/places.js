import { join } from 'node:path';

export const PLAYGROUND = join(import.meta.dirname, '..');
export const ROOT = join(PLAYGROUND, '..');
export const MODULE = join(ROOT, 'build-wasm/package/almanac.mjs');
export const SITE = join(ROOT, 'build-wasm/site');

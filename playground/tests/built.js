// The module that scripts/wasm has made, with the types of its source.
import { MODULE } from '../tools/places.js';

/** @type {unknown} */
const built = await import(MODULE);

export const { open, SqliteError } = /** @type {typeof import('../library/almanac')} */ (built);

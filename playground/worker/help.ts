import type { Database } from '../library/almanac';
import type { HelpEntry } from './messages';
import { spelled } from './text';

/** All that the editor can complete without a look at the user's tables. */
export function helpOf(db: Database): HelpEntry[] {
  const sql = `
    SELECT kind, name, coalesce(option, ''), help FROM almanac_help
    UNION ALL
    SELECT DISTINCT 'function', name, '', '' FROM pragma_function_list WHERE builtin AND name GLOB '[a-z]*'`;
  return db
    .run(sql)
    .map((row) => row.map(spelled))
    .map(([kind = '', name = '', option = '', help = '']) => ({ kind, name, option, help }));
}

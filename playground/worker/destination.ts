// Names the table for a file, and makes it ready for the file's rows.
import type { Database } from '../library/almanac';
import { isSqliteError, isStop } from './errors';
import type { ImportedColumn } from './messages';
import { dropColumnIndexes, tablesOf } from './tables';
import { quoted, spelled } from './text';

/** A name from the file's that needs no quotes, unless it is a keyword, and is not of SQLite's or almanac's kind. */
function stemOf(fileName: string): string {
  const words = fileName
    .normalize()
    .replace(/\.[^.]*$/, '')
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['data'];
  return words.join('_').replace(/^(?=\d|(?:sqlite|almanac|pragma)(?:_|$))/i, 't_');
}

/** Also by a table-valued function, which a table of its name would hide. */
function isTaken(db: Database, name: string): boolean {
  const named = `SELECT 1 FROM (SELECT name FROM sqlite_schema UNION SELECT name FROM sqlite_temp_schema)
                 WHERE name = ? COLLATE NOCASE`;
  return [named, 'SELECT 1 FROM pragma_table_xinfo(?)'].some((sql) => db.run(sql, [name]).length > 0);
}

/** The name that a new table would get, and the user's table that the file could replace instead. */
export function destinationOf(db: Database, fileName: string): { free: string; existing?: string } {
  const stem = stemOf(fileName);
  const own = tablesOf(db).filter(({ schema, kind }) => schema === 'main' && kind === 'table');
  let existing: string | undefined;
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? stem : `${stem}_${String(copy)}`;
    if (!isTaken(db, name)) return { free: name, existing };
    existing ??= own.find((table) => table.name.toLowerCase() === name.toLowerCase())?.name;
  }
}

export function createTable(db: Database, table: string, columns: ImportedColumn[]): void {
  db.run(
    `CREATE TABLE main.${quoted(table)}(${columns.map(({ name, type }) => `${quoted(name)} ${type}`).join(', ')})`,
  );
}

/** Runs each statement that can still be run, and says what the others were for. */
function tryEach(db: Database, steps: { sql: string; failure: string }[]): string[] {
  return steps.flatMap(({ sql, failure }) => {
    try {
      db.run(sql);
      return [];
    } catch (error) {
      if (!isSqliteError(error) || isStop(error)) throw error;
      return [`${failure}: ${error.message}.`];
    }
  });
}

/**
 * Leaves an empty table with these columns, and gives what could not be kept. One that has them already is only emptied,
 * so that its constraints stay, and all that tracks its changes sees them.
 */
export function clearTable(db: Database, table: string, columns: ImportedColumn[]): string[] {
  const present = db.run("SELECT name, upper(type) FROM pragma_table_info(?, 'main')", [table]);
  if (JSON.stringify(present) === JSON.stringify(columns.map(({ name, type }) => [name, type]))) {
    db.run(`DELETE FROM main.${quoted(table)}`);
    return [];
  }
  const attached = db.run(
    `SELECT type, name, sql FROM sqlite_schema
     WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') AND sql NOT NULL
       AND name NOT IN (SELECT name FROM temp.almanac_objects)`,
    [table],
  );
  attached.push(...dropColumnIndexes(db, table, 'main').map((index) => ['column index', ...index]));
  db.run(`DROP TABLE main.${quoted(table)}`);
  createTable(db, table, columns);
  const steps = attached
    .map((row) => row.map(spelled))
    .map(([type = '', name = '', sql = '']) => ({ sql, failure: `The ${type} ${name} was dropped` }));
  return tryEach(db, steps);
}

/** Brings the column indexes and stored reports up to date, and gives what no longer works. */
export function refreshStored(db: Database): string[] {
  const stale = db.run('SELECT name, quote(name) FROM temp.almanac_stored WHERE pending > 0 OR afresh NOT NULL');
  const steps = stale
    .map((row) => row.map(spelled))
    .map(([name = '', text = '']) => ({
      sql: `SELECT almanac_refresh(${text})`,
      failure: `${name} was not refreshed`,
    }));
  return tryEach(db, steps);
}

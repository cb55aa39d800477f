// Reads a CSV file as the shell's .import does: the first line names the columns, and every column is text.
import Papa from 'papaparse';

import type { Database, Statement } from '../library/almanac';
import { counted, quoted } from './text';

const SAMPLE_CHARACTERS = 1 << 16;

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error('it is neither UTF-8 text nor a SQLite database; save a spreadsheet as "CSV UTF-8"', { cause });
  }
}

/** The separator is the one that cuts the first line into most columns. */
function layoutOf(text: string): { delimiter: string; newline: '\n' | '\r'; header: string[] } {
  const sample = text.slice(0, SAMPLE_CHARACTERS);
  const newline = sample.includes('\r') && !text.includes('\n') ? '\r' : '\n';
  return [',', ';', '\t']
    .map((delimiter) => {
      const header = Papa.parse<string[]>(text, { delimiter, newline, preview: 1, fastMode: false }).data[0] ?? [];
      return { delimiter, newline, header: withoutReturn(header) } as const;
    })
    .reduce((best, other) => (other.header.length > best.header.length ? other : best));
}

/** Lines are cut at LF, as one file may have both that and CR LF. */
function withoutReturn(fields: string[]): string[] {
  const last = fields.at(-1);
  return last?.endsWith('\r') ? fields.with(-1, last.slice(0, -1)) : fields;
}

/** A blank name is "?", and those that are repeated get their position. */
function columnNames(header: string[]): string[] {
  let names = header.map((name) => name || '?');
  for (;;) {
    const keys = names.map((name) => name.toLowerCase());
    if (new Set(keys).size === keys.length) return names;
    names = names.map((name, at) => {
      const key = name.toLowerCase();
      return keys.indexOf(key) === keys.lastIndexOf(key) ? name : `${name}_${String(at + 1)}`;
    });
  }
}

/** A name from the file's that needs no quotes, unless it is a keyword, and that nothing else has. */
function freeName(db: Database, fileName: string): string {
  const words = fileName.replace(/\.[^.]*$/, '').match(/[\p{L}\p{N}]+/gu) ?? ['data'];
  const stem = words.join('_').replace(/^(?=\d|sqlite(_|$))/i, 't_');
  const taken = 'SELECT 1 FROM (SELECT name FROM sqlite_schema UNION SELECT name FROM sqlite_temp_schema)';
  for (let copy = 1; ; copy++) {
    const name = copy === 1 ? stem : `${stem}_${String(copy)}`;
    if (db.run(`${taken} WHERE name = ? COLLATE NOCASE`, [name]).length === 0) return name;
  }
}

function insertRows(db: Database, insert: Statement, text: string, doubts: string[]): number {
  const { delimiter, newline, header } = layoutOf(text);
  const ragged = { fewer: { count: 0, first: 0 }, more: { count: 0, first: 0 } };
  let row = 0;
  Papa.parse<string[]>(text, {
    delimiter,
    newline,
    fastMode: false,
    step({ data, errors }) {
      row++;
      if (errors.length > 0) {
        throw new Error(`in row ${String(row)} a quote is not closed, or one inside quotes is not doubled`);
      }
      if (row === 1) return;
      if (row % 256 === 0 && db.shouldStop()) throw new Error('it was stopped');
      const fields = withoutReturn(data);
      if (fields.length !== header.length) {
        const found = fields.length < header.length ? ragged.fewer : ragged.more;
        if (found.count++ === 0) found.first = row;
      }
      insert.rows(header.map((_, at) => fields[at] ?? null)).next();
    },
  });
  for (const [how, { count, first }] of Object.entries(ragged)) {
    if (count === 0) continue;
    const outcome = how === 'fewer' ? 'The missing ones are NULL.' : 'The extra ones were left out.';
    doubts.push(`${counted(count, 'row')} had ${how} fields than the header, first row ${String(first)}. ${outcome}`);
  }
  return row - 1;
}

export interface Imported {
  table: string;
  rowCount: number;
  doubts: string[];
}

/** Makes a new table with all of the file, or throws and makes none. */
export function importCsv(db: Database, fileName: string, bytes: Uint8Array): Imported {
  // A write that is stopped would roll back the whole transaction.
  if (db.inTransaction) throw new Error('a transaction is open; run COMMIT or ROLLBACK first');
  const imported: Imported = { table: freeName(db, fileName), rowCount: 0, doubts: [] };
  const text = decode(bytes).replace(/\r?\n$|\r$/, '');
  if (text === '') throw new Error('it is empty');
  const columns = columnNames(layoutOf(text).header);
  const table = quoted(imported.table);
  try {
    db.run(`BEGIN; CREATE TABLE ${table}(${columns.map((name) => `${quoted(name)} TEXT`).join(', ')})`);
    for (const insert of db.statements(`INSERT INTO ${table} VALUES (${columns.map(() => '?').join(', ')})`)) {
      imported.rowCount = insertRows(db, insert, text, imported.doubts);
    }
    db.run('COMMIT');
  } finally {
    db.shouldStop = () => false;
    if (db.inTransaction as boolean) db.run('ROLLBACK');
  }
  return imported;
}

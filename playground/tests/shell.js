// As much of the sqlite3 shell as tests/platforms uses, on the WebAssembly module: node shell.js [-bail] [FILE]
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

import { open, SqliteError } from './built.js';

/** @typedef {import('../library/almanac').Value} Value */

const words = process.argv.slice(2);
const path = words.find((word, at) => !word.startsWith('-') && words[at - 1] !== '-cmd' && word !== ':memory:');
const db = await open(path && existsSync(path) ? readFileSync(path) : undefined);
const speller = await open();
let mode = 'list';
let nullValue = '';

/** @param {Value} value */
function quoted(value) {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  if (typeof value === 'number') return value.toExponential();
  return typeof value === 'bigint' ? String(value) : `X'${Buffer.from(value).toString('hex')}'`;
}

/** @param {Value} value */
function plain(value) {
  if (typeof value === 'number') return String(speller.run("SELECT format('%!.15g', ?)", [value])[0]?.[0]);
  return value instanceof Uint8Array ? Buffer.from(value).toString() : String(value ?? nullValue);
}

/** A table or a box has its bars, but no rules and no alignment. @param {string} sql */
function run(sql) {
  try {
    for (const statement of db.statements(sql)) {
      const rows = [...statement.rows()];
      const isTable = mode === 'table' || mode === 'box';
      for (const row of isTable && rows.length > 0 ? [statement.columns, ...rows] : rows) {
        const line = mode === 'quote' ? row.map(quoted).join(',') : row.map(plain).join('|');
        console.log(isTable ? `|${line}|` : line);
      }
    }
  } catch (error) {
    if (!(error instanceof SqliteError)) throw error;
    console.error(error.message);
    if (words.includes('-bail')) process.exit(1);
  }
}

let waiting = '';
for await (const line of createInterface({ input: process.stdin })) {
  const [, command, rest = ''] = /^\.([a-z]+) ?(.*)/.exec(line) ?? [];
  if (command === undefined) {
    waiting += `${line}\n`;
    continue;
  }
  run(waiting);
  waiting = '';
  if (command === 'print') console.log(rest);
  else if (command === 'mode') mode = rest.replace(/ .*/, '');
  else if (command === 'nullvalue') nullValue = rest;
  else if (command !== 'dbconfig') throw new Error(`there is no .${command} here`);
}
run(waiting);
if (db.inTransaction) db.run('ROLLBACK');
if (path) writeFileSync(path, db.serialize());

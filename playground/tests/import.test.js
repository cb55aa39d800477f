// CSV files into tables and out again, without a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { importCsv } from '../worker/csv_import';
import { remove, tablesOf } from '../worker/tables';
import { open } from './built.js';

/** @typedef {import('../library/almanac').Database} Database */
/** @typedef {import('../worker/messages').ImportChoices} Choices */

/** @param {Database} db @param {string | Uint8Array} content @param {Choices} [choices] */
function read(db, content, choices, name = 'sales.csv') {
  const outcome = importCsv(db, name, Buffer.from(content), choices);
  assert.ok('table' in outcome, 'it asked');
  return outcome;
}

/** The names and rows of the table that a file gives. @param {string | Uint8Array} content @param {Choices} [choices] */
async function tableOf(content, choices) {
  const db = await open();
  const { columns } = read(db, content, choices);
  return [columns.map(({ name }) => name), ...db.run('SELECT * FROM sales')];
}

/** @param {string[]} values @param {Choices} [choices] */
async function columnOf(values, choices, separator = ',') {
  const table = await tableOf(`k${separator}v\n${values.map((v) => `a${separator}"${v}"\n`).join('')}`, choices);
  return table.slice(1).map((row) => row[1]);
}

const CLEAN = 'day,shop,amount\n2024-01-05,"Café, Nord",12.5\n2024-01-06,Süd,7\n';
const TABLE = [
  ['day', 'shop', 'amount'],
  ['2024-01-05', 'Café, Nord', 12.5],
  ['2024-01-06', 'Süd', 7],
];
const SEMICOLONS = 'day;shop;amount\n2024-01-05;Café, Nord;12,5\n2024-01-06;Süd;7\n';

for (const [name, content] of Object.entries({
  nothing: CLEAN,
  'a title': `Sales report\n${CLEAN}`,
  'a title with a comma': `Sales, January\n${CLEAN}`,
  'a title as wide as the table': `Sales, by shop, 2024\n\n${CLEAN}`,
  'padded titles': `Sales report,,\nExported:,2024-02-01,\n,,\n${CLEAN}`,
  'a title with commas above semicolons': `Sales, by shop, by day, in euros\n${SEMICOLONS}`,
  'a sep= line': `\uFEFFsep=;\r\n${SEMICOLONS}`,
  'a sep= line with a rare separator': `sep=^\n${SEMICOLONS.replaceAll(';', '^').replace('12,5', '12.5')}`,
  'blank lines': `\n${CLEAN.replace('\n', '\n\n')}\n,,\n  \r\n\n`,
  'spaces after the separator': 'day, shop, amount\n2024-01-05, "Café, Nord",  12.5\n2024-01-06 , Süd ,7 \n',
  'a separator at the end of each line': CLEAN.replaceAll('\n', ',\n'),
  'a blank first column': CLEAN.replace(/^(?=.)/gm, ','),
  tabs: SEMICOLONS.replaceAll(';', '\t'),
  'mixed line ends': CLEAN.replace('\n', '\r\n'),
  'CR line ends': CLEAN.replaceAll('\n', '\r'),
})) {
  test(`a file with ${name} gives the clean table`, async () => {
    assert.deepEqual(await tableOf(content), TABLE);
  });
}

test('the layout can be chosen, and the encoding must be', async () => {
  for (const [encoding, bytes] of /** @type {const} */ ([
    ['windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['utf-16le', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ])) {
    await assert.rejects(tableOf(bytes), /not UTF-8 text; choose its encoding/);
    assert.deepEqual(await tableOf(bytes, { encoding }), TABLE);
  }
  assert.deepEqual(await tableOf(`a,b,c\n${CLEAN}`, { headerRow: 2 }), TABLE);
  assert.deepEqual((await tableOf('a,1\nb,2', { headerRow: 0 })).flat(), ['column_1', 'column_2', 'a', 1n, 'b', 2n]);
  assert.deepEqual(await tableOf('a;b,c\nd;e,f', { separator: ',' }), [
    ['a;b', 'c'],
    ['d;e', 'f'],
  ]);
  assert.deepEqual((await tableOf('amount\n969,44\n1,5\n')).flat(), ['amount', 969.44, 1.5]);
});

test('no field is lost, and what is in quotes stays as it is', async () => {
  const db = await open();
  const { doubts } = read(db, 'n,,N\r\n" x, ""y""\r\nz",5" nail,""\nb\nc,d,e,extra\nf,g,h\n');
  assert.deepEqual(tablesOf(db)[0]?.columns, ['n_1', 'column_2', 'N_3', 'column_4']);
  assert.deepEqual(db.run('SELECT * FROM sales LIMIT 3'), [
    [' x, "y"\r\nz', '5" nail', '', null],
    ['b', null, null, null],
    ['c', 'd', 'e', 'extra'],
  ]);
  assert.match(doubts.join('\n'), /1 row had fewer.*row 3.*\n1 row had more.*row 4/);
  assert.deepEqual((await tableOf('a,b\n1,2,3\n4,5,6'))[0], ['a', 'b', 'column_3']);
});

test('rows that may be totals are stored only if the user says so', async () => {
  const content = 'total,id,n\nTotal Recall,1,5\n,Subtotal:,5\nb,2,7\nGrand Total,,12\n';
  const db = await open();
  const totals = { count: 2, firstRow: 3, firstFields: ['', 'Subtotal:', '5'] };
  assert.deepEqual([importCsv(db, 'sales.csv', Buffer.from(content)), tablesOf(db)], [{ totals }, []]);
  const { rowCount, notes } = read(db, content, { keepTotals: false });
  assert.deepEqual([rowCount, notes], [2, ['Left out 2 rows of totals.']]);
  assert.deepEqual(db.run('SELECT * FROM sales').flat(), ['Total Recall', 1n, 5n, 'b', 2n, 7n]);
  assert.equal((await tableOf(content, { keepTotals: true })).length, 5);
});

test('a column whose every value is a number is stored as numbers', async () => {
  assert.deepEqual(await columnOf(['1,243.11', '5', '', '(2.50)']), [1243.11, 5, null, -2.5]);
  assert.deepEqual(await columnOf(['969,44', '1.000', '-0,5'], {}, ';'), [969.44, 1000, -0.5]);
  assert.deepEqual(await columnOf(['0', '-3', '123456789012345678']), [0n, -3n, 123456789012345678n]);
  assert.deepEqual(await columnOf(['0', '-$5.00', '$1,000.05']), [0, -5, 1000.05]);
  assert.deepEqual(await columnOf(['1.000', '2.500']), [1, 2.5]);
  for (const kept of [
    ['12', '007'],
    ['-01', '2'],
    ['1', 'n/a'],
    ['$1', '€2'],
    ['1,5', '2.5'],
    ['C12', 'C13'],
    ['12 kg', '3 kg'],
    ['2024-01', '2024-02'],
    ['12345678901234567890', '1'],
  ]) {
    assert.deepEqual(await columnOf(kept), kept);
  }
});

test('numbers that stay text say why, and how to read them', async () => {
  const db = await open();
  const { doubts } = read(db, 'k;net amount\na;1.243,11 €\nb;n/a\nc;5,00 €\n');
  const [, call = ''] = /row 3 holds 'n\/a'.* as (.*)\.$/.exec(doubts.join()) ?? [];
  assert.deepEqual(db.run(`SELECT sum(${call}) FROM sales`), [[1248.11]]);
  const [misfit, ...others] = read(db, 'invoice,code,amount\nC1,007,about 5\n2,1.5,1.5\n3,2.5,2\n').doubts;
  assert.match(misfit ?? '', /^amount is stored as text, since row 2 holds 'about 5'/);
  assert.deepEqual(others, []);
});

test('a decimal mark that the file does not settle is asked for', async () => {
  const db = await open();
  for (const [content, value] of /** @type {const} */ ([
    ['k;v\na;1.000\nb;12', '1.000'],
    ['k;v\n1.2;1.000', '1.000'],
    ['k,v\na,"1,234"', '1,234'],
  ])) {
    assert.deepEqual(importCsv(db, 'a.csv', Buffer.from(content)), { ambiguous: [{ column: 'v', value }] });
  }
  assert.deepEqual(tablesOf(db), []);
  assert.deepEqual(await columnOf(['1.000', '12'], { decimalMark: ',' }, ';'), [1000n, 12n]);
  assert.deepEqual(await columnOf(['1.000', '12'], { decimalMark: '.' }, ';'), [1, 12]);
  assert.deepEqual((await tableOf('price;n\n0,5;1.000'))[1], [0.5, 1000n]);
});

test('reports of every kind follow a table that is replaced', async () => {
  const db = await open();
  read(db, 'day,shop,amount\n2024-01-05,a,1\n2024-01-06,a,2\n2024-01-08,a,0\n');
  db.run(`CREATE INDEX by_shop ON sales(shop);
    CREATE VIEW plain AS SELECT sum(amount) AS amount FROM sales;
    CREATE VIRTUAL TABLE packed USING column_index(input=sales);
    CREATE VIRTUAL TABLE live USING squash(input=sales, dimensions=(), summary=amount);
    CREATE VIRTUAL TABLE kept USING squash(input=sales, dimensions=(), summary=amount, store=true);
    CREATE VIRTUAL TABLE m USING model(input=(table=sales, time=day), measures=(amount='sum(amount)'))`);
  for (const [content, total] of /** @type {const} */ ([
    ['day,shop,amount\n2024-01-05,a,10\n2024-02-06,b,20\n', 30n],
    ['amount,note,day,shop\n0.5,x,2024-01-05,a\n', 0.5],
  ])) {
    const { table, doubts } = read(db, content, { replace: true }, 'Sales.csv');
    assert.deepEqual([table, doubts], ['sales', []]);
    for (const report of ['plain', 'live', 'kept', 'm']) {
      assert.deepEqual(db.run(`SELECT amount FROM ${report}`), [[total]], report);
    }
    assert.deepEqual(db.run('SELECT pending, afresh FROM almanac_stored').flat(), [0n, null, 0n, null]);
    assert.deepEqual(db.run("SELECT name FROM pragma_index_list('sales')"), [['by_shop']]);
  }
  assert.match(
    read(db, 'other\nx\n', { replace: true }).doubts.join(),
    /^The index by_shop was dropped[^.]*\.,kept was not/,
  );
  assert.equal(read(db, 'a\n1\n').table, 'sales_2');
});

test('a derived series follows a table that is replaced', async () => {
  const db = await open();
  const days = (/** @type {string} */ first) => `at,k,v\n2024-01-01 10:00,a,${first}\n2024-01-03 10:00,b,1\n`;
  read(db, days('1'));
  db.run(`CREATE VIRTUAL TABLE daily USING derive_series(input=sales, time_column=at, value_column=v, frequency=dd, value=(total='sum(?)'));
    SELECT derive_series('daily')`);
  for (const first of ['5', '7.5']) {
    read(db, days(first), { replace: true });
    db.run("SELECT derive_series('daily')");
    assert.deepEqual(db.run('SELECT max(total) + 0.0 FROM daily'), [[Number(first)]]);
  }
});

test('a table that is removed leaves none of its values in the file', async () => {
  const db = await open();
  read(db, 'name\nsecret\n');
  db.run('CREATE VIRTUAL TABLE packed USING column_index(input=sales)');
  for (const table of tablesOf(db).filter(({ name }) => name === 'sales')) remove(db, table);
  assert.deepEqual(tablesOf(db), []);
  assert.ok(!Buffer.from(db.serialize()).includes('secret'));
});

test('an import that fails or is stopped changes nothing', async () => {
  const db = await open();
  read(db, CLEAN);
  const before = db.run('SELECT * FROM sales');
  assert.throws(() => read(db, 'a,b\n1,2\n"3,4\n5,6\n', { replace: true }), /row 3 a quote/);
  assert.throws(() => read(db, '\n\n'), /it is empty/);
  const long = Buffer.from(`n\n${'1\n'.repeat(20_000)}`);
  for (const stopAt of [0.1, 0.9]) {
    const progress = (/** @type {number} */ done) => (db.shouldStop = () => done > stopAt);
    assert.throws(() => importCsv(db, 'sales.csv', long, { replace: true }, progress), /interrupted/);
    db.shouldStop = () => false;
    assert.deepEqual(db.run('SELECT * FROM sales'), before);
  }
});

test("a file's name hides nothing of SQLite's or almanac's", async () => {
  const db = await open();
  const names = ['almanac_warnings', 'sqlite_schema', 'pragma_table_list', 'timeseries', 'json_each', '2024 sales'];
  const tables = names.map((name) => read(db, CLEAN, { replace: true }, `${name}.csv`).table);
  const expected = 't_almanac_warnings t_sqlite_schema t_pragma_table_list timeseries_2 json_each_2 t_2024_sales';
  assert.equal(tables.join(' '), expected);
});

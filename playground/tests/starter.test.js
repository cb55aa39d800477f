// The starter model for a table, with no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { writeStarter } from '../page/starter/definition';
import { importCsv } from '../worker/csv_import';
import { quoted } from '../worker/text';
import { open } from './built.js';
import { linesOf, queryOf } from './querying.js';

/**
 * Imports the table t from lines such as 'north|5', and runs its starter twice.
 * @param {string[]} lines
 * @param {{answers?: number[], decimalMark?: '.' | ',', setup?: string}} how
 */
async function start(lines, { answers = [], decimalMark, setup = '' } = {}) {
  const db = await open();
  db.run(setup);
  const text = lines.map((line) => line.split('|').map(quoted).join(';')).join('\n');
  const imported = importCsv(db, 't.csv', Buffer.from(text), { separator: ';', headerRow: 1, decimalMark });
  assert.ok('table' in imported);
  /** @type {string[]} */
  const asked = [];
  const { model, sql } = await writeStarter(queryOf(db), imported, (question, choices) => {
    asked.push([question, ...choices].join(' / '));
    return Promise.resolve(answers[asked.length - 1] ?? assert.fail(`it asked: ${question}`));
  });
  assert.equal(asked.length, answers.length);
  db.run(sql);
  db.run(sql);
  /** @param {string} question */
  const ask = (question) => linesOf(db.run(question));
  /** @param {string} kind */
  const fields = (kind) => ask(`SELECT name FROM almanac_fields WHERE kind = '${kind}'`);
  return { db, imported, model, sql, asked, ask, dimensions: fields('dimension'), measures: fields('measure') };
}

test('it has the time, the labels as dimensions, sums and a count, and a column index', async () => {
  const { sql, ask } = await start(['id|sold|shop|zip|qty', '1|2024-01-05|a|01067|2', '2|2024-02-05|a|10115|3']);
  assert.equal(
    sql,
    `-- A first model of the file. Change it, and run it again.
CREATE VIRTUAL TABLE IF NOT EXISTS t_columns USING column_index(input=t);
DROP TABLE IF EXISTS t_model;
CREATE VIRTUAL TABLE t_model USING model(
  input=(table=t, time=sold),
  dimensions=(shop, id, zip),
  measures=(total_qty='sum(qty)', row_count='count(*)'));`,
  );
  assert.deepEqual(ask("SELECT month, total_qty, row_count FROM t_model('month')"), ['2024-01|2|1', '2024-02|3|1']);
  assert.match(ask("SELECT almanac_explain('t_model')").join(), /t_columns/);
});

test('the order of day and month is asked, unless a value anywhere in the column tells it', async () => {
  const lines = ['on|n', '01/01/2024|1', ...Array.from({ length: 600 }, () => '03/04/2024|1')];
  const months = "SELECT month FROM t_model('month')";
  const asked = await start(lines, { answers: [1] });
  const question = 'on holds 03/04/2024. Which day is that? / Day first: 3 April 2024 / Month first: 4 March 2024';
  assert.deepEqual([asked.asked, asked.ask(months)], [[question], ['2024-01', '2024-03']]);
  assert.deepEqual((await start(lines, { answers: [0] })).ask(months), ['2024-01', '2024-04']);
  assert.deepEqual((await start([...lines, '13/04/2024|1'])).ask(months), ['2024-01', '2024-04']);
  assert.deepEqual((await start([...lines, '03/13/2024|1'])).ask(months), ['2024-01', '2024-03']);
  const short = await start(['on|n', '12/25/10 8:26|1'], { answers: [2] });
  assert.deepEqual(short.ask(months), ['1910-12']);
});

test('periods and counted times are times, but other numbers are not', async () => {
  for (const [name, cell, unit, period] of /** @type {const} */ ([
    ['Year', '2021', 'year', '2021'],
    ['p', 'Q3 2024', 'quarter', '2024-Q3'],
    ['p', '2024-W05', 'week', '2024-W05'],
    ['p', 'Jan 2024', 'month', '2024-01'],
    ['period', '202402', 'month', '2024-02'],
    ['d', '20240105', 'day', '2024-01-05'],
    ['d', '05.01.2024', 'day', '2024-01-05'],
    ['created_at', '1700000000', 'day', '2023-11-14'],
    ['Order Date', '45296', 'day', '2024-01-05'],
  ])) {
    const { ask } = await start([`${name}|n`, `${cell}|7`]);
    assert.deepEqual(ask(`SELECT ${unit}, total_n FROM t_model('${unit}')`), [`${period}|7`]);
  }
  const { measures } = await start(['overtime|salary|stock', '45296|202401|2021']);
  assert.deepEqual(measures, ['total_overtime', 'total_salary', 'total_stock', 'row_count']);
});

test('a last line with no time is counted only if the user says so', async () => {
  const lines = ['day|n', '2024-01-01|1', '2024-01-02|2', 'Both days|3'];
  assert.deepEqual((await start(lines, { answers: [0] })).ask('SELECT total_n FROM t_model'), ['3']);
  const counted = await start(lines, { answers: [1] });
  assert.deepEqual(counted.ask('SELECT total_n FROM t_model'), ['6']);
  assert.deepEqual(counted.ask("SELECT total_n FROM t_model('month')"), ['3']);
});

test('numbers in text get their decimal mark and their units', async () => {
  const total = 'SELECT total_x FROM t_model';
  for (const [cells, sum, option] of /** @type {const} */ ([
    [['$1,243.11', '-$5.00', 'n/a'], '1238.11', "decimal_mark='.', unit_marks=('$')"],
    [['969,44 €', '1.000 €'], '1969.44', "decimal_mark=',', unit_marks=('€')"],
    [['1.5', '#DIV/0!', '2'], '3.5', "missing_values=('#DIV/0!')"],
    [['12 kg', '1 200 kg'], '1212', "unit_marks=('kg')"],
  ])) {
    const { ask, sql } = await start(['x', ...cells]);
    assert.deepEqual(ask(total), [sum]);
    assert.ok(sql.includes(option), sql);
  }
  assert.deepEqual((await start(['x', '1.000', '2.500', '-'], { decimalMark: ',' })).ask(total), ['3500']);
  const mixed = await start(['x|y', '1.5|2,5', 'n/a|n/a']);
  assert.deepEqual(mixed.ask('SELECT total_x, total_y FROM t_model'), ['1.5|2.5']);
});

test('codes are labels, and so are amounts that cannot be added', async () => {
  const { dimensions, measures } = await start(['a|b|c|d|e', 'C5363|shop 7|007|$5|5k', 'C5364|shop 8|12|€6|7']);
  assert.deepEqual([dimensions, measures], [['a', 'b', 'c', 'd', 'e'], ['row_count']]);
  const stores = await start(['on|filiale|n', '2024-01-01|7|5', '2024-01-01|8|6', '2024-01-02|7|9']);
  assert.deepEqual(stores.dimensions, ['filiale']);
  const named = await start(['CUSTOMERID|order_id|paid|order', '12583|7.0|3|-2.5']);
  assert.deepEqual(named.dimensions, ['CUSTOMERID', 'order_id']);
});

test('any name stays a name', async () => {
  const labels = ['Month', 'dimensions', 'row_id', 'it\'s "x", y', 'a=b', 'select', 'total_at', 'cell', 'a -- b'];
  const { ask, dimensions, measures } = await start([
    ['day', ...labels, 'at', 'Net Sales', 'grouping', 'true'].join('|'),
    ['2024-01-05', ...labels.map((_, at) => `v'${String(at)}`), '2', '3', '4', 'x'].join('|'),
  ]);
  assert.deepEqual(dimensions, ['Month_in_file', 'dimensions_in_file', 'row_id_in_file', ...labels.slice(3)]);
  assert.deepEqual(measures, ['total_at_2', 'total Net Sales', 'total_grouping', 'row_count']);
  const all = [...dimensions, ...measures].map(quoted).join();
  assert.deepEqual(ask(`SELECT month, ${all} FROM t_model('row_id')`), [
    "2024-01|v'0|v'1|v'2|v'3|v'4|v'5|v'6|v'7|v'8|2|3|4|1",
  ]);
});

test('a column may have the name of any that a model has', async () => {
  const { ask } = await start(['on', '2024-01-05']);
  const own = ask(
    "SELECT name FROM pragma_table_xinfo('t_model') WHERE name <> 'row_count' AND name NOT GLOB 'almanac:*'",
  );
  const { dimensions } = await start([['on', ...own].join('|'), ['2024-01-05', ...own.map(() => 'x')].join('|')]);
  assert.deepEqual(
    dimensions,
    own.map((name) => `${name}_in_file`),
  );
});

test("it takes no other table's name, but that of an earlier starter", async () => {
  const { db, imported, model, ask } = await start(['n', '1'], { setup: 'CREATE TABLE T_MODEL AS SELECT 42' });
  assert.deepEqual([model, ask('SELECT * FROM t_model')], ['t_model_2', ['42']]);
  const again = await writeStarter(queryOf(db), imported, () => assert.fail());
  assert.equal(again.model, 't_model_2');
});

test('a file may have no rows, or very many columns', async () => {
  assert.deepEqual((await start(['a|b'])).dimensions, ['a', 'b']);
  const numbers = Array.from({ length: 150 }, (_, at) => String(at + 1));
  const { ask } = await start([
    numbers.map((n) => `c${n}`).join('|'),
    numbers.map((n) => (+n % 2 ? `x${n}` : n)).join('|'),
  ]);
  assert.deepEqual(ask("SELECT c149, total_c150 FROM t_model('c149') WHERE c147 = 'x147'"), ['x149|150']);
});

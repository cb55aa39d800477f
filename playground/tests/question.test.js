// Explore's questions, totals and rows against plain SQL, with no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { answerTo } from '../page/explore/answer';
import { factsBehind } from '../page/explore/facts';
import { valuesOf } from '../page/explore/field_values';
import { modelsIn } from '../page/explore/model';
import { openingQuestion } from '../page/explore/opening';
import { PERIOD_TYPES } from '../page/explore/period_types';
import { fieldsOf, fitted } from '../page/explore/question';
import { writerFor } from '../page/explore/writing';
import { quoted } from '../worker/text';
import { open } from './built.js';
import { linesOf, queryOf, randomNumbers } from './querying.js';

/** @typedef {import('../page/explore/question').Question} Question */
/** @typedef {import('../library/almanac').Value} Value */

const SHOP = `
  CREATE TABLE sale(day, shop, amount);
  INSERT INTO sale VALUES ('2023-02-10', 'a', 10), ('2024-01-15', 'a', 30), ('2024-02-05', 'b', 50), ('2024-02-20', 'c', 20);
  CREATE TABLE budget(month, shop, planned);
  INSERT INTO budget VALUES ('2024-02', 'Émile*', 40);
  CREATE VIRTUAL TABLE m USING model(input=(table=sale, time=day), input=(table=budget, time=month, plan=true),
    dimensions=shop, measures=(revenue='sum(amount)', target='sum(planned)', share='revenue / revenue AT (ALL)',
    percent='100 * "Share"', change='revenue - revenue AT (PP)'))`;

/** @param {string} sql */
async function explore(sql) {
  const db = await open();
  db.run(sql);
  const query = queryOf(db);
  const [model = assert.fail('there is no model')] = await modelsIn(query);
  /** @param {Partial<Question>} parts */
  const questionOf = (parts) =>
    fitted(
      { measures: [], groups: [], grain: '', periodType: 'PERIOD', from: '', to: '', filters: [], ...parts },
      model,
    );
  /** The table's lines, where a total has fewer cells. @param {Partial<Question>} parts */
  const table = async (parts) => {
    const { lines, total } = await answerTo(query, model, questionOf(parts));
    return linesOf([...lines, ...(total ? [total] : [])].map(({ keys, values }) => [...keys, ...values]));
  };
  /** @param {Partial<Question>} parts @param {Value[]} keys */
  const facts = async (parts, ...keys) => {
    const question = questionOf(parts);
    return linesOf((await factsBehind(query, model, question, { keys, measure: question.measures[0] ?? '' })).rows);
  };
  return { db, query, model, questionOf, table, facts };
}

test('each number of a random question, and the rows behind it, are those of plain SQL', async () => {
  const random = randomNumbers(7);
  /** @template T @param {readonly T[]} items */
  const pick = (items) => /** @type {T} */ (items[Math.floor(random() * items.length)]);
  /** @type {Record<string, Value[]>} */
  const domains = { 'it\'s "x"': ["o'neil", 'a\0b', '', null, 'x'], order: [1n, 2.5, null, -3n] };
  const [first = '', second = ''] = Object.keys(domains).map(quoted);
  const { db, query, model, questionOf } = await explore(`CREATE TABLE t(at, ${first}, ${second}, n);
    CREATE VIRTUAL TABLE "my model" USING model(input=(table=t, time=at), dimensions=(${first}, ${second}),
      measures=("all n"='sum(n)', kinds='count(DISTINCT n)'))`);
  for (let row = 0; row < 200; row++) {
    const day = row % 40 === 0 ? null : new Date(Date.UTC(2023, 9, 1 + random() * 200)).toISOString().slice(0, 10);
    db.run('INSERT INTO t VALUES (?, ?, ?, ?)', [day, ...Object.values(domains).map(pick), BigInt(row % 17)]);
  }
  for (let round = 0; round < 60; round++) {
    const filters = Object.entries(domains).flatMap(([field, all]) => {
      const values = all.filter((value) => value !== null && random() < 0.6);
      return pick([
        [],
        [],
        [{ field, values, isNegated: random() < 0.4 }],
        [{ field, values: [null], isNegated: false }],
      ]);
    });
    const question = questionOf({
      measures: ['all n', 'kinds'],
      groups: Object.keys(domains).filter(() => random() < 0.5),
      grain: pick(['', 'month', 'year']),
      from: pick(['', '2023-11-12']),
      to: pick(['', '2024-03-20']),
      filters,
    });
    const { grain, from, to } = question;
    const fields = fieldsOf(question).map(
      (field) => ({ month: 'substr(at, 1, 7)', year: 'substr(at, 1, 4)' })[field] ?? quoted(field),
    );
    const active = filters.filter(({ values }) => values.length > 0);
    const where = [
      grain + from + to === '' ? '1' : `at BETWEEN '${from}' AND '${to || '9'}'`,
      ...active.map(({ field, values, isNegated }) =>
        values[0] === null
          ? `${quoted(field)} IS ?`
          : `${quoted(field)} ${isNegated ? 'NOT' : ''} IN (${values.map(() => '?').join()})`,
      ),
    ];
    /** @param {string} select @param {Value[]} keys */
    const plain = (select, keys, rest = '') => {
      const conditions = [...where, ...keys.map((_, at) => `${fields[at] ?? ''} IS ?`)].join(' AND ');
      return db.run(`SELECT ${select} FROM t WHERE ${conditions} ${rest}`, [
        ...active.flatMap(({ values }) => values),
        ...keys,
      ]);
    };
    /** @param {number} depth */
    const groupCount = (depth) =>
      depth === 0 ? 1 : plain('1', [], `GROUP BY ${fields.slice(0, depth).join()}`).length;

    const answer = await answerTo(query, model, question);
    const lines = [...answer.lines, ...(answer.total ? [answer.total] : [])];
    const depths = new Set(groupCount(fields.length) > 0 ? [fields.length, Math.min(1, fields.length), 0] : []);
    assert.equal(
      lines.length,
      [...depths].map(groupCount).reduce((a, b) => a + b, 0),
      answer.detail.sql,
    );
    for (const { keys, values } of lines) {
      assert.deepEqual([values], plain('sum(n), nullif(count(DISTINCT n), 0)', keys), answer.detail.sql);
    }
    const { keys } = pick([...lines, { keys: [] }]);
    const facts = await factsBehind(query, model, question, { keys, measure: 'all n' });
    assert.deepEqual(
      facts.rows.map((row) => row.slice(0, 3)),
      plain('rowid, at, n', keys),
      facts.sql,
    );
  }
});

test('groups come with the greatest first, each above its total, until a head sorts them', async () => {
  const { table } = await explore(SHOP);
  const question = { grain: 'year', groups: ['shop'] };
  assert.deepEqual(await table(question), [
    '2023|a|10',
    '2023|10',
    '2024|b|50',
    '2024|a|30',
    '2024|c|20',
    '2024|100',
    '110',
  ]);
  const newest = await table({ ...question, order: { by: 'year', isDescending: true } });
  assert.deepEqual(newest.slice(0, 4), ['2024|a|30', '2024|b|50', '2024|c|20', '2024|100']);
});

test('a total that would mislead is left blank', async () => {
  const { table } = await explore(SHOP);
  const filters = [{ field: 'shop', values: ['b', 'c'], isNegated: false }];
  const shares = await table({ measures: ['revenue', 'percent'], groups: ['shop'], filters, from: '2024-01-01' });
  assert.deepEqual(shares, ['b|50|50', 'c|20|20', '70|null']);
  assert.deepEqual(await table({ measures: ['revenue', 'change'], grain: 'year' }), [
    '2023|10|null',
    '2024|100|90',
    '110|null',
  ]);
  assert.deepEqual(await table({ grain: 'month', periodType: 'YTD', from: '2024-01-01' }), [
    '2024-01|30',
    '2024-02|100',
  ]);
});

test('each period type works wherever it is offered, and its rows are those of its window', async () => {
  const { model, table, facts } = await explore(SHOP);
  for (const grain of ['', ...model.units.filter((unit) => unit !== 'minute')]) {
    for (const timing of [
      { grain, from: '', to: '' },
      { grain, from: '2024-01-10', to: '2024-02-12' },
    ]) {
      for (const { name } of PERIOD_TYPES.filter(({ suits }) => suits(timing))) {
        const last = (await table({ ...timing, periodType: name }))
          .at(name === 'PERIOD' && grain ? -2 : -1)
          ?.split('|');
        if (!last) continue;
        const rows = await facts({ ...timing, periodType: name }, ...last.slice(0, -1));
        const sum = rows.reduce((total, row) => total + Number(row.split('|')[2]), 0);
        assert.equal(sum, Number(last.at(-1)) || 0, `${name} ${JSON.stringify(timing)}`);
      }
    }
  }
});

test('rows are found for months, for intervals, under trees, and for a measure that one row lacks', async () => {
  const months = await explore(`CREATE TABLE t AS SELECT '2024-01' AS m, 5 AS n UNION ALL SELECT '2024-01', 7;
    CREATE VIRTUAL TABLE temp.m USING model(input=(table=t, time=m), measures=(spread='std_dev(n)'))`);
  assert.deepEqual(await months.facts({ grain: 'year' }, '2024'), ['1|2024-01', '2|2024-01']);

  const fees = await explore(`CREATE TABLE t(fee, since, until);
    INSERT INTO t VALUES (100, '2024-01-01', NULL), (50, '2024-01-10', '2024-02-10');
    CREATE VIRTUAL TABLE m USING model(input=(table=t, from=since, to=until, bounds=half_open), measures=(mrr='sum(fee)'))`);
  assert.deepEqual(await fees.table({ grain: 'month' }), ['2024-01|150', '2024-02|100', '100']);
  assert.deepEqual(await fees.facts({ grain: 'month' }, '2024-01'), ['1|2024-01-31|100', '2|2024-01-31|50']);

  const tree = await explore(`CREATE TABLE account(id, parent); INSERT INTO account VALUES (1, NULL), (2, 1), (3, 1);
    CREATE TABLE t(id, n); INSERT INTO t VALUES (2, 5), (3, 7);
    CREATE VIRTUAL TABLE m USING model(input=t, join=(table=account, on=id),
      dimensions=(line=(tree=account, parent=parent)), measures=(moved='sum(n)'))`);
  assert.deepEqual(await tree.table({ groups: ['line'] }), ['1|12', '3|7', '2|5', '12']);
  assert.deepEqual(await tree.facts({ groups: ['line'] }, 1n), ['1|5', '2|7']);
});

test('a total follows the collation of its label', async () => {
  const { table } = await explore(`CREATE TABLE t(a COLLATE NOCASE, b); INSERT INTO t VALUES ('x', 1), ('X', 2);
    CREATE VIRTUAL TABLE m USING model(input=t, dimensions=(a, b), measures=(n='count(*)'))`);
  assert.deepEqual((await table({ groups: ['a', 'b'] })).slice(2), ['x|2', '2']);
});

test("a filter offers every input's values, and finds them in any letter case", async () => {
  const { query, model } = await explore(SHOP);
  /** @param {string} search */
  const found = async (search) => (await valuesOf(query, model, 'shop', search)).rows.map(([value]) => value);
  assert.deepEqual(await found(''), ['a', 'b', 'c', 'Émile*']);
  assert.deepEqual([await found('éM'), await found('*'), await found("'[")], [['Émile*'], ['Émile*'], []]);
});

test('a model of months offers no hours, and a question by the hour gives them up', async () => {
  const { model, questionOf } = await explore(`CREATE TABLE t AS SELECT '2024-01' AS m;
    CREATE VIRTUAL TABLE m USING model(input=(table=t, time=m, input_unit=month), measures=(n='count(*)'))`);
  assert.deepEqual([model.units.includes('hour'), questionOf({ grain: 'hour' }).grain], [false, '']);
});

test('a model opens at a grain that suits its span', async () => {
  for (const [days, grain] of /** @type {const} */ ([
    [0.5, 'hour'],
    [20, 'day'],
    [400, 'month'],
    [20_000, 'year'],
  ])) {
    const { query, model } = await explore(`CREATE VIRTUAL TABLE m USING model(time=day, measures=(n='count(*)'),
      input=(SELECT datetime('2000-01-01', (value * 3) || ' hours') AS day FROM generate_series(1, ${String(days * 8)})))`);
    assert.equal((await openingQuestion(query, model)).grain, grain);
  }
});

test('numbers are rounded only where they have many decimals, and never to nothing', () => {
  /** @param {Value[]} column */
  const written = (...column) => column.map(writerFor(column));
  assert.deepEqual(written(9007199254740993n, null, 'x'), ['9,007,199,254,740,993', '', 'x']);
  assert.deepEqual(written(1234.5, -7n, 0.125), ['1,234.500', '-7.000', '0.125']);
  assert.deepEqual(written(1 / 3, 0), ['0.3333', '0.0000']);
  assert.deepEqual(written(1000 / 3, 0.00004), ['333.33', '4E-5']);
});

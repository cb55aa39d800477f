// The module's own interface. tests/platforms runs the SQL scripts on it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { MODULE, ROOT } from '../tools/places.js';
import { open } from './built.js';

const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';

test("the manual's example prints what the manual says", () => {
  const manual = readFileSync(join(ROOT, 'docs/playground.md'), 'utf8');
  const [, code = '', printed] = /```js\n([^]*?\/\/ (.*)\n)```/.exec(manual) ?? [];
  const input = code.replace('./almanac.mjs', MODULE);
  assert.equal(execFileSync('node', ['--input-type=module'], { input, encoding: 'utf8' }).trim(), printed);
});

test('every kind of value comes back as it went in', async () => {
  const db = await open();
  const texts = ['', '\uFEFFé\0😀', 'é'.repeat(100_000)];
  const values = [
    null,
    -(2n ** 63n),
    2n ** 63n - 1n,
    1,
    0.1,
    Infinity,
    new Uint8Array(),
    Uint8Array.of(0, 255),
    ...texts,
  ];
  for (const value of values) assert.deepEqual(db.run('SELECT ?', [value]), [[value]]);
});

test('misuse is an error that says so', async () => {
  const db = await open();
  assert.throws(() => db.run('SELECT ?', [2n ** 63n]), /does not fit/);
  assert.throws(() => db.run('SELECT ?, ?', [1n]), /2 parameters, but 1/);
  // @ts-expect-error -- a caller without types
  assert.throws(() => db.run('SELECT ?', [true]), /parameter 1 must be/);
  assert.throws(() => db.run('SELECT 1;\0SELECT 2'), /NUL/);
  assert.throws(() => [...db.statements('SELECT 1')][0]?.rows().next(), /before you ask for the next/);
  db.run('BEGIN');
  assert.throws(() => db.serialize(), /COMMIT or ROLLBACK/);
  db.close();
  assert.throws(() => db.run('SELECT 1'), /closed/);
  await assert.rejects(open(new Uint8Array(4096).fill(7)), { code: 26, message: 'file is not a database' });
  // @ts-expect-error -- a caller without types
  await assert.rejects(open('shop.db'), /bytes/);
});

test('an error tells where its token is, and double-quoted strings can be forbidden', async () => {
  const db = await open();
  const sql = `SELECT '😀é'; SELECT "typo"`;
  assert.deepEqual(db.run(sql), [['typo']]);
  db.forbidDoubleQuotedStrings();
  assert.throws(() => db.run(sql), { offset: sql.indexOf('"') });
  assert.throws(() => db.run('SELECT * FROM nowhere'), { offset: undefined });
});

test('the data version changes with a commit, and not with a read', async () => {
  const first = await open();
  first.run('CREATE TABLE t(n); CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=(), summary=n)');
  for (const db of [first, await open(first.serialize())]) {
    const before = db.dataVersion;
    db.run('SELECT * FROM s');
    assert.equal(db.dataVersion, before);
    db.run('INSERT INTO t VALUES (1)');
    assert.notEqual(db.dataVersion, before);
  }
});

test('a database goes through its bytes, and can grow afterwards', async () => {
  const first = await open();
  assert.deepEqual((await open(first.serialize())).run('SELECT count(*) FROM sqlite_schema'), [[0n]]);
  first.run("CREATE VIRTUAL TABLE k USING key_store(first=7); SELECT supernatural_key('k', 'ann')");
  const second = await open(first.serialize());
  second.run("SELECT supernatural_key('k', value) FROM generate_series(1, 5000)");
  assert.deepEqual(second.run("SELECT supernatural_key('k', 'ann'), max(key) FROM k"), [[7n, 5007n]]);
});

test('shouldStop ends SQL and operators, and undoes the statement', async () => {
  const db = await open();
  db.run(`CREATE TABLE t(i); CREATE VIRTUAL TABLE s USING squash(input=(${ENDLESS}), dimensions=(), summary=i)`);
  for (const sql of [`INSERT INTO t ${ENDLESS}`, 'SELECT * FROM s']) {
    let asked = 0;
    db.shouldStop = () => ++asked > 100;
    assert.throws(() => db.run(sql), { code: 9 });
  }
  db.shouldStop = () => false;
  assert.deepEqual(db.run('SELECT count(*) FROM t'), [[0n]]);
});

test('a lack of memory is an error, and the database carries on', async () => {
  const db = await open();
  const input = `(SELECT i, zeroblob(20000000) || i AS wide FROM (${ENDLESS}))`;
  db.run(`CREATE VIRTUAL TABLE s USING squash(input=${input}, dimensions=wide, summary=i)`);
  assert.throws(() => db.run('SELECT count(*) FROM s'), /memory/);
  db.run("SELECT almanac_config('memory_limit', 50000000)");
  assert.throws(() => db.run('SELECT count(*) FROM s'), /memory_limit of 50000000/);
  assert.deepEqual(db.run('SELECT length(randomblob(100000000))'), [[100000000n]]);
});

test('it stays on one thread, however many are asked for', async () => {
  const db = await open();
  db.run(`SELECT almanac_config('threads', 4);
    CREATE TABLE t AS SELECT value % 2 AS k, value AS v FROM generate_series(1, 400000);
    CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=k, summary=v)`);
  assert.deepEqual(db.run('SELECT v FROM s ORDER BY k').flat(), [40000200000n, 40000000000n]);
});

test('the last years of the calendar are in reach of 32 bits', async () => {
  const db = await open();
  db.run(`CREATE TABLE t(day, v); INSERT INTO t VALUES ('9999-11-30', 1), ('9999-12-31', 2);
    CREATE VIRTUAL TABLE r USING timeseries(input=t, time=day, summary=v, period_types=YTD)`);
  assert.deepEqual(db.run('SELECT * FROM r').flat(), ['9999-11', 1n, '9999-12', 3n]);
});

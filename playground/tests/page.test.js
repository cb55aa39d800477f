import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { ROOT } from '../tools/places.js';
import { ENDLESS, file, folder, sqlite3, visit } from './visitor.js';

visit('it opens on a sample with a chart and a warning beside it, which can be run again', async (visitor) => {
  assert.deepEqual(await visitor.chart('line'), ['Line chart of MONTH amount by period', 3]);
  assert.match(await visitor.problems(), /non_numeric\s+amount holds 'n\/a'/);
  const [result, warning] = [await visitor.result.boundingBox(), await visitor.page.locator('.problem').boundingBox()];
  assert.ok(result && warning && warning.y === result.y && warning.x > result.x + result.width);
  await visitor.result.getByRole('combobox').selectOption('YTD amount');
  assert.deepEqual(await visitor.chart('line'), ['Line chart of YTD amount by period', 3]);
  await visitor.press('Run');
  assert.match(await visitor.idle(), /^Ran 3 statements/);
});

visit('every sample and recipe runs, and keeps its own tables and text', async (visitor) => {
  await visitor.run('CREATE TABLE mine AS SELECT 42 AS n');
  const recipes = await visitor.page.locator('optgroup[label=Recipes] option').allTextContents();
  assert.equal(recipes.length, readdirSync(join(ROOT, 'sql')).length);
  for (const name of ['Flats and rents', 'Greenhouse sensor', ...recipes]) {
    assert.match(await visitor.choose(name), /^Ran/, `${name}: ${await visitor.problems()}`);
    assert.ok((await visitor.rows()).length > 1, name);
  }
  await visitor.press('Run');
  assert.match(await visitor.idle(), /^Failed/);
  assert.match(await visitor.problems(), /already exists.*start afresh/);
  await visitor.press('Start afresh');
  assert.match(await visitor.idle(), /^Ran/);

  await visitor.choose('Bakery sales');
  assert.equal(await visitor.editor.innerText(), 'CREATE TABLE mine AS SELECT 42 AS n');
  await visitor.run('SELECT * FROM mine');
  assert.deepEqual(await visitor.rows(), ['n', '42']);
});

visit('the chart suits the result', async (visitor) => {
  await visitor.choose('Flats and rents');
  assert.deepEqual(await visitor.chart('bar'), ['Timeline of 11 intervals', 11]);
  await visitor.choose('Greenhouse sensor');
  assert.deepEqual(await visitor.chart('line'), ['Line chart of high, mean, low by time', 3]);

  /** @param {string} columns @param {string} rows */
  const show = (columns, rows) => visitor.run(`WITH t(${columns}) AS (VALUES ${rows}) SELECT * FROM t`);
  await show('shop, period, n', "(1, '2024-Q1', 5), (1, '2024-Q2', 6), (2, '2024-Q1', 7), (2, '2024-Q2', NULL)");
  assert.deepEqual(await visitor.chart('line'), ['Line chart of n by period', 2]);
  await show('day, shop_id, n', "('2024-01-01', 1, '5'), ('2024-01-01', 1, '6'), ('2024-01-02', 1, '7')");
  assert.deepEqual(await visitor.chart('dot'), ['Line chart of n by day', 3]);
  assert.equal((await visitor.chart('line'))[1], 0);
  await show(
    'who, start, "end"',
    "('a', NULL, '2024-02-01'), ('b', '2024-01-01', '9999-12-31'), ('c', '2024-03-01', '2024-01-01')",
  );
  assert.deepEqual(await visitor.chart('bar'), ['Timeline of 2 intervals', 2]);
  assert.match(await visitor.result.locator('figcaption').innerText(), /all but 1 inverted interval/);
  await show('name, n', "('a', 1), ('b', 2)");
  assert.equal(await visitor.result.locator('figure').count(), 0);
});

visit('an error names its line, and what ran before it stays', async (visitor) => {
  const status = await visitor.run("CREATE TABLE t AS SELECT 'é' AS a;\nSELECT * FROM t;\n\n-- next\nSELECT b FROM t;");
  assert.equal(status, 'Failed after 2 statements.');
  assert.match(await visitor.page.getByRole('alert').innerText(), /line 5\s+no such column: b/);
  assert.deepEqual(await visitor.rows(), ['a', 'é']);
  await visitor.run('.tables');
  assert.match(await visitor.problems(), /Dot commands/);
});

visit('the editor completes operators, options, functions, tables and columns', async (visitor) => {
  /** @type {[before: string, typed: string, completed: string][]} */
  const cases = [
    ['CREATE VIRTUAL TABLE x USING ', 'timeser', 'timeseries'],
    ['CREATE VIRTUAL TABLE x USING timeseries(input=sales, ', 'period_ty', 'period_types='],
    ['CREATE VIRTUAL TABLE x USING temporal_join(input=(table=sales, ', 'key_da', 'key_date='],
    ["SELECT period_of(day, 'week', '", 'week_st', 'week_start='],
    ['SELECT ', 'almanac_spark', 'almanac_sparkline'],
    ['SELECT * FROM ', 'repor', 'report'],
    ['SELECT * FROM sales AS s WHERE s.', 'cust', 'customer'],
    ['SELECT ', 'SMLY', '"SMLY amount"'],
  ];
  for (const [before, typed, completed] of cases) {
    await visitor.write(before);
    await visitor.page.keyboard.type(typed);
    const label = completed.replace(/["=]/g, '');
    await visitor.page.locator('.cm-completionLabel').getByText(label, { exact: true }).first().click();
    assert.equal(await visitor.editor.innerText(), before + completed);
  }
});

visit('a CSV file is read as .import reads it', async (visitor) => {
  const text =
    '\uFEFFid,a b,,n,N\r\n007,"x, ""y""\r\nz", é ,1.50,\r\n2,5" nail,"",3,"q"\n\n3,short\r\n4,b,c,d,e,extra\n';
  const path = file('2024 sales.csv', text);
  await visitor.open(path);
  assert.match(await visitor.problems(), /Read 5 rows into t_2024_sales[^]*2 rows had fewer[^]*1 row had more.*row 6/);
  const saved = await visitor.download('Download database');
  const dump = [
    '.mode quote',
    'SELECT * FROM t_2024_sales',
    "SELECT name, type FROM pragma_table_info('t_2024_sales')",
  ];
  assert.equal(sqlite3(saved, ...dump), sqlite3(':memory:', `.import --csv '${path}' t_2024_sales`, ...dump));
});

visit('other separators are found, and a bad file changes nothing', async (visitor) => {
  await visitor.open(file('a.csv', 'name;price\nCafé;1,50\n'));
  assert.deepEqual(await visitor.rows(), ['name|price', 'Café|1,50']);
  await visitor.open(file('a.tsv', '\uFEFFx\ty\r\nå\t2\r\n'));
  assert.deepEqual(await visitor.rows(), ['x|y', 'å|2']);

  const damaged = file('cut.db', `SQLite format 3\0${'x'.repeat(200)}`);
  const bad = [file('quote.csv', 'a,b\n1,2\n"3,4\n5,6\n'), file('empty.csv', ''), damaged];
  assert.equal(await visitor.open(...bad), 'Opened 0 of 3 files.');
  assert.match(await visitor.problems(), /row 3 a quote[^]*it is empty[^]*not a database/);
  const notUtf8 = {
    'b.csv': Buffer.from('name\nCafé\n', 'latin1'),
    'b.txt': Buffer.from('\uFEFFname\nCafé\n', 'utf16le'),
    'b.xlsx': Buffer.from('PK\x03\x04\0\xec', 'latin1'),
  };
  for (const [name, bytes] of Object.entries(notUtf8)) {
    assert.equal(await visitor.open(file(name, bytes)), 'Opened 0 of 1 file.');
    assert.match(await visitor.problems(), /save a spreadsheet as "CSV UTF-8"/);
  }
  await visitor.run('SELECT name FROM sqlite_schema');
  assert.deepEqual(await visitor.rows(), ['name', 'a', 'a_2']);
});

visit('a file can be dropped, even on the editor', async (visitor) => {
  const dataTransfer = await visitor.page.evaluateHandle(() => {
    const dragged = new DataTransfer();
    dragged.items.add(new File(['x\n1\n'], 'order.csv'));
    return dragged;
  });
  await visitor.editor.dispatchEvent('drop', { dataTransfer });
  await visitor.idle();
  assert.deepEqual(await visitor.rows(), ['x', '1']);
  assert.equal(await visitor.editor.innerText(), 'SELECT * FROM "order" LIMIT 1000;');
});

visit('a database is opened, changed and downloaded, and its operators come along', async (visitor) => {
  const path = join(folder, 'shop.sqlite');
  sqlite3(path, 'PRAGMA journal_mode = wal', 'CREATE TABLE t(k, v); INSERT INTO t VALUES (1, 2), (1, 3)');
  await visitor.open(path);
  assert.deepEqual(await visitor.rows(), ['k|v', '1|2', '1|3']);
  assert.match(await visitor.problems(), /write-ahead log/);
  await visitor.run(
    'INSERT INTO t VALUES (1, 4); CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=k, summary=v)',
  );
  const saved = await visitor.download('Download database');
  assert.equal(sqlite3(saved, 'SELECT sum(v) FROM t', 'PRAGMA integrity_check(t)'), '9\nok');
  await visitor.open(saved);
  await visitor.run('SELECT * FROM s');
  assert.deepEqual(await visitor.rows(), ['k|v', '1|9']);
});

visit('text stays text, on the page and in a spreadsheet', async (visitor) => {
  const markup = '<img src=x onerror=alert(1)>';
  await visitor.open(file('<b>.csv', `${markup},day,n\n${markup},2024-01-01,1\nb,2024-01-01,2\nb,2024-01-02,3\n`));
  assert.equal((await visitor.rows())[1], `${markup}|2024-01-01|1`);
  await visitor.chart('line');
  assert.deepEqual(await visitor.result.locator('.key').allTextContents(), [markup, 'b']);
  await visitor.run(`SELECT "${markup}" FROM "${markup}"`);
  assert.match(await visitor.problems(), /no such table: <img/);
  assert.equal(await visitor.page.locator('main img, main b').count(), 0);

  await visitor.run(`SELECT column1 AS "=h", 1 AS b FROM (VALUES ('=1+1'), ('+A1'), ('-2+3'), ('@x'), (' =1'), (char(9) || 'a'),
    ('=a' || char(10) || 'b'), ('-5'), (-5), ('é"'), (NULL), (''), (9223372036854775807), (0.1 + 0.2), (x'00ff'))`);
  const cells = ['"\'=1+1"', '"\'+A1"', '"\'-2+3"', '"\'@x"', '"\' =1"', '"\'\ta"', '"\'=a\nb"', '"-5"', '-5', '"é"""'];
  cells.push('', '""', '9223372036854775807', '0.30000000000000004', '"x\'00ff\'"');
  const csv = readFileSync(await visitor.download('Download CSV'), 'utf8');
  assert.equal(csv, `\uFEFF"'=h","b"\r\n${cells.map((cell) => `${cell},1\r\n`).join('')}`);
});

visit('a long query can be stopped, and the tables are kept', async (visitor) => {
  await visitor.run(`CREATE TEMP TABLE kept AS SELECT 1 AS i;
    CREATE VIRTUAL TABLE s USING squash(input=(${ENDLESS}), dimensions=(), summary=i)`);
  for (const sql of [ENDLESS, `INSERT INTO kept ${ENDLESS}`, 'SELECT * FROM s']) {
    await visitor.write(`${sql}; DROP TABLE kept`);
    await visitor.press('Run');
    await visitor.press('Stop');
    assert.equal(await visitor.idle(), 'Stopped after 0 statements. The tables are kept.');
  }
  await visitor.write(`BEGIN; INSERT INTO kept ${ENDLESS}`);
  await visitor.press('Run');
  await visitor.page.keyboard.press('Escape');
  await visitor.idle();
  assert.match(await visitor.problems(), /transaction was undone/);
  await visitor.run('SELECT count(*) AS n FROM kept UNION ALL SELECT count(*) FROM sales');
  assert.deepEqual(await visitor.rows(), ['n', '1', '2193']);
});

visit('all of it works by keyboard', async (visitor) => {
  const { page } = visitor;
  const reached = [];
  for (let presses = 0; presses < 13; presses++) {
    await page.keyboard.press('Tab');
    reached.push(await page.locator(':focus').evaluate((at) => at.ariaLabel ?? at.firstChild?.textContent?.trim()));
  }
  assert.deepEqual(reached, [
    ...['Database', 'Open CSV or database', 'Download database', 'SQL', 'Run', 'Stop', 'Start afresh'],
    ...['Download CSV', 'Column to draw', 'Rows', 'report', 'sales', 'Licences'],
  ]);
  await page.getByRole('combobox', { name: 'Database' }).press('ArrowDown');
  await visitor.idle();
  assert.deepEqual(await visitor.chart('bar'), ['Timeline of 11 intervals', 11]);
  await visitor.write('SELECT nothing;\nSELECT 2 AS two');
  await page.keyboard.press('Shift+Home');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await visitor.idle();
  assert.deepEqual(await visitor.rows(), ['two', '2']);
});

visit(
  "it fits a phone's width",
  async (visitor) => {
    for (const name of ['Bakery sales', 'Flats and rents', 'Gauge pipeline']) {
      await visitor.choose(name);
      await visitor.chart('line');
      assert.equal(await visitor.page.evaluate(() => document.documentElement.scrollWidth), 340, name);
      const chart = await visitor.result.locator('.plot svg').boundingBox();
      assert.ok(chart && chart.width > 280 && chart.x + chart.width < 340, name);
    }
  },
  { width: 340, height: 700 },
);

visit('a file of 50 MB is read, reported on, downloaded and opened again', async (visitor, context) => {
  const count = 800_000;
  const lines = Array.from({ length: count }, (_, n) => {
    const day = new Date(Date.UTC(2023, 0, 1 + (n % 730))).toISOString().slice(0, 10);
    return `${String(n)},${day},shop ${String(n % 7)},customer ${String(n % 9973)},"Loaf of rye, thinly sliced",${String(n % 100)}\n`;
  });
  const path = file('big.csv', `id,day,shop,customer,product,amount\n${lines.join('')}`);
  assert.ok(statSync(path).size > 50e6);
  const total = String((count / 100) * 4950);
  /** @template T @param {string} what @param {() => Promise<T>} step */
  const timed = async (what, step) => {
    const began = performance.now();
    const outcome = await step();
    context.diagnostic(`${what}: ${((performance.now() - began) / 1000).toFixed(1)} s`);
    return outcome;
  };

  await visitor.choose('Your tables');
  await visitor.pick(path);
  await visitor.press('Stop');
  await visitor.idle();
  assert.match(await visitor.problems(), /big.csv was not opened/);
  await timed('read the CSV file', () => visitor.open(path));
  assert.match(await visitor.problems(), /Read 800,000 rows into big\./);

  await timed('monthly report', () =>
    visitor.run(`CREATE VIRTUAL TABLE r USING timeseries(input=big, time=day, dimensions=shop, summary=amount,
      dimcounts=customer, period_types=(MONTH, YTD)); SELECT * FROM r`),
  );
  assert.deepEqual(await visitor.chart('line'), ['Line chart of MONTH amount by period', 7]);

  await timed('select all rows', () => visitor.run('SELECT * FROM big'));
  await visitor.press('Show more');
  assert.equal((await visitor.rows()).length, 201);
  const csv = await visitor.download('Download CSV');
  const sums = 'SELECT count(*), sum(amount) FROM t';
  assert.equal(sqlite3(':memory:', `.import --csv '${csv}' t`, sums), `${String(count)}|${total}`);

  const saved = await timed('download the database', () => visitor.download('Download database'));
  assert.ok(statSync(saved).size > 50e6);
  await timed('open the database', () => visitor.open(saved));
  await visitor.run('SELECT sum("MONTH amount") AS total FROM r');
  assert.deepEqual(await visitor.rows(), ['total', total]);
});

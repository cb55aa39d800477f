import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

import { ENDLESS, file, folder, sqlite3, visit } from './visitor.js';

visit('the preview lets the user choose the encoding, the separator and the header', async (visitor) => {
  const { dialog } = visitor;
  await visitor.pick(file('a.csv', Buffer.from('x;y,z\nname;n,m\nCafé;1.000\n', 'latin1')));
  assert.match(await dialog.getByRole('alert').innerText(), /not UTF-8 text; choose its encoding/);
  assert.ok(await dialog.getByRole('button', { name: 'Import' }).isDisabled());
  await dialog.getByLabel('Encoding').selectOption('windows-1252');
  await dialog.getByLabel('Separator').selectOption('Comma');
  await dialog.getByRole('cell', { name: 'Café;1.000' }).waitFor();
  await dialog.getByLabel('Separator').selectOption('Semicolon');
  await dialog.getByLabel('Header row').press('ArrowUp');
  await dialog.locator('.header').getByText('name', { exact: true }).waitFor();
  await visitor.answer('Import');
  await visitor.answer('The point groups thousands');
  assert.equal(await visitor.idle(), 'Opened 1 of 1 file.');
  assert.deepEqual(await visitor.rows(), ['name|n,m', 'Café|1000']);
});

visit("a file's own total is not counted again", async (visitor) => {
  await visitor.open(file('sums.csv', 'shop,amount\na,1\nb,2\nTotal,3\n'), 'Import', 'Leave out the totals');
  assert.match(await visitor.problems(), /Read 2 rows into sums\. Left out 1 row of totals/);
  assert.equal(await visitor.value('SELECT total_amount FROM sums_model'), '3');
});

visit('a bad or cancelled file changes nothing', async (visitor) => {
  assert.equal(await visitor.open(file('cut.db', `SQLite format 3\0${'x'.repeat(200)}`)), 'Opened 0 of 1 file.');
  assert.match(await visitor.problems(), /not a database/);
  await visitor.open(file('quote.csv', 'a,b\n1,2\n"3,4\n5,6\n'));
  assert.match(await visitor.problems(), /row 3 a quote/);
  await visitor.open(file('good.csv', 'a\n1\n'), 'Cancel');
  assert.deepEqual(await visitor.tables(), []);
  assert.deepEqual(await visitor.page.locator('optgroup[label=Yours] option').allTextContents(), ['Your tables']);
});

visit("a file with a table's name replaces that table, or is added", async (visitor) => {
  await visitor.open(file('sales.csv', 'shop,amount\na,1\n'));
  await visitor.run('CREATE VIRTUAL TABLE report USING squash(input=sales, dimensions=shop, summary=amount)');
  await visitor.open(file('sales.csv', 'shop,amount\na,2\n'), 'Replace sales');
  assert.equal(await visitor.value('SELECT amount FROM report'), '2');
  await visitor.open(file('sales.csv', 'shop,amount\na,3\n'), 'Add as sales_2');
  assert.equal(await visitor.value('SELECT report.amount, sales_2.amount FROM report, sales_2'), '2|3');
});

visit('a model outlives a replacement, unless its columns are gone, and the script still runs', async (visitor) => {
  await visitor.open(file('sales.csv', 'day,amount\n2024-01-01,1\n'));
  await visitor.open(file('sales.csv', 'day,amount,shop\n2024-01-01,2.5,a\n'), 'Replace sales');
  await visitor.page.locator('#show-sql').click();
  assert.ok(!(await visitor.editor.innerText()).includes('shop'));
  await visitor.open(file('sales.csv', 'day,net\n2024-01-01,3\n'), 'Replace sales');
  await visitor.page.locator('#show-sql').click();
  await visitor.press('Run');
  assert.match(await visitor.idle(), /^Ran/);
  assert.equal(await visitor.value('SELECT total_net FROM sales_model'), '3');
});

visit('a preview says that it is one, stays out of the script, and downloads the whole table', async (visitor) => {
  const script = 'CREATE TABLE "order" AS SELECT value AS n FROM generate_series(1, 2500)';
  await visitor.run(script);
  await visitor.withTable('Preview', 'order');
  await visitor.idle();
  assert.match(await visitor.result.locator('header').innerText(), /Preview\s+order, 2,500 rows/);
  assert.equal(await visitor.editor.textContent(), script);
  assert.equal(
    readFileSync(await visitor.download('Download CSV'), 'utf8')
      .trim()
      .split('\n').length,
    2501,
  );
});

visit('files that are dropped during other work wait for their turn, and Stop stops them all', async (visitor) => {
  await visitor.drop('first.csv', 'x\n1\n');
  await visitor.drop('almanac_warnings.csv', 'y\n2\n');
  await visitor.answer('Import');
  await visitor.answer('Import');
  assert.equal(await visitor.idle(), 'Opened 2 of 2 files.');
  assert.match(await visitor.problems(), /into first[^]*into t_almanac_warnings/);
  assert.deepEqual(await visitor.rows(), ['y', '2']);

  const tables = await visitor.tables();
  await visitor.write(ENDLESS);
  await visitor.press('Run');
  await visitor.drop('third.csv', 'x\n1\n');
  await visitor.drop('fourth.csv', 'x\n1\n');
  await visitor.press('Stop');
  assert.equal(await visitor.idle(), 'Opened 0 of 2 files.');
  assert.deepEqual(await visitor.tables(), tables);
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
  await visitor.run('SELECT * FROM b');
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

visit('LibreOffice reads amounts as they were, and runs no formula', async (visitor) => {
  const amounts = ['-12,50', '-$5.00', '+1 234,50 €', '-3.50%', '-7 EUR', '-'];
  const formulas = ['=1+1', '-1+1', '-$A$1', '-5 A1', '@SUM(1)'];
  const rows = [...amounts, ...formulas, 'Café'].map((text) => `('${text}')`);
  await visitor.run(`SELECT column1 AS cell, 0.5 AS half FROM (VALUES ${rows.join()})`);
  const path = await visitor.download('Download CSV');
  const profile = `-env:UserInstallation=file://${folder}/office`;
  const convert = [
    '--infilter=CSV:44,34,76',
    '--convert-to',
    'txt:Text - txt - csv (StarCalc):124,,76',
    '--outdir',
    folder,
  ];
  execFileSync('soffice', [profile, '--headless', ...convert, path], { stdio: 'pipe' });
  const cells = [...amounts, ...formulas.map((text) => `'${text}`), 'Café'].map((text) => `${text}|0.5`);
  assert.deepEqual(readFileSync(join(folder, 'result.txt'), 'utf8').trim().split('\n'), ['cell|half', ...cells]);
});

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
  await visitor.pick(path, file('small.csv', 'a\n1\n'));
  await visitor.answer('Import');
  await visitor.page.getByRole('progressbar').waitFor();
  await visitor.press('Stop');
  assert.equal(await visitor.idle(), 'Opened 0 of 2 files.');
  assert.deepEqual(await visitor.tables(), []);
  await timed('read the CSV file', () => visitor.open(path));
  assert.match(await visitor.problems(), /Read 800,000 rows into big\./);

  await timed('reload', () => visitor.reload());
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

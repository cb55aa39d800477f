import assert from 'node:assert/strict';
import { join } from 'node:path';

import { folder, sqlite3, visit } from './visitor.js';

/** @typedef {import('./visitor.js').Visitor} Visitor */

/** @param {Visitor} visitor */
const ownDatabases = ({ page }) => page.locator('optgroup[label=Yours] option').allTextContents();

/** @param {Visitor} visitor */
const asksBeforeLeaving = ({ page }) =>
  page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));

/** Types, and waits until that is stored. @param {Visitor} visitor @param {string} text */
async function leaveText(visitor, text) {
  await visitor.write(text);
  while (await asksBeforeLeaving(visitor)) await visitor.page.waitForTimeout(50);
}

visit('tables and text survive a reload and a closed tab, and the text is not run', async (visitor) => {
  await visitor.choose('Your tables');
  await visitor.run(
    'CREATE TABLE t AS SELECT 42 AS n; CREATE VIRTUAL TABLE s USING squash(input=t, dimensions=(), summary=n)',
  );
  await leaveText(visitor, 'DROP TABLE t');
  await visitor.reload();
  assert.equal(await visitor.editor.textContent(), 'DROP TABLE t');
  assert.equal(await visitor.value('UPDATE t SET n = n + 1; SELECT n FROM s'), '43');
  await visitor.page.close();
  assert.equal(await (await visitor.openTab()).value('SELECT n FROM s'), '43');
});

visit('two tabs that change one database keep a version each', async (first) => {
  await first.choose('Your tables');
  await first.run('CREATE TABLE t AS SELECT 1 AS n');
  const second = await first.openTab();
  await second.run('UPDATE t SET n = 2');
  await first.page.bringToFront();
  await first.run('INSERT INTO t VALUES (10)');
  assert.match(await first.page.locator('#storage').innerText(), /Another tab has changed “Your tables”/);
  await first.reload();
  assert.deepEqual(await ownDatabases(first), ['Your tables', 'Your tables (2)']);
  assert.equal(await first.value('SELECT sum(n) FROM t'), '11');
  await first.choose('Your tables');
  assert.equal(await first.value('SELECT sum(n) FROM t'), '2');

  // Nor does a removal take what another tab has added since.
  await second.page.bringToFront();
  await second.press('Remove database');
  await second.answer('Remove');
  assert.match(await second.idle(), /its version is kept/);
  assert.equal(await second.value('SELECT sum(n) FROM t'), '2');
});

visit('when the storage is full, the page says so, asks before it is left, and saves again later', async (visitor) => {
  const { page } = visitor;
  await visitor.choose('Your tables');
  await visitor.run('CREATE TABLE t AS SELECT 1 AS n');
  assert.equal(await asksBeforeLeaving(visitor), false);
  const mend = await page.evaluateHandle(() => {
    const { prototype } = IDBObjectStore;
    const put = Object.getOwnPropertyDescriptor(prototype, 'put') ?? {};
    prototype.put = () => {
      throw new DOMException('', 'QuotaExceededError');
    };
    return () => void Object.defineProperty(prototype, 'put', put);
  });
  await visitor.run('UPDATE t SET n = 2');
  assert.match(
    await page.locator('#storage').innerText(),
    /“Your tables” is not saved\s+The browser's storage is full/,
  );
  assert.equal(await asksBeforeLeaving(visitor), true);
  await mend.evaluate((act) => {
    act();
  });
  await visitor.run('SELECT 1');
  assert.equal(await page.locator('#storage').textContent(), '');
  await visitor.reload();
  assert.equal(await visitor.value('SELECT n FROM t'), '2');
});

visit('without storage the page works, and says that it keeps nothing', async (visitor) => {
  await visitor.page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException('denied', 'SecurityError');
    };
  });
  await visitor.reload();
  assert.match(await visitor.page.locator('#storage').innerText(), /will not keep your work/);
  assert.equal(await asksBeforeLeaving(visitor), false);
  assert.equal(await visitor.value('CREATE TABLE t AS SELECT 7; SELECT * FROM t'), '7');
  assert.equal(await asksBeforeLeaving(visitor), true);
});

visit('an open transaction counts as not saved', async (visitor) => {
  await visitor.run('CREATE TABLE t(n); BEGIN; INSERT INTO t VALUES (1)');
  assert.match(await visitor.page.locator('#storage').innerText(), /transaction is open/);
  assert.equal(await asksBeforeLeaving(visitor), true);
  await visitor.run('COMMIT');
  await visitor.reload();
  assert.equal(await visitor.value('SELECT n FROM t'), '1');
});

visit(
  'databases of one name are told apart, and tables and databases are removed after a question',
  async (visitor) => {
    const path = join(folder, 'twice.db');
    sqlite3(path, 'CREATE TABLE a(n); CREATE VIEW b AS SELECT 1');
    await visitor.open(path);
    await visitor.open(path);
    await visitor.withTable('Remove', 'b');
    await visitor.answer('Remove');
    await visitor.idle();
    await visitor.withTable('Remove', 'a');
    await visitor.answer('Cancel');
    await visitor.idle();
    await visitor.reload();
    assert.deepEqual(await ownDatabases(visitor), ['Your tables', 'twice.db', 'twice.db (2)']);
    assert.deepEqual(await visitor.tables(), ['a']);
    await visitor.press('Remove database');
    await visitor.answer('Remove');
    await visitor.idle();
    await visitor.reload();
    assert.deepEqual(await ownDatabases(visitor), ['Your tables', 'twice.db']);
    await visitor.choose('twice.db');
    assert.deepEqual(await visitor.tables(), ['a', 'b']);
  },
);

visit('Start afresh asks only before it deletes what the user made', async (visitor) => {
  await visitor.choose('Club roster');
  const tables = await visitor.tables();
  await visitor.press('Run');
  await visitor.idle();
  await visitor.press('Start afresh');
  assert.match(await visitor.idle(), /^Ran/);

  await visitor.run('CREATE TABLE mine(n)');
  /** @param {string} answer */
  const afresh = async (answer) => {
    await visitor.press('Start afresh');
    await visitor.answer(answer);
    await visitor.idle();
    await visitor.reload();
    return [(await visitor.tables()).join() === tables.join(), (await visitor.editor.innerText()).includes('mine')];
  };
  assert.deepEqual(await afresh('Cancel'), [false, true]);
  assert.deepEqual(await afresh('Reset only the tables'), [true, true]);
  assert.deepEqual(await afresh('Start afresh'), [true, false]);
});

import assert from 'node:assert/strict';

import { ENDLESS, visit } from './visitor.js';

visit('an error names its line and marks its token, and what ran before it stays', async (visitor) => {
  const status = await visitor.run("CREATE TABLE t AS SELECT 'é' AS a;\nSELECT * FROM t;\n\n-- next\nSELECT b FROM t;");
  assert.equal(status, 'Failed after 2 statements.');
  assert.match(await visitor.page.getByRole('alert').innerText(), /line 5\s+no such column: b/);
  assert.deepEqual(await visitor.rows(), ['a', 'é']);
  assert.equal(await visitor.page.locator('.fault').innerText(), 'b');
  await visitor.run("SELECT '😀é';\nSELECT 1,\n  FROM t");
  assert.match(await visitor.problems(), /line 3\s+near "FROM"/);
  assert.equal(await visitor.page.locator('.fault').innerText(), 'FROM');
  await visitor.run('SELECT sum("YTD amont") FROM t');
  assert.match(await visitor.problems(), /no such column: "YTD amont"/);
  assert.equal(await visitor.page.locator('.fault').innerText(), '"YTD amont"');
  await visitor.run('.tables');
  assert.match(await visitor.problems(), /Dot commands/);
});

visit('Tab or a click takes a completion, and Enter only one that was chosen', async (visitor) => {
  const { page } = visitor;
  await visitor.run('CREATE TABLE t("YTD amount", revenue)');
  /** @param {string} before @param {string} typed */
  const type = async (before, typed) => {
    await visitor.write(before);
    await page.keyboard.type(typed);
    await page.locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)').waitFor();
    await page.waitForTimeout(300); // CodeMirror ignores keys for a moment after the list opens.
  };
  const lines = () => page.locator('.cm-line').allTextContents();
  await type('SELECT 1 AS ', 'rev');
  await page.keyboard.press('Enter');
  assert.deepEqual(await lines(), ['SELECT 1 AS rev', '']);
  await type('SELECT ', 'YTD');
  await page.keyboard.press('Tab');
  assert.deepEqual(await lines(), ['SELECT "YTD amount"']);
  await type('SELECT * FROM t AS s WHERE s.', 'rev');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  assert.deepEqual(await lines(), ['SELECT * FROM t AS s WHERE s.revenue']);
  await type('CREATE VIRTUAL TABLE x USING squash(subtotals', '=');
  await page.locator('.cm-completionLabel').getByText('cube').click();
  assert.deepEqual(await lines(), ['CREATE VIRTUAL TABLE x USING squash(subtotals=cube']);
});

visit(
  "on a phone, a completion's help does not cover the list",
  async (visitor) => {
    const { page } = visitor;
    await visitor.write('CREATE VIRTUAL TABLE x USING timeseries(');
    await page.keyboard.type('p');
    await page.getByRole('listbox').waitFor();
    await page.waitForTimeout(300);
    await page.keyboard.press('ArrowDown');
    const help = await page.locator('.cm-completionInfo').boundingBox();
    const list = await page.getByRole('listbox').boundingBox();
    assert.ok(help && list && help.y >= list.y + list.height - 1 && help.x >= 0 && help.x + help.width <= 340);
  },
  { width: 340, height: 700 },
);

visit('a long query can be stopped, and the tables are kept', async (visitor) => {
  await visitor.run(`CREATE TABLE kept AS SELECT 1 AS i;
    CREATE VIRTUAL TABLE s USING squash(input=(${ENDLESS}), dimensions=(), summary=i)`);
  for (const sql of [ENDLESS, `INSERT INTO kept ${ENDLESS}`, 'SELECT * FROM s']) {
    await visitor.write(`${sql}; DROP TABLE kept`);
    await visitor.press('Run');
    await visitor.press('Stop');
    assert.equal(await visitor.idle(), 'Stopped after 0 statements. The tables are kept.');
  }
  await visitor.write(`BEGIN; INSERT INTO kept ${ENDLESS}`);
  await visitor.editor.press('Control+a');
  await visitor.editor.press('Control+Enter');
  await visitor.editor.press('Escape');
  await visitor.idle();
  assert.match(await visitor.problems(), /transaction was undone/);
  assert.equal(await visitor.value('SELECT count(*) FROM kept'), '1');
});

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

import { ROOT } from '../tools/places.js';
import { visit } from './visitor.js';

visit('every sample and recipe runs, and keeps its own tables and text', async (visitor) => {
  await visitor.run('CREATE TABLE mine AS SELECT 42 AS n');
  const recipes = await visitor.page.locator('optgroup[label=Recipes] option').allTextContents();
  assert.equal(recipes.length, readdirSync(join(ROOT, 'sql')).length);
  for (const name of ['Flats and rents', 'Greenhouse sensor', ...recipes]) {
    assert.match(await visitor.choose(name), /^Ran/, `${name}: ${await visitor.problems()}`);
    assert.ok((await visitor.rows()).length > 1, name);
  }
  await visitor.choose('Bakery sales');
  assert.equal(await visitor.editor.textContent(), 'CREATE TABLE mine AS SELECT 42 AS n');
  assert.equal(await visitor.value('SELECT * FROM mine'), '42');
});

visit('the manual opens in a new tab, and its links lead on', async ({ page }) => {
  const opened = page.context().waitForEvent('page');
  await page.getByRole('link', { name: 'Manual' }).click();
  const manual = await opened;
  await manual.locator('a[href="docs/model.html"]').first().click();
  assert.equal(await manual.locator('h1#model').innerText(), 'model');
});

visit('all of it works by keyboard', async (visitor) => {
  const { page } = visitor;
  await visitor.choose('Greenhouse sensor');
  await page.getByRole('combobox', { name: 'Database' }).press('ArrowUp');
  await visitor.idle();
  assert.deepEqual(await visitor.chart('bar'), ['Timeline of 11 intervals', 11]);
  const controls = ['Open CSV or database', 'Download database', 'Manual', 'Explore', 'SQL', 'Run', 'Stop'];
  for (const control of [...controls, 'Start afresh', 'SQL', 'Download CSV']) {
    await page.keyboard.press('Tab');
    assert.equal(
      await page.locator(':focus').evaluate((at) => at.ariaLabel ?? at.firstChild?.textContent?.trim()),
      control,
    );
  }
  await visitor.write('SELECT nothing;\nSELECT 2 AS two');
  await page.keyboard.press('Shift+Home');
  await page.locator('#run').press('Enter');
  await visitor.idle();
  assert.deepEqual(await visitor.rows(), ['two', '2']);
});

visit(
  "it fits a phone's width",
  async (visitor) => {
    for (const name of ['Greenhouse sensor', 'Flats and rents', 'Gauge pipeline']) {
      await visitor.choose(name);
      await visitor.chart('line');
      assert.equal(await visitor.overflow(), 0, name);
      const chart = await visitor.result.locator('.plot svg').boundingBox();
      assert.ok(chart && chart.width > 280 && chart.x + chart.width < 340, name);
    }
  },
  { width: 340, height: 700 },
);

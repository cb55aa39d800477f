// Explore and the charts in a browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

import { file, visit } from './visitor.js';

const SALES = `Day;Shop;month;Amount
03/04/2024;<b>Nord</b>;x;1.200,50 €
03/04/2024;O'Neil;x;10,25 €
04/05/2024;<b>Nord</b>;y;n/a
05/05/2024;<b>Nord</b>;y;300,00 €
06/05/2024;;y;7,00 €
`;

class Explorer {
  /** @param {import('./visitor.js').Visitor} visitor */
  constructor({ page }) {
    this.page = page;
    this.view = page.getByRole('region', { name: 'Explore' });
  }

  /** Waits for the answer, and gives the lines of its table. */
  async table() {
    await this.page.locator('body:not(.busy) #explore[aria-busy=false]').waitFor();
    return linesIn(this.view);
  }

  /** @param {string} group @param {string} name */
  async tick(group, name) {
    await this.view.getByRole('group', { name: group }).getByLabel(name, { exact: true }).click();
    return this.table();
  }

  /** @param {string} control @param {string} label */
  async pick(control, label) {
    await this.view.getByLabel(control, { exact: true }).selectOption({ label });
    return this.table();
  }

  async facts() {
    await this.page.locator('.facts [aria-busy=false]').waitFor();
    return linesIn(this.page.locator('.facts'));
  }
}

/** @param {import('playwright-core').Locator} part */
const linesIn = (part) =>
  part
    .locator('tr')
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join('|')));

/** The labels of the axes that are cut off or run into each other. @param {import('playwright-core').Locator} part */
async function faultyLabels(part) {
  await part.locator('.plot svg').waitFor();
  return part.locator('.plot svg').evaluate((svg) => {
    const frame = svg.getBoundingClientRect();
    // Firefox pads the client rectangle of a text, but not that of its characters.
    const labels = [...svg.querySelectorAll('text')].map((text) => {
      const characters = new Range();
      characters.selectNodeContents(text);
      return { text, box: characters.getBoundingClientRect() };
    });
    /** @param {DOMRect} a @param {DOMRect} b */
    const meet = (a, b) =>
      a !== b && a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom;
    if (labels.every(({ box }) => box.width === 0)) throw new Error('no label has a size');
    return labels
      .filter(
        ({ box }) =>
          box.left < frame.left - 1 || box.right > frame.right + 1 || labels.some((other) => meet(box, other.box)),
      )
      .map(({ text }) => text.textContent);
  });
}

visit('the page opens on a model of two tables, whose answer is that of plain SQL', async (visitor) => {
  const explorer = new Explorer(visitor);
  assert.equal((await explorer.table())[0], 'month|shop|revenue');
  assert.equal(await explorer.view.locator('.plot svg').getAttribute('aria-label'), 'Line chart of revenue by month');
  await explorer.tick('Group by', 'shop');
  await explorer.pick('Grain', 'All time');
  const [, ...lines] = await explorer.tick('Measures', 'customers');
  const plain = `SELECT format('%,.2f|%d', sum(quantity * price), count(DISTINCT customer))
                 FROM sales JOIN products ON id = product_id`;
  assert.deepEqual(lines, [await visitor.value(plain)]);
  assert.match(lines.join(), /\|97$/);
});

visit('from a file to its totals, a filter, the rows behind a number and the SQL', async (visitor) => {
  const explorer = new Explorer(visitor);
  await visitor.open(file('sales.csv', SALES), 'Import', 'Day first: 3 April 2024');
  assert.deepEqual(await explorer.pick('Grain', 'Month'), [
    'month|Shop|total_Amount',
    ...['2024-04|<b>Nord</b>|1,200.50', "2024-04|O'Neil|10.25", '2024-04|Total|1,210.75'],
    ...['2024-05|<b>Nord</b>|300.00', '2024-05|(blank)|7.00', '2024-05|Total|307.00', 'Total||1,517.75'],
  ]);
  assert.match(await explorer.view.innerText(), /non_numeric\s+Amount holds 'n\/a'/);

  await visitor.press('Add filter');
  await explorer.view.getByLabel('Keep or leave out').selectOption('Leave out');
  assert.equal((await explorer.tick('Values of Shop', "O'Neil")).at(-1), 'Total||1,507.50');
  await explorer.tick('Group by', 'Shop');
  const toDate = await explorer.pick('Period type', 'Year to date');
  assert.deepEqual(toDate, ['month|total_Amount', '2024-04|1,200.50', '2024-05|1,507.50']);
  assert.match(readFileSync(await visitor.download('Download CSV'), 'utf8'), /"2024-05",1507.5\r\n$/);

  await visitor.press('1,507.50');
  assert.deepEqual(await explorer.facts(), [
    'row_id|day|total_Amount|row_count|Shop|month_in_file',
    ...['1|2024-04-03|1200.5|1|<b>Nord</b>|x', '4|2024-05-05|300.0|1|<b>Nord</b>|y', '5|2024-05-06|7.0|1||y'],
    '3|2024-05-04|NULL|1|<b>Nord</b>|y',
  ]);
  await visitor.answer('Close');
  assert.equal(await visitor.page.locator('main b').count(), 0);

  await visitor.press('Edit as SQL');
  await visitor.idle();
  assert.deepEqual(await visitor.rows(), ['month|total_Amount', '2024-04|1200.5', '2024-05|1507.5']);
  assert.match(await visitor.editor.innerText(), /date_order=dmy, decimal_mark=',', unit_marks=\('€'\)/);
});

visit('a question outlives a change to its model, and an error says what is wrong', async (visitor) => {
  const explorer = new Explorer(visitor);
  await explorer.pick('Grain', 'Year');
  await visitor.run(
    `SELECT almanac_redefine('bakery', 'input=(table=sales, time=day), measures=(days=''count(DISTINCT day)'')')`,
  );
  await visitor.page.locator('#show-explore').click();
  assert.deepEqual(await explorer.table(), ['year|days', '2023|365', '2024|366', 'Total|731']);
  await explorer.pick('Period type', 'Another…');
  await explorer.view.getByLabel('Its name').pressSequentially('QTD');
  await explorer.view.getByLabel('Its name').press('Enter');
  await explorer.table();
  assert.match(await explorer.view.getByRole('alert').innerText(), /QTD is finer/);
  await visitor.run('DROP TABLE bakery');
  await visitor.page.locator('#show-explore').click();
  await explorer.table();
  assert.match(await explorer.view.innerText(), /no model/);
});

visit('a question can be stopped', async (visitor) => {
  await visitor.run(`SELECT almanac_redefine('bakery', 'measures=(n=''count(*)''),
    input=(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n)')`);
  await visitor.page.locator('#show-explore').click();
  const again = visitor.page.getByRole('button', { name: 'Ask again' });
  // The first may come before the question.
  while (!(await again.isVisible())) await visitor.page.keyboard.press('Escape', { delay: 200 });
  assert.equal(await visitor.value('SELECT count(*) FROM products'), '6');
});

visit('the table is sorted, and its rows are opened, by keyboard', async (visitor) => {
  const explorer = new Explorer(visitor);
  const { keyboard } = visitor.page;
  const focused = () => visitor.page.locator(':focus').innerText();
  await explorer.pick('Grain', 'All time');
  await explorer.view.getByRole('button', { name: 'shop', exact: true }).press('Enter');
  const [, ...lines] = await explorer.table();
  assert.deepEqual(
    [await focused(), ...lines.map((line) => line.split('|')[0])],
    ['shop', 'Harbour', 'Market', 'Station', 'Total'],
  );
  for (const key of ['Tab', 'Tab', 'ArrowDown', 'Enter']) await keyboard.press(key);
  assert.match((await explorer.facts())[1] ?? '', /\|Market\|/);
  await keyboard.press('Escape');
  assert.equal(`Market|${await focused()}`, lines[1]);
  await keyboard.press('Tab');
  assert.equal(await focused(), 'Copy SQL');
});

visit('the chosen column survives a run, and a tooltip names its period', async (visitor) => {
  const sql = "SELECT week, revenue, pieces FROM bakery('week') WHERE week <= '2023-W09'";
  await visitor.run(sql);
  await visitor.result.getByRole('combobox').selectOption('pieces');
  await visitor.run(`${sql} AND shop = 'Market'`);
  assert.deepEqual(await visitor.chart('line'), ['Line chart of pieces by week', 1]);
  await visitor.result.locator('g[aria-label=dot] > *').last().hover({ force: true });
  await visitor.result.locator('g[aria-label=tip]').getByText('2023-W09').waitFor();
});

for (const width of [340, 1200]) {
  visit(
    `no label is cut off or covered, at a width of ${String(width)}`,
    async (visitor) => {
      const explorer = new Explorer(visitor);
      for (const grain of ['Day', 'Week', 'Quarter', 'All time']) {
        await explorer.pick('Grain', grain);
        assert.deepEqual(await faultyLabels(explorer.view), [], grain);
        assert.equal(await visitor.overflow(), 0);
      }
      for (const [columns, rows] of /** @type {const} */ ([
        ['day, n', "('2024-01-01', 12345678), ('2024-01-02', 12345680)"],
        ['at, n', "('2024-01-01 08:00', -10260000), ('2024-01-03 09:30', -10200000.5)"],
        ['name, n', "('WHITE HANGING HEART T-LIGHT HOLDER, IN A BOX OF TWELVE', -12345678), ('b', 1)"],
        ['who, since, until', "('a', '2024-01-01', '2999-12-31'), ('b', '2024-02-01', '2024-03-01')"],
      ])) {
        await visitor.run(`WITH t(${columns}) AS (VALUES ${rows}) SELECT * FROM t`);
        assert.deepEqual(await faultyLabels(visitor.result), [], columns);
      }
    },
    { width, height: 800 },
  );
}

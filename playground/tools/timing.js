// Times each change in Explore on a million rows, from the click to the painted chart: node timing.js
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { randomNumbers } from '../tests/querying.js';
import { launch, serve } from './hosting.js';

const ROWS = 1_000_000;
const ROUNDS = 3;
/** A box to tick, or a menu and its choice. They end where they began. */
const CHANGES = [
  ['total_amount'],
  ['Grain', 'week'],
  ['Grain', 'day'],
  ['Grain', 'month'],
  ['Period type', 'YTD'],
  ['Period type', 'SPLY'],
  ['Period type', 'PERIOD'],
  ['country 7'],
  ['country 7'],
  ['country'],
  ['country'],
  ['Grain', ''],
  ['product'],
  ['product'],
  ['customer'],
  ['customer'],
  ['Grain', 'month'],
  ['total_amount'],
];

/** Three years of sales, in the order of their times. */
function sales() {
  const random = randomNumbers(1);
  /** @param {number} count */
  const oneOf = (count) => String(1 + Math.floor(random() * count));
  const lines = Array.from({ length: ROWS }, (_, row) => {
    const time = new Date(Date.UTC(2022, 0, 1) + row * 94_000).toISOString().slice(0, 19).replace('T', ' ');
    const labels = `channel ${oneOf(4)},country ${oneOf(40)},product ${oneOf(1000)},customer ${oneOf(10_000)}`;
    return `${time},${labels},${oneOf(20)},${(random() * 200).toFixed(2)}\n`;
  });
  return `time,channel,country,product,customer,quantity,amount\n${lines.join('')}`;
}

/** Runs in the page. @param {string[]} change */
async function timeOf([name, value]) {
  const view = /** @type {HTMLElement} */ (document.getElementById('explore'));
  const began = performance.now();
  const menu = view.querySelector(`select[aria-label="${String(name)}"]`);
  if (menu) Object.assign(menu, { value }).dispatchEvent(new Event('change', { bubbles: true }));
  else [...view.querySelectorAll('label')].find((label) => label.textContent === name)?.click();
  if (view.ariaBusy !== 'true') throw new Error(`${String(name)} changed nothing`);
  await new Promise((resolve) => {
    new MutationObserver(resolve).observe(view, { attributeFilter: ['aria-busy'] });
  });
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (!view.querySelector('.plot svg')) throw new Error(`there is no chart: ${view.innerText}`);
  return {
    shown: [...view.querySelectorAll('article > header > :is(h2, p)')].map((part) => part.textContent).join(': '),
    took: performance.now() - began,
  };
}

const folder = mkdtempSync(join(tmpdir(), 'playground-'));
writeFileSync(join(folder, 'sales.csv'), sales());
const server = await serve(0);
const browser = await launch();
const page = await browser.newPage();
const answered = () => page.locator('body:not(.busy) #explore[aria-busy=false]').waitFor({ timeout: 0 });
await page.goto(server.url);
await page.locator('#files').setInputFiles(join(folder, 'sales.csv'));
await page.getByRole('button', { name: 'Import' }).click();
const began = performance.now();
await answered();
console.log(`From Import to the first chart: ${((performance.now() - began) / 1000).toFixed(1)} s`);
await page.getByLabel('Field to filter').selectOption('country');
await page.getByRole('button', { name: 'Add filter' }).click();
await page.getByLabel('country 7').waitFor();

const times = CHANGES.map((change) => ({ change, shown: '', took: /** @type {number[]} */ ([]) }));
for (let round = 0; round < ROUNDS; round++) {
  for (const each of times) {
    const { shown, took } = await page.evaluate(timeOf, each.change);
    each.shown = shown;
    each.took.push(took);
  }
  // This makes the page forget the totals that it knows.
  await page.locator('#show-explore').click();
  await answered();
  await page.locator('.filter summary').click();
  await page.getByLabel('country 7').waitFor();
}
console.log('Milliseconds in each round, the change, and the answer:');
for (const { change, shown, took } of times) {
  console.log(took.map((each) => each.toFixed().padStart(5)).join(''), change.join(' ').padEnd(20), shown);
}
await browser.close();
await server.close();
rmSync(folder, { recursive: true });

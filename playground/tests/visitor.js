// Uses the built page in a browser, as a person would.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { IS_FIREFOX, launch, serve } from '../tools/hosting.js';

export const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
const server = await serve(0);
export const folder = mkdtempSync(join(tmpdir(), 'playground-'));
const downloads = mkdtempSync(join(folder, 'downloads-'));
const browser = await launch(downloads);
const PATIENCE = Number(process.env.PLAYGROUND_PATIENCE ?? 300) * 1000;
after(async () => {
  await browser.close();
  await server.close();
  rmSync(folder, { recursive: true });
});

/** @param {string} name @param {string | Uint8Array} content */
export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** @param {string[]} words */
export const sqlite3 = (...words) => execFileSync('sqlite3', words, { encoding: 'utf8', stdio: 'pipe' }).trim();

/** Playwright does not hear of a link's download in Firefox, which first makes an empty file and a .part beside it. */
async function arrivedFile() {
  const signal = AbortSignal.timeout(PATIENCE);
  for (;;) {
    await setTimeout(50, undefined, { signal });
    const [name, ...others] = readdirSync(downloads);
    if (!name || others.length > 0 || name.endsWith('.part') || statSync(join(downloads, name)).size === 0) continue;
    renameSync(join(downloads, name), join(folder, name));
    return join(folder, name);
  }
}

export class Visitor {
  /** @param {import('playwright-core').Page} page */
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole('textbox', { name: 'SQL' });
    this.dialog = page.getByRole('dialog');
    this.result = page.locator('#results article').last();
  }

  /** Waits for the work to end, and gives the status line. */
  async idle() {
    await this.page.locator('body:not(.busy)').waitFor();
    return this.page.locator('#status').innerText();
  }

  /** @param {string} sql */
  async write(sql) {
    if (!(await this.editor.isVisible())) await this.page.locator('#show-sql').click();
    await this.editor.press('Control+a');
    // Playwright's insertText leaves an empty line in Firefox.
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text);
      const event = new ClipboardEvent('paste', { bubbles: true, cancelable: true });
      editor.dispatchEvent(Object.defineProperty(event, 'clipboardData', { value: clipboardData }));
    }, sql);
  }

  /** @param {string} sql */
  async run(sql) {
    await this.write(sql);
    await this.editor.press('Control+Enter');
    return this.idle();
  }

  /** The last result's lines, with the header. */
  rows() {
    return this.result
      .locator('tr')
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join('|')));
  }

  /** By how many pixels the page is too wide. */
  overflow() {
    return this.page.locator('html').evaluate((page) => page.scrollWidth - page.clientWidth);
  }

  problems() {
    return this.page.locator('#problems').innerText();
  }

  /** @param {string} name */
  press(name) {
    return this.page.getByRole('button', { name }).last().click();
  }

  /** @param {string} label */
  async choose(label) {
    await this.page.getByRole('combobox', { name: 'Database' }).selectOption({ label });
    return this.idle();
  }

  /** @param {string[]} paths */
  pick(...paths) {
    return this.page.locator('#files').setInputFiles(paths);
  }

  /** Presses a button of the dialog, and waits for it to close. @param {string | RegExp} name */
  async answer(name) {
    const dialog = await this.dialog.elementHandle();
    await this.dialog.getByRole('button', { name, exact: true }).click();
    await this.page.waitForFunction((asked) => !asked.isConnected, dialog);
  }

  /** Opens a database, or a CSV file as its preview proposes, and gives the answers to what is asked then.
   * @param {string} path @param {(string | RegExp)[]} answers */
  async open(path, ...answers) {
    await this.pick(path);
    if (!/\.(db|sqlite)$/.test(path) && answers.length === 0) answers = ['Import'];
    for (const answer of answers) await this.answer(answer);
    return this.idle();
  }

  /** @param {string} name @param {string} content */
  async drop(name, content) {
    await this.page.evaluate(
      ([name = '', content = '']) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([content], name));
        const event = new DragEvent('drop', { bubbles: true, cancelable: true });
        document
          .querySelector('.cm-content')
          ?.dispatchEvent(Object.defineProperty(event, 'dataTransfer', { value: dataTransfer }));
      },
      [name, content],
    );
  }

  /** The first value that a query gives. @param {string} sql */
  async value(sql) {
    await this.run(sql);
    return (await this.rows())[1];
  }

  tables() {
    return this.page.locator('#tables summary').evaluateAll((all) => all.map((one) => one.firstChild?.textContent));
  }

  /** @param {'Preview' | 'Remove'} action @param {string} table */
  async withTable(action, table) {
    const name = `${action} ${table}`;
    await this.page.locator(`#tables details:has([aria-label="${name}"]) summary`).click();
    await this.page.getByRole('button', { name, exact: true }).click();
  }

  async reload() {
    await this.page.reload();
    return this.idle();
  }

  /** Another tab of the same browser, on the page's plain address. */
  async openTab() {
    const visitor = new Visitor(await this.page.context().newPage());
    await visitor.page.goto(server.url);
    await visitor.idle();
    return visitor;
  }

  /** @param {string} button */
  async download(button) {
    if (IS_FIREFOX) return this.press(button).then(arrivedFile);
    const [download] = await Promise.all([this.page.waitForEvent('download'), this.press(button)]);
    const path = join(folder, download.suggestedFilename());
    await download.saveAs(path);
    return path;
  }

  /** The name of the last result's chart, and how many of a kind of mark it has. @param {string} mark */
  async chart(mark) {
    const name = await this.result.locator('.plot svg').getAttribute('aria-label');
    return [name, await this.result.locator(`g[aria-label="${mark}"] > *`).count()];
  }
}

/**
 * A test on a fresh page, which must raise no exception and ask for nothing but its own files.
 * @param {string} name
 * @param {(visitor: Visitor, context: import('node:test').TestContext) => Promise<void>} steps
 */
export function visit(name, steps, viewport = { width: 1200, height: 800 }) {
  test(name, async (context) => {
    const profile = await browser.newContext({ viewport });
    context.after(() => profile.close());
    profile.setDefaultTimeout(PATIENCE);
    const page = await profile.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => {
      if (!request.url().startsWith(server.url) && !/^(blob|data):/.test(request.url())) faults.push(request.url());
    });
    await page.goto(server.url);
    const visitor = new Visitor(page);
    await visitor.idle();
    await steps(visitor, context);
    assert.deepEqual(faults, []);
  });
}

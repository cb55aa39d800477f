// Uses the built page in a browser, as a person would.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { launch, serve } from '../tools/hosting.js';

export const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n';
const server = await serve(0);
const browser = await launch();
export const folder = mkdtempSync(join(tmpdir(), 'playground-'));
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

export class Visitor {
  /** @param {import('playwright-core').Page} page */
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole('textbox', { name: 'SQL' });
    this.result = page.locator('#results article').last();
  }

  /** Waits for the work to end, and gives the status line. */
  async idle() {
    await this.page.locator('body:not(.busy)').waitFor();
    return this.page.getByRole('status').innerText();
  }

  /** @param {string} sql */
  async write(sql) {
    await this.editor.press('Control+a');
    await this.page.keyboard.insertText(sql);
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
  async pick(...paths) {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), this.press('Open CSV')]);
    await chooser.setFiles(paths);
  }

  /** @param {string[]} paths */
  async open(...paths) {
    await this.pick(...paths);
    return this.idle();
  }

  /** @param {string} button */
  async download(button) {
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
    const page = await browser.newPage({ viewport });
    context.after(() => page.close());
    page.setDefaultTimeout(300_000);
    const own = ['', 'main.js', 'worker.js', 'style.css'].map((file) => server.url + file);
    /** @type {string[]} */
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => {
      if (!own.includes(request.url()) && !request.url().startsWith('blob:')) faults.push(request.url());
    });
    await page.goto(server.url);
    const visitor = new Visitor(page);
    await visitor.idle();
    await steps(visitor, context);
    assert.deepEqual(faults, []);
  });
}

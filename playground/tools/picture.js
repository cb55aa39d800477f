// Takes the README's picture of the page as it opens: node picture.js FILE
import { launch, serve } from './hosting.js';

const server = await serve(0);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1120, height: 709 } });
await page.goto(server.url);
await page.locator('.plot svg').waitFor();
await page.screenshot({ path: process.argv[2] ?? '', animations: 'disabled' });
await browser.close();
await server.close();

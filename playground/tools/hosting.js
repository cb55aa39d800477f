// A plain static server for the built page, and a browser to show it in.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { context } from 'esbuild';
import { chromium, firefox } from 'playwright-core';

import { SITE } from './places.js';

export const IS_FIREFOX = process.env.PLAYGROUND_BROWSER === 'firefox';

/** @param {number} port 0 for any that is free */
export async function serve(port) {
  const server = await context({ logLevel: 'silent' });
  const served = await server.serve({ servedir: SITE, host: '127.0.0.1', port });
  return { url: `http://127.0.0.1:${String(served.port)}/`, close: () => server.dispose() };
}

/** @param {string} program @param {string} variable */
function locate(program, variable) {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program));
  const path = process.env[variable] ?? onPath.find(existsSync);
  if (!path) throw new Error(`${program} is not on PATH; install it, or set ${variable} to the browser`);
  return path;
}

/**
 * The channel moz-firefox drives a Firefox that is not Playwright's own, by WebDriver BiDi. Playwright 1.66 sends a
 * command that Debian's does not know.
 * @param {string} [downloadsPath]
 */
export function launch(downloadsPath) {
  return IS_FIREFOX
    ? firefox.launch({ downloadsPath, channel: 'moz-firefox', executablePath: locate('firefox-esr', 'FIREFOX') })
    : chromium.launch({ executablePath: locate('chromium', 'CHROMIUM'), args: ['--disable-gpu', '--disable-quic'] });
}

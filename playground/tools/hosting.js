// A plain static server for the built page, and a browser to show it in.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

import { context } from 'esbuild';
import { chromium } from 'playwright-core';

import { SITE } from './places.js';

/** @param {number} port 0 for any that is free */
export async function serve(port) {
  const server = await context({ logLevel: 'silent' });
  const served = await server.serve({ servedir: SITE, host: '127.0.0.1', port });
  return { url: `http://127.0.0.1:${String(served.port)}/`, close: () => server.dispose() };
}

export function launch() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('chromium is not on PATH; install it, or set CHROMIUM to the browser');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

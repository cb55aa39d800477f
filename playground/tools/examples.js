// The samples of samples/ and the recipes of sql/, as the page offers them.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { PLAYGROUND, ROOT } from './places.js';

/** @param {string} folder */
function scriptsIn(folder) {
  const files = readdirSync(folder).filter((file) => file.endsWith('.sql'));
  return files.sort().map((file) => {
    const words = basename(file, '.sql').replace(/^\d+_/, '').replaceAll('_', ' ');
    return { name: words.charAt(0).toUpperCase() + words.slice(1), text: readFileSync(join(folder, file), 'utf8') };
  });
}

/** Statements that drop what a script makes, the newest first. @param {string} script */
function undoing(script) {
  const made = [...script.matchAll(/^CREATE (?:VIRTUAL |TEMP )?(TABLE|VIEW) (\w+)/gm)].reverse();
  const drops = made.map(([, kind = '', name = '']) => `DROP ${kind} IF EXISTS ${name};`);
  // What retention has deleted is remembered by the input's name, also once that is dropped.
  if (script.includes('delete_input_data_after')) drops.push('DROP TABLE IF EXISTS almanac_retention;');
  return `-- So that it can be run again:\n${drops.join(' ')}\n\n`;
}

const samples = scriptsIn(join(PLAYGROUND, 'samples')).map(({ name, text }) => {
  const [setup = '', script = ''] = text.split('-- In the editor:\n');
  return { group: 'Samples', name, setup, script: script.trim() };
});
// What a recipe prints becomes a comment. Its other dot commands only lay out the shell's output.
const recipes = scriptsIn(join(ROOT, 'sql')).map(({ name, text }) => {
  const script = text.replace(/^\.print/gm, '--').replace(/^\.(mode|nullvalue) .*\n/gm, '');
  return {
    group: 'Recipes',
    name,
    setup: '',
    script: script
      .replace(/\n\n/, `\n\n${undoing(script)}`)
      .replace(/\n{3,}/g, '\n\n')
      .trim(),
  };
});

export const examples = [...samples, ...recipes];

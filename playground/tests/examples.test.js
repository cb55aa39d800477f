import assert from 'node:assert/strict';
import { test } from 'node:test';

import { examples } from '../tools/examples.js';
import { runScript } from '../worker/script';
import { tablesOf } from '../worker/tables';
import { open } from './built.js';

for (const { name, setup, script } of examples) {
  test(`${name} can be run twice, and lists only the tables that it names`, async () => {
    const db = await open();
    db.forbidDoubleQuotedStrings();
    db.run(setup);
    const [first, second] = [runScript(db, script, 1), runScript(db, script, 1)];
    assert.deepEqual([...first.problems, ...second.problems], []);
    assert.deepEqual(
      second.results.map(({ rowCount }) => rowCount),
      first.results.map(({ rowCount }) => rowCount),
    );
    const made = [...(setup + script).matchAll(/^CREATE (?:VIRTUAL |TEMP )?(?:TABLE|VIEW) (\w+)/gm)].map(
      ([, made]) => made,
    );
    assert.deepEqual(new Set(tablesOf(db).map(({ name }) => name)), new Set(made));
  });
}

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';

import { CompletionContext } from '@codemirror/autocomplete';
import { SQLite } from '@codemirror/lang-sql';
import { ensureSyntaxTree } from '@codemirror/language';
import { EditorState } from '@codemirror/state';

import { complete } from '../page/completion';
import { OPTION_VALUES, valuesOf } from '../page/option_values';
import { helpOf } from '../worker/help';
import { KEYWORDS } from '../worker/keywords';
import { tablesOf } from '../worker/tables';
import { open } from './built.js';

const db = await open();
db.run('CREATE TABLE sales(day, amount, "net price", "order")');
const help = helpOf(db);
const options = help.filter(({ kind }) => kind === 'option');

/** What each completion at the end of `doc` would write. @param {string} doc */
function offered(doc) {
  const begun = EditorState.create({ doc, extensions: SQLite });
  ensureSyntaxTree(begun, doc.length, Infinity);
  const result = complete(new CompletionContext(begun.update().state, doc.length, false), help, tablesOf(db));
  return result?.options.map(({ apply, label }) => apply ?? label) ?? [];
}

const REPORT = 'CREATE VIRTUAL TABLE r USING timeseries(input=sales, ';

test('options, their values and columns are offered where they can stand', () => {
  for (const [typed, wanted] of [
    [`${REPORT}period_ty`, 'period_types='],
    [`${REPORT}period_types=(MONTH, Y`, 'YTD'],
    [`${REPORT}store=t`, 'true'],
    [`${REPORT}decimal_mark=`, "','"],
    [`${REPORT}time_zone='Eur`, 'Europe/Berlin'],
    [`${REPORT}time=d`, 'day'],
    [`${REPORT}measures=(a='count(*)', b='sum(am`, 'amount'],
    [`${REPORT}measures=(a='su`, 'sum'],
    [`${REPORT}measures=(a='count(*) FILTER (WHERE day = ''x'') + sum(ne`, '"net price"'],
    [`${REPORT}where='or`, '"order"'],
    ['CREATE VIRTUAL TABLE m USING model(input=(table=sales, date_order=d', 'dmy'],
    ['CREATE VIRTUAL TABLE j USING temporal_join(input=(table=sales, key_da', 'key_date='],
    ["SELECT period_of(day, 'week', 'week_st", 'week_start='],
    ["SELECT period_of(day, 'week', 'week_start=su", 'sunday'],
    ['SELECT almanac_spark', 'almanac_sparkline'],
  ]) {
    assert.ok(offered(typed ?? '').includes(wanted ?? ''), typed);
  }
  assert.deepEqual(offered(`${REPORT}subtotals=`), ['rollup', 'cube']);
  assert.deepEqual(offered("SELECT 'am"), []);
  assert.deepEqual(offered('-- am'), []);
});

test("the keywords are SQLite's", () => {
  const sql = "SELECT candidate FROM completion('') WHERE phase = 1 ORDER BY 1";
  assert.deepEqual(KEYWORDS, execFileSync('sqlite3', [':memory:', sql], { encoding: 'utf8' }).trim().split('\n'));
  assert.ok(offered('SELECT 1 AS re').includes('RETURNING') && !offered('SELECT 1 AS re').includes('REVOKE'));
});

test('the listed values keep up with the help', () => {
  const fields = options.flatMap(({ name, option }) => ['', `${name} `].map((of) => of + option.replace(/.*\./, '')));
  assert.deepEqual(
    Object.keys(OPTION_VALUES).filter((key) => !fields.includes(key)),
    [],
  );
  for (const entry of options) {
    const [, usual] = /([a-z_]+) \(default\)/.exec(entry.help) ?? [];
    if (usual && entry.option !== 'day') assert.ok(valuesOf(entry).includes(usual), `${entry.name} ${entry.option}`);
  }
});

test('timeseries takes each value that is offered for it', () => {
  const offers = options.filter(({ name, option }) => name === 'timeseries' && !/\.|zone/.test(option));
  for (const entry of offers) {
    for (const value of valuesOf(entry)) {
      const grain = entry.option === 'period_types' ? ', unit=day' : '';
      const sql = `${REPORT}time=day, dimensions="order", summary=amount${grain}, ${entry.option}=${value}); DROP TABLE r`;
      try {
        db.run(sql);
      } catch (error) {
        assert.match(String(error), /needs the option|serves only|on no calendar/, sql);
      }
    }
  }
});

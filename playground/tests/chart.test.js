// What is drawn for a result, with no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { choicesOf } from '../page/chart/choices';
import { clockTicks } from '../page/chart/clock_ticks';
import { columnsOf } from '../page/chart/columns';
import { numberAxisOf } from '../page/chart/number_axis';
import { randomNumbers } from './querying.js';

/** @typedef {import('../library/almanac').Value} Value */

/** A result from lines such as 'north|2024-01|5'. @param {string[]} lines */
function choices(...lines) {
  /** @param {string} cell @returns {Value} */
  const valueOf = (cell) =>
    cell === 'NULL' ? null : /^-?[1-9]\d*$|^0$/.test(cell) ? BigInt(cell) : /^-?\d+\.\d+$/.test(cell) ? +cell : cell;
  const [names = [], ...rows] = lines.map((line) => line.split('|'));
  return choicesOf(
    columnsOf(
      names,
      rows.map((row) => row.map(valueOf)),
    ),
  );
}

/** @template {'lines' | 'bars' | 'timeline'} Kind @param {Kind} kind @param {string[]} lines */
function chart(kind, ...lines) {
  const first = choices(...lines)[0]?.chart();
  assert.equal(first?.kind, kind);
  return /** @type {Extract<import('../page/chart/kinds').Chart, {kind: Kind}>} */ (first);
}

/** Each line as '1 2 / 4', with a slash where it breaks. @param {string[]} lines */
const strokes = (...lines) =>
  chart('lines', ...lines).lines.map((line) => line.map((points) => points.map(({ y }) => y).join(' ')).join(' / '));

/** @param {number[]} values */
function labels(...values) {
  const { ticks, label } = numberAxisOf(values, 5);
  return ticks.map(label).join(' ');
}

test('axis labels are whole, and counts get whole ticks', () => {
  assert.equal(labels(-10_260_000, -10_200_000), '-10.26M -10.25M -10.24M -10.23M -10.22M -10.21M -10.2M');
  assert.equal(labels(12_345_678, 12_345_680), '12,345,678 12,345,679 12,345,680');
  assert.equal(labels(1, 2), '1 2');
  assert.equal(labels(0), '0 1');
  assert.equal(labels(-3, -3), '-3 -2 -1 0');
  assert.equal(labels(0.1 + 0.2, 0.3), '0 0.05 0.1 0.15 0.2 0.25 0.3 0.35');
  assert.equal(labels(1e-30, 2e-30), '1E-30 1.2E-30 1.4E-30 1.6E-30 1.8E-30 2E-30');
});

test('each label of any axis reads as its tick, and the axis holds all the values', () => {
  const random = randomNumbers(1);
  const powers = { '': 0, K: 3, M: 6, B: 9, T: 12 };
  for (let round = 0; round < 2000; round++) {
    const middle = (random() - 0.5) * 10 ** (random() * 40 - 15);
    const values = [middle, middle * (1 + 10 ** (1 - random() * 18))].map(round % 2 ? Math.round : Number);
    const { domain, ticks, label } = numberAxisOf(values, 5);
    assert.ok(domain[0] <= Math.min(...values) && domain[1] >= Math.max(...values), String(values));
    assert.ok(ticks.length > 1 && new Set(ticks.map(label)).size === ticks.length, String(values));
    for (const tick of ticks) {
      const [, digits = '', suffix = ''] = /^(.*?)([KMBT]?)$/.exec(label(tick).replaceAll(',', '')) ?? [];
      const read = Number(digits) * 10 ** powers[/** @type {keyof powers} */ (suffix)];
      assert.ok(Math.abs(read - tick) <= Math.abs(tick) * 1e-15, `${label(tick)} for ${String(tick)}`);
    }
  }
});

test('periods are spaced by time', () => {
  /** @param {string} name @param {string[]} periods */
  const offsets = (name, ...periods) => {
    const { positions } = chart('lines', `${name}|n`, ...periods.map((period) => `${period}|1`)).axis;
    return positions.map((position) => Number(position) - Number(positions[0]));
  };
  assert.deepEqual(offsets('week', '2020-W52', '2021-W01', '2022-W35'), [0, 2, 88]);
  assert.deepEqual(offsets('fiscal_week', '2020-W52', '2021-W01', '2021-W53', '2022-W01'), [0, 1, 53, 54]);
  assert.deepEqual(offsets('w', '2020-W52', '2021-W00', '2021-W01'), [0, 1, 2]);
  assert.deepEqual(offsets('period', '2023-Q4', '2024-Q1', '2025-Q3'), [0, 1, 7]);
  assert.deepEqual(offsets('period', '2023-P12', '2023-P13', '2024-P02'), [0, 1, 3]);
  assert.deepEqual(offsets('year', '1990', '1991', '2024'), [0, 1, 34]);
  assert.deepEqual(offsets('month', '2023-11', '2024-02'), [0, 3]);
});

test('ticks fall on round periods, and are named as the table names them', () => {
  /** @param {number} count @param {string[]} periods */
  const ticks = (count, ...periods) => {
    const { positions, calendar } = chart('lines', 'period|n', ...periods.map((period) => `${period}|1`)).axis;
    const at = calendar?.ticks(Number(positions[0]), Number(positions[1]), count);
    return at?.map((position) => calendar?.nameAt(position)).join(' ');
  };
  assert.equal(ticks(4, '2023-02', '2024-02'), '2023-04 2023-07 2023-10 2024-01');
  assert.equal(ticks(9, '2020-W52', '2021-W01'), '2020-W52 2020-W53 2021-W01');
  assert.equal(ticks(4, '2020-W20', '2021-W30'), '2020-W27 2021-W01 2021-W27');
  assert.equal(ticks(4, '1987', '2024'), '1990 2000 2010 2020');
  const random = randomNumbers(2);
  for (let round = 0; round < 500; round++) {
    const [count, years] = [2 + random() * 10, Math.ceil(random() ** 3 * 300)];
    const names = ticks(count, '1900-Q2', `${String(1900 + years)}-Q3`)?.split(' ') ?? [];
    assert.ok(names.length > 1 && names.length <= count + 1, `${String(count)}: ${names.join(' ')}`);
  }
});

test('ticks of times name their year, and days get none for hours', () => {
  /** @param {string} first @param {string} last @param {number} characters the length of the axis */
  const named = (first, last, characters) => {
    const domain = /** @type {[number, number]} */ ([first, last].map(Date.parse));
    const { ticks, label } = clockTicks(domain, last.includes('T'), (text) => text.length / characters);
    return ticks.map(label).join(' ');
  };
  assert.equal(named('2021-06-05', '2024-02-01', 12), '2022 2023 2024');
  assert.equal(named('2024-05-01', '2024-05-31', 25), '2024-05-05 2024-05-19');
  assert.equal(named('2024-05-01', '2024-05-02', 200), '2024-05-01 2024-05-02');
  assert.equal(named('2024-05-01', '2024-05-01T07:00Z', 20), '00:00\n2024-05-01 06:00\n2024-05-01');
});

test('a line breaks where its group lacks a period or a value', () => {
  assert.deepEqual(strokes('shop|month|n', 'a|2024-01|1', 'a|2024-02|2', 'b|2024-03|3', 'a|2024-04|4'), [
    '1 2 / 4',
    '3',
  ]);
  assert.deepEqual(strokes('week|n', '2024-W03|3', '2024-W01|1', '2024-W02|NULL', '2024-W04|4'), ['1 / 3 4']);
  assert.deepEqual(strokes('day|n', '2024-01-01|1', '2024-01-02|2', '2024-01-04|4'), ['1 2 / 4']);
  assert.deepEqual(strokes('monday|n', '2024-01-01|1', '2024-01-08|2', '2024-01-22|4'), ['1 2 / 4']);
  assert.deepEqual(strokes('closes|n', '2024-01-31|1', '2024-02-29|2', '2024-04-30|4'), ['1 2 / 4']);
  assert.deepEqual(strokes('opens|n', '2024-01-01|1', '2024-04-01|2', '2024-10-01|4'), ['1 2 / 4']);
  assert.deepEqual(strokes('at|n', '2024-01-01 01:00|1', '2024-01-01 02:00|2', '2024-01-01 09:00|4'), ['1 2 / 4']);
  const hours = ['01:00|1', '02:00|2', '05:00|3', '09:00|4'].map((line) => `2024-01-01 ${line}`);
  assert.deepEqual(strokes('hour|n', ...hours), ['1 2 / 3 / 4']);
  const irregular = ['01:00|1', '01:07|2', '02:30|3', '09:00|4'].map((line) => `2024-01-01 ${line}`);
  assert.deepEqual(strokes('at|n', ...irregular), ['1 2 3 4']);
});

test('two values at one time are dots', () => {
  const dots = chart(
    'lines',
    'day|shop|till|n',
    ...['01|a|x|5', '01|a|x|6', '02|b|y|7'].map((row) => `2024-01-${row}`),
  );
  assert.deepEqual(
    [dots.title, dots.legend, dots.leftOut],
    ['Dot chart of n by day', ['a', 'b'], ['colours for till']],
  );
  assert.equal(dots.lines.flat().length, 3);
});

test('a result by category gets a bar for each row', () => {
  /** @param {string[]} lines */
  const bars = (...lines) => chart('bars', ...lines).bars.map(({ label, value }) => `${label}=${String(value)}`);
  assert.deepEqual(bars('name|n', 'b|2', 'a|-1.5', 'NULL|3', '|NULL'), ['b=2', 'a=-1.5', 'NULL=3', '(blank)=null']);
  assert.deepEqual(bars('name|n', 'a|2', 'a|1', 'b|1'), ['a=2', 'a=1', 'b=1']);
  assert.deepEqual(bars('shop|period|n', 'a|2024-01|2', 'b|2024-01|1'), ['a=2', 'b=1']);
  assert.deepEqual(bars('dimensions|n', '{"till":7}|2', '{"till":8}|1'), ['7=2', '8=1']);
  assert.deepEqual(choices('name|n', 'a|1'), []);
  assert.deepEqual(choices('a|b', 'x|y', 'z|w'), []);
});

test('a numeric code is a label', () => {
  assert.equal(chart('bars', 'filiale|n', '101|5', '102|7').title, 'Bar chart of n by filiale');
  assert.equal(chart('bars', 'n|zip', '5|01067', '7|10115').title, 'Bar chart of n by zip');
  for (const [header, row] of /** @type {[string, (day: string, code: string, n: string) => string][]} */ ([
    ['month|filiale|n', (day, code, n) => `${day}|${code}|${n}`],
    ['filiale|month|n', (day, code, n) => `${code}|${day}|${n}`],
    ['month|n|StoreNo', (day, code, n) => `${day}|${n}|${code}`],
  ])) {
    const rows = [row('2024-01', '101', '5'), row('2024-01', '102', '6'), row('2024-02', '101', '7')];
    assert.deepEqual(chart('lines', header, ...rows).legend, ['101', '102'], header);
    assert.equal(choices(header, ...rows).length, 1);
  }
  const names = choices('orders|month|sales', '4|2024-01|5', '6|2024-02|7').map(({ name }) => name);
  assert.deepEqual(names, ['All columns', 'orders', 'sales']);
});

test('amounts of four digits are no years', () => {
  const lines = chart('lines', 'month|this_year|last_year', '2024-01|2010|1990', '2024-02|2020|2000');
  assert.deepEqual(lines.legend, ['this_year', 'last_year']);
});

test("one 'n/a' does not remove a chart, which says that it is left out", () => {
  const rows = ['2024-01|1', '2024-02|n/a', '2024-03|3', 'n/a|4'];
  assert.deepEqual(strokes('month|n', ...rows), ['1 / 3']);
  assert.deepEqual(strokes('month|n', '2024-01|1', '2024-02|#DIV/0!', '2024-03|3'), ['1 / 3']);
  const leftOut = ['1 row with no month', '1 value with no number, such as n/a'];
  assert.deepEqual(chart('lines', 'month|n', ...rows).leftOut, leftOut);
  assert.deepEqual(chart('bars', 'name|n', 'a|1', 'b|n/a').leftOut, leftOut.slice(1));
});

test('a total is called Total, and a NULL label is not', () => {
  const rows = ['a|2024-01|1|0', 'NULL|2024-01|2|0', 'NULL|2024-01|3|1', 'a|2024-02|4|0', 'NULL|NULL|7|3'];
  const lines = chart('lines', 'shop|month|n|grouping', ...rows);
  assert.deepEqual([lines.legend, lines.leftOut], [['a', 'NULL', 'Total'], ['1 total over all periods']]);
  const { bars } = chart(
    'bars',
    'a|b|n|grouping',
    'x|p|1|0',
    'x|q|1|0',
    'x|NULL|2|1',
    'NULL|NULL|5|1',
    'NULL|NULL|7|3',
  );
  assert.deepEqual(
    bars.map(({ label }) => label),
    ['x, p', 'x, q', 'x, Total', 'NULL, Total', 'Total'],
  );
});

test('a tooltip names the period and the value as the table does', () => {
  /** @param {string[]} lines */
  const tip = (...lines) => chart('lines', ...lines).lines[0]?.[0]?.[0]?.tip;
  assert.equal(tip('shop|period|n', 'a|2024/01|5.0', 'a|2024/02|6', 'b|2024/02|6'), 'a\n2024/01\nn: 5.0');
  const offset = ['at|n', '2024-01-01T00:30-05:00|9007199254740993', '2024-01-02T00:30-05:00|1'];
  assert.equal(tip(...offset), '2024-01-01T00:30-05:00\nn: 9007199254740993');
  assert.equal(chart('lines', ...offset).remark, 'The axis is in UTC.');
});

test('a far end runs to the edge', () => {
  for (const far of ['2099-12-31', '2999-12-31', '9999-12-31', 'open', 'NULL']) {
    const { bars, domain } = chart('timeline', 'who|since|until', 'a|1900-01-01|2024-02-01', `b|2024-01-01|${far}`);
    assert.deepEqual(
      domain.map((time) => new Date(time).toISOString().slice(0, 7)),
      ['2023-12', '2024-02'],
      far,
    );
    assert.deepEqual([bars[0]?.from, bars[1]?.to], domain);
  }
  const lives = chart('timeline', 'who|from|to', 'a|1809-02-12|1882-04-19', 'b|1879-03-14|1955-04-18');
  assert.deepEqual([lives.bars[0]?.from, lives.remark], [Date.parse('1809-02-12'), undefined]);
});

test('a chart says what it leaves out', () => {
  /** @param {number} count @param {(n: string) => string} line */
  const many = (count, line) => Array.from({ length: count }, (_, at) => line(String(at + 1)));
  const lines = chart('lines', 'shop|month|n', ...many(12, (n) => `s${n}|2024-01|${n}`), 's1|2024-02|1');
  assert.deepEqual([lines.legend[0], lines.leftOut], ['s4', ['the 3 smallest of 12 lines']]);
  const bars = chart('bars', 'shop|n', ...many(40, (n) => `s${n}|${n}`));
  assert.deepEqual(bars.leftOut, ['the last 20 of 40 bars, among them the longest']);
  const intervals = ['x|y|2024-03-01|2024-01-01', ...many(31, (n) => `w${n}|c${n}|2024-01-01|2024-02-01`)];
  const { leftOut } = chart('timeline', 'who|what|start|end', ...intervals);
  assert.deepEqual(leftOut, ['the last 2 of 32 lanes', '1 inverted interval', 'colours for what']);
});

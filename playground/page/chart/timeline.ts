// Turns rows that have a start and an end into bars in lanes.
import { pairs } from 'd3-array';

import { counted } from '../../worker/text';
import { cellText, type Column, holds, isBlank, isWord, namesCodes, groupNumbers, wordsOf } from './columns';
import { type Choice, MOST_COLOURS, MOST_LANES, type Timeline } from './kinds';
import { holdsNumbers } from './roles';
import { DAY, instantOf } from './time_axis';

const ENDS = [
  ['from', 'to'],
  ['start', 'end'],
  ['start', 'stop'],
  ['begin', 'end'],
  ['since', 'until'],
  ['from', 'until'],
] as const;
const FAR = 50 * 365 * DAY;

const yearOf = (time: number) => new Date(time).getUTCFullYear();
const holdsTimes = (column: Column) => holds(column, (value) => instantOf(value) !== null);

/** Two columns of times whose names differ only as valid_from and valid_to do. */
function endsOf(columns: Column[]): [Column, Column] | undefined {
  const times = columns.filter(({ values }) =>
    values.every((at) => isBlank(at) || isWord(at) || instantOf(at) !== null),
  );
  for (const from of times) {
    const words = wordsOf(from.name).split(' ');
    for (const [opening, closing] of ENDS.filter(([word]) => words.includes(word))) {
      const wanted = words.map((word) => (word === opening ? closing : word)).join(' ');
      const to = times.find(({ name }) => wordsOf(name) === wanted);
      if (to && (holdsTimes(from) || holdsTimes(to))) return [from, to];
    }
  }
  return undefined;
}

/** Leaves out the stand-ins for an open end, such as 1900 and 2999, which would squeeze all else into a sliver. */
function domainOf(ends: number[]): [number, number] {
  const times = ends.filter((time) => yearOf(time) > 1 && yearOf(time) < 2999).sort((a, b) => a - b);
  const isAtTurnOfYear = (time: number) => yearOf(time - 2 * DAY) < yearOf(time + 2 * DAY);
  const gaps = pairs(times).filter(([before, after]) => after - before > FAR);
  const first = gaps.findLast(([before]) => yearOf(before) <= 1900 && isAtTurnOfYear(before))?.[1] ?? times[0] ?? 0;
  const last = gaps.find(([before, after]) => before >= first && yearOf(after) >= 2099)?.[0] ?? times.at(-1) ?? 0;
  const margin = (last - first) / 15 || DAY;
  return [first - margin, last + margin];
}

/** A column's distinct values in these rows, and for each row the position of its own among them. */
function levelsOf(column: Column | undefined, rows: number[]): { names: string[]; of: (row: number) => number } {
  if (!column) return { names: [''], of: () => 0 };
  const keys = groupNumbers([column], column.values.length);
  const positions = new Map<number | undefined, number>();
  const names: string[] = [];
  for (const row of rows) {
    if (!positions.has(keys[row])) positions.set(keys[row], names.push(cellText(column, row)) - 1);
  }
  return { names, of: (row) => positions.get(keys[row]) ?? 0 };
}

function timelineOf(columns: Column[], [from, to]: [Column, Column]): Timeline {
  const others = columns.filter((column) => column !== from && column !== to);
  const labels = others.filter((column) => (!holdsNumbers(column) || namesCodes(column.name)) && !holdsTimes(column));
  const all = from.values.map((start, row) => ({
    row,
    start: instantOf(start) ?? -Infinity,
    end: instantOf(to.values[row] ?? null) ?? Infinity,
  }));
  const lanes = levelsOf(labels[0] ?? others[0], [...from.values.keys()]);
  const inLanes = all.filter(({ row }) => lanes.of(row) < MOST_LANES);
  const shown = inLanes.filter(({ start, end }) => start <= end);
  const rows = shown.map(({ row }) => row);
  const colours = levelsOf(labels[1], rows);
  const legend = labels[1] && colours.names.length <= MOST_COLOURS ? colours.names : [];

  const ends = shown.flatMap(({ start, end }) => [start, end]);
  const domain = domainOf(ends);
  const within = (time: number) => Math.min(Math.max(time, domain[0]), domain[1]);
  const cut = ends.filter((time) => Number.isFinite(time) && within(time) !== time).length;
  const words = rows.flatMap((row) => [from, to].filter(({ values }) => isWord(values[row] ?? null))).length;
  const leftOut = [
    lanes.names.length > MOST_LANES &&
      `the last ${(lanes.names.length - MOST_LANES).toLocaleString('en')} of ${counted(lanes.names.length, 'lane')}`,
    shown.length < inLanes.length && counted(inLanes.length - shown.length, 'inverted interval'),
    labels[1] !== undefined && legend.length === 0 && `colours for ${labels[1].name}`,
  ].filter((note) => note !== false);
  return {
    kind: 'timeline',
    title: `Timeline of ${counted(shown.length, 'interval')}`,
    legend,
    leftOut,
    ...(cut + words > 0 && { remark: `The edge stands for ${counted(cut + words, 'far or unreadable end')}.` }),
    lanes: lanes.names.slice(0, MOST_LANES),
    domain,
    bars: shown.map(({ row, start, end }) => ({
      lane: lanes.of(row),
      colour: legend.length > 0 ? colours.of(row) : 0,
      from: within(start),
      to: within(end),
      tip: columns.map((column) => `${column.name}: ${cellText(column, row)}`).join('\n'),
    })),
  };
}

export function timelineChoices(columns: Column[]): Choice[] {
  const ends = endsOf(columns);
  return ends ? [{ name: 'Timeline', chart: () => timelineOf(columns, ends) }] : [];
}

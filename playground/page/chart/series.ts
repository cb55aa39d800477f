// Turns measures into lines over time, or into bars by category.
import { greatest, group, pairs, sum } from 'd3-array';

import { counted } from '../../worker/text';
import { cellText, type Column, isBlank, numberOf, groupNumbers } from './columns';
import { type Bars, type Choice, type Lines, MOST_COLOURS, MOST_BARS, type Point } from './kinds';
import type { Roles } from './roles';
import { type TimeAxis, timeAxisOf } from './time_axis';

const byName = new Intl.Collator('en', { numeric: true });
const namesOf = (columns: Column[]) => columns.map(({ name }) => name).join(', ');

/** The fields that a row totals over. Each bit of `grouping` is one of them, and a rollup takes the last first. */
function totalledIn({ time, labels, grouping }: Roles, row: number): Column[] {
  if (!grouping) return [];
  const count = BigInt(Math.abs(numberOf(grouping.values[row] ?? null) ?? 0))
    .toString(2)
    .replaceAll('0', '').length;
  if (count === 0) return [];
  return [...labels, ...(time ? [time] : [])].filter(({ values }) => values[row] === null).slice(-count);
}

function labelOf(roles: Roles, row: number): string {
  const totalled = totalledIn(roles, row);
  if (roles.labels.length > 0 && roles.labels.every((column) => totalled.includes(column))) return 'Total';
  return roles.labels.map((column) => (totalled.includes(column) ? 'Total' : cellText(column, row))).join(', ');
}

/** Null for what cannot be drawn. */
function heightOf({ values }: Column, row: number): number | null {
  const number = numberOf(values[row] ?? null);
  return Number.isFinite(number) ? number : null;
}

function noteOfUnreadable(measures: Column[], rows: number[]): string[] {
  const cells = measures.flatMap((measure) =>
    rows
      .filter((row) => !isBlank(measure.values[row] ?? null) && heightOf(measure, row) === null)
      .map((row) => cellText(measure, row)),
  );
  return cells.length > 0 ? [`${counted(cells.length, 'value')} with no number, such as ${cells[0] ?? ''}`] : [];
}

/** Cuts a line, in order of time, wherever it lacks a period or a value. */
function strokesOf(points: (Point | { x: number; y: null })[], step: number): Point[][] {
  const strokes: Point[][] = [[]];
  for (const point of points) {
    const previous = strokes.at(-1)?.at(-1);
    if (previous && (point.y === null || point.x - previous.x > step)) strokes.push([]);
    if (point.y !== null) strokes.at(-1)?.push(point);
  }
  return strokes.filter((stroke) => stroke.length > 0);
}

function linesOf(roles: Roles, time: Column, axis: TimeAxis, measures: Column[]): Lines {
  const all = [...time.values.keys()];
  const xOf = (row: number) => axis.positions[row] ?? NaN;
  const rows = all.filter((row) => !Number.isNaN(xOf(row)));
  const keys = groupNumbers([...roles.labels, ...(roles.grouping ? [roles.grouping] : [])], all.length);
  const groups = [...group(rows, (row) => keys[row]).values()].map((own) => own.sort((a, b) => xOf(a) - xOf(b)));
  const scattered = groups.some((own) => pairs(own).some(([a, b]) => xOf(a) === xOf(b)));

  // Dots keep their place where there are too few colours for them, but lines could not be followed.
  const isPlain = scattered && groups.length > MOST_COLOURS;
  const series = measures
    .flatMap((measure) => (isPlain ? [rows] : groups).map((own) => ({ measure, own })))
    .filter(({ measure, own }) => own.some((row) => heightOf(measure, row) !== null))
    .map((each) => ({ ...each, size: sum(each.own, (row) => Math.abs(heightOf(each.measure, row) ?? 0)) }));
  const largest = series.toSorted((a, b) => b.size - a.size).slice(0, MOST_COLOURS);
  const lines = series
    .filter((each) => largest.includes(each))
    .map(({ measure, own }) => {
      const points = own.map((row) => {
        const tip = `${labelOf(roles, row)}\n${cellText(time, row)}\n${measure.name}: ${cellText(measure, row)}`;
        return { x: xOf(row), y: heightOf(measure, row), tip: tip.trimStart() };
      });
      const name = (isPlain ? '' : labelOf(roles, own[0] ?? 0)) || measure.name;
      return { name, strokes: strokesOf(points, scattered ? -1 : axis.step) };
    });
  // A group keeps its colour however the table is sorted.
  if (measures.length === 1) lines.sort((a, b) => byName.compare(a.name, b.name));

  const totals = all.filter((row) => totalledIn(roles, row).includes(time)).length;
  const undated = all.length - rows.length - totals;
  const uncoloured = [...(isPlain ? roles.labels : []), ...(roles.unusedLabels ?? [])];
  const hidden = series.length - lines.length;
  const leftOut = [
    hidden > 0 &&
      `the ${hidden > 1 ? `${hidden.toLocaleString('en')} smallest` : 'smallest'} of ${counted(series.length, 'line')}`,
    uncoloured.length > 0 && `colours for ${namesOf(uncoloured)}`,
    totals > 0 && `${counted(totals, 'total')} over all periods`,
    undated > 0 && `${counted(undated, 'row')} with no ${time.name}`,
    ...noteOfUnreadable(measures, rows),
  ].filter((note) => note !== false);
  const hasOffsets = time.values.some((value) => typeof value === 'string' && /:\d\d.*[+-](?!00:00)\d\d:/.test(value));
  return {
    kind: 'lines',
    title: `${scattered ? 'Dot' : 'Line'} chart of ${namesOf(measures)} by ${time.name}`,
    legend: lines.map(({ name }) => name),
    leftOut,
    ...(hasOffsets && { remark: 'The axis is in UTC.' }),
    axis,
    lines: lines.map(({ strokes }) => strokes),
  };
}

function barsOf(roles: Roles, measure: Column): Bars {
  const all = [...measure.values.keys()];
  const rows = all.slice(0, MOST_BARS);
  const bars = rows.map((row) => ({
    label: labelOf(roles, row),
    value: heightOf(measure, row),
    tip: `${labelOf(roles, row)}\n${measure.name}: ${cellText(measure, row)}`,
  }));
  const leftOut = noteOfUnreadable([measure], rows);
  if (all.length > rows.length) {
    const largest = greatest(all, (row) => Math.abs(heightOf(measure, row) ?? 0)) ?? 0;
    const among = largest < rows.length ? '' : ', among them the longest';
    leftOut.unshift(
      `the last ${(all.length - rows.length).toLocaleString('en')} of ${counted(all.length, 'bar')}${among}`,
    );
  }
  return { kind: 'bars', title: `Bar chart of ${measure.name} by ${namesOf(roles.labels)}`, legend: [], leftOut, bars };
}

/** Each measure by itself, and first all of them together where the rows are one line. */
export function seriesChoices(roles: Roles): Choice[] {
  const { time, labels, measures, unusedLabels } = roles;
  const axis = time && timeAxisOf(time);
  if (!axis || new Set(axis.positions.filter((x) => x !== null)).size < 2) {
    const categories = { ...roles, time: undefined, labels: [...labels, ...(time ? [time] : [])] };
    const rowCount = measures[0]?.values.length ?? 0;
    if (categories.labels.length === 0 || rowCount < 2 || (unusedLabels && rowCount > MOST_BARS)) return [];
    return measures.map((measure) => ({ name: measure.name, chart: () => barsOf(categories, measure) }));
  }
  const each = measures.map((measure) => ({ name: measure.name, chart: () => linesOf(roles, time, axis, [measure]) }));
  if (measures.length < 2 || labels.length > 0 || unusedLabels) return each;
  return [{ name: 'All columns', chart: () => linesOf(roles, time, axis, measures) }, ...each];
}

// Guesses what each column of a result is to a chart, from its name and its values.
import type { Value } from '../../worker/messages';
import { type Column, distinctCount, holds, namesCodes, numberOf } from './columns';
import { timeAxisOf } from './time_axis';

export interface Roles {
  time?: Column | undefined;
  /** What tells lines or bars apart. */
  labels: Column[];
  measures: Column[];
  /** Not 0 in a row of totals. */
  grouping?: Column | undefined;
  /** Labels that would have told rows apart, had there been colours for them. */
  unusedLabels?: Column[];
}

const MOST_LABELS = 4;
const NAMES_PERIODS = /^(period|minute|hour|day|(fiscal_)?(week|period|month|quarter|year))$/i;

export const holdsNumbers = (column: Column): boolean => holds(column, (value) => numberOf(value) !== null);
const holdsWholeNumbers = (column: Column): boolean => holds(column, (value) => Number.isInteger(numberOf(value)));

function fieldsIn(cell: Value): Record<string, unknown> | undefined {
  // JSON.parse would round a long code.
  if (typeof cell !== 'string' || !cell.startsWith('{') || /:-?\d{16}/.test(cell)) return undefined;
  try {
    return JSON.parse(cell) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

/** The fields that a model or a function gives as one JSON object, as columns. */
function unpacked(column: Column): Column[] {
  const objects = column.values.map(fieldsIn);
  if (objects.includes(undefined)) return [column];
  const cellOf = (field: unknown) =>
    typeof field === 'string' ? field : field === null ? null : JSON.stringify(field);
  return Object.keys(objects[0] ?? {}).map((name) => ({
    ...column,
    name,
    values: objects.map((object) => cellOf(object?.[name] ?? null)),
  }));
}

/** The shortest unit of those that a report names, or else the first column of times. */
function timeAmong(times: Column[]): Column | undefined {
  const varying = times.filter((column) => distinctCount(column) > 1);
  const units = varying.filter(({ name }) => NAMES_PERIODS.test(name));
  return units.sort((a, b) => distinctCount(b) - distinctCount(a))[0] ?? varying[0];
}

/** `keys`, and as many of the candidates as it takes to tell all rows apart, if they can. */
function keysFrom(keys: Column[], candidates: Column[], rowCount: number): Column[] | undefined {
  const found = [...keys];
  let count = distinctCount(...found);
  for (const candidate of candidates) {
    if (count === rowCount || found.length > MOST_LABELS) break;
    const withIt = distinctCount(...found, candidate);
    if (withIt > count) found.push(candidate);
    count = withIt;
  }
  return count === rowCount ? found : undefined;
}

export function rolesOf(given: Column[]): Roles {
  const rowCount = given[0]?.values.length ?? 0;
  const columns = given.flatMap((column) => (column.name === 'dimensions' ? unpacked(column) : [column]));
  const grouping = columns.find((column) => column.name === 'grouping' && holdsWholeNumbers(column));
  const times = columns.filter(timeAxisOf);
  const time = timeAmong(times);
  const others = columns.filter((column) => column !== grouping && !times.includes(column));
  const numbers = others.filter(
    (column) =>
      given.includes(column) && holdsNumbers(column) && !(namesCodes(column.name) && holdsWholeNumbers(column)),
  );
  const counts = new Map(columns.map((column) => [column, distinctCount(column)]));
  const countOf = (column: Column) => counts.get(column) ?? 0;
  const repeats = (column: Column) => countOf(column) < rowCount;

  // Reports put their dimensions before the period, and their measures after it.
  const isAfterTime = (column: Column) => time !== undefined && columns.indexOf(column) > columns.indexOf(time);
  const isDimension = (column: Column) =>
    numbers.some(isAfterTime) && !isAfterTime(column) && holdsWholeNumbers(column) && repeats(column);
  const amounts = numbers.filter((column) => !isDimension(column));
  const labels = others.filter((column) => !amounts.includes(column) && countOf(column) > 1);

  // A grouped query gives most of the pairs of two keys, where amounts that tell rows apart by chance give few.
  const [first] = time ? [time] : labels;
  const mayBeCode = (column: Column) =>
    holdsWholeNumbers(column) &&
    (first
      ? repeats(column) && distinctCount(first, column) * 2 >= countOf(first) * countOf(column)
      : column === columns[0] || repeats(column));
  const candidates = [...labels, ...times.filter((each) => each !== time), ...amounts.slice(0, -1).filter(mayBeCode)];
  const surely = time ? [time, ...labels.filter(repeats).slice(0, 1)] : labels.slice(0, 1);
  const totals = grouping ? [grouping] : [];
  const keys = keysFrom(surely, [...candidates, ...totals], rowCount);
  if (keys) {
    const measures = amounts.filter((column) => !keys.includes(column));
    return { time, labels: keys.filter((key) => key !== time && key !== grouping), measures, grouping };
  }
  const used = time ? surely.slice(1) : labels.slice(0, MOST_LABELS);
  const unusedLabels = labels.filter((column) => !used.includes(column));
  return { time, labels: used, measures: time ? numbers : amounts, grouping, unusedLabels };
}

// Finds what a result has to draw, from its columns' names and values.
import type { Value } from '../worker/messages';
import { NUMBER, spelled } from '../worker/text';

interface Column {
  name: string;
  values: Value[];
}

export interface Lines {
  kind: 'lines';
  axis: string;
  /** For each row: its time or else its period's name, and the name of its line. */
  x: (Date | string | null)[];
  groups: string[];
  measures: { name: string; values: (number | null)[] }[];
  /** A line would have two values at one time. */
  scattered: boolean;
}

export interface Timeline {
  kind: 'timeline';
  /** An open end is null. */
  bars: { lane: string; colour: string; from: Date | null; to: Date | null; title: string }[];
}

const ISO_TIME = /^(\d{4})[-/](\d\d)(?:[-/](\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?)?$/;
const PERIOD = /^\d{4}-[QWP]\d\d?$/;
const IS_NUMBER = new RegExp(`^${NUMBER}$`);
/** Names of columns whose numbers only tell things apart. */
const IDENTIFIER = /(^|[_ ])([iI][dD]|key|grouping)$|[a-z](ID|Id|Key|No)$/;
const ENDS = [
  ['from', 'to'],
  ['start', 'end'],
  ['start', 'stop'],
  ['begin', 'end'],
  ['since', 'until'],
  ['from', 'until'],
] as const;

const isBlank = (value: Value | undefined): boolean => value === null || value === undefined || value === '';

/** A time with no offset is UTC, as it is in almanac. */
function timeOf(value: Value | undefined): Date | null {
  const parts = typeof value === 'string' ? ISO_TIME.exec(value) : null;
  if (!parts) return null;
  const [, year = '', month = '', day = '01', clock = '00:00', offset = 'Z'] = parts;
  const time = new Date(`${year}-${month}-${day}T${clock}${offset}`);
  return Number.isNaN(time.getTime()) ? null : time;
}

function numberOf(value: Value): number | null {
  const isNumber = typeof value === 'string' ? IS_NUMBER.test(value) : !(value === null || value instanceof Uint8Array);
  return isNumber && Number.isFinite(Number(value)) ? Number(value) : null;
}

function holds(column: Column, test: (value: Value) => unknown): boolean {
  const filled = column.values.filter((value) => !isBlank(value));
  return filled.length > 0 && filled.every(test);
}

const holdsNumbers = (column: Column): boolean => holds(column, (value) => numberOf(value) !== null);

function holdsPeriods(column: Column): boolean {
  if (holds(column, (value) => PERIOD.test(spelled(value)))) return true;
  return /(^|_)(period|year)$/i.test(column.name) && holds(column, (value) => /^\d{4}$/.test(spelled(value)));
}

function labelOf(columns: Column[], row: number): string {
  return columns.map((column) => spelled(column.values[row] ?? null)).join(', ');
}

/** Two columns of times whose names differ only as valid_from and valid_to do. */
function endsOf(columns: Column[]): [Column, Column] | undefined {
  const wordsOf = (column: Column) =>
    column.name
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .split(/[ _]/);
  const times = columns.filter((column) => column.values.every((value) => isBlank(value) || timeOf(value)));
  for (const from of times) {
    for (const [opening, closing] of ENDS) {
      if (!wordsOf(from).includes(opening)) continue;
      const wanted = wordsOf(from).map((word) => (word === opening ? closing : word));
      const to = times.find((column) => wordsOf(column).join() === wanted.join());
      if (to && (holds(from, timeOf) || holds(to, timeOf))) return [from, to];
    }
  }
  return undefined;
}

function timelineOf(columns: Column[], [from, to]: [Column, Column]): Timeline {
  const others = columns.filter((column) => column !== from && column !== to);
  const labels = others.filter((column) => !holdsNumbers(column) && !holds(column, timeOf));
  const lane = (labels.length > 0 ? labels : others).slice(0, 1);
  const bars = from.values.map((start, row) => ({
    lane: labelOf(lane, row),
    colour: labelOf(labels.slice(1, 2), row),
    from: timeOf(start),
    to: timeOf(to.values[row]),
    title: columns.map((column) => `${column.name}: ${labelOf([column], row)}`).join('\n'),
  }));
  return { kind: 'timeline', bars };
}

function linesOf(columns: Column[]): Lines | undefined {
  const isTime = (column: Column) => holds(column, timeOf) || holdsPeriods(column);
  const axis = columns.find(isTime);
  if (!axis) return undefined;
  const read = holdsPeriods(axis) ? spelled : timeOf;
  const x = axis.values.map((value) => (isBlank(value) ? null : read(value)));
  if (new Set(x.filter((at) => at !== null).map((at) => at.valueOf())).size < 2) return undefined;

  // Reports put their dimensions before the period, even those that are numbers, and their measures after it.
  const others = columns.filter((column) => !isTime(column));
  const numbers = others.filter((column) => holdsNumbers(column) && !IDENTIFIER.test(column.name));
  const later = numbers.filter((column) => columns.indexOf(column) > columns.indexOf(axis));
  const measures = later.length > 0 ? later : numbers;
  if (measures.length === 0) return undefined;

  // Lines are told apart by as few of the other columns as it takes.
  const candidates = others.filter((column) => !measures.includes(column));
  const groupsBy = (count: number) => x.map((_, row) => labelOf(candidates.slice(0, count), row));
  const points = (groups: string[]) =>
    new Set(groups.map((group, row) => `${String(x[row]?.valueOf() ?? row)} ${group}`));
  const found = Array.from({ length: Math.min(candidates.length, 4) + 1 }, (_, count) => groupsBy(count)).find(
    (groups) => points(groups).size === x.length,
  );
  return {
    kind: 'lines',
    axis: axis.name,
    x,
    groups: found ?? groupsBy(0),
    measures: (found ? measures : numbers).map(({ name, values }) => ({ name, values: values.map(numberOf) })),
    scattered: !found,
  };
}

export function chartData(names: string[], rows: Value[][]): Lines | Timeline | undefined {
  const columns = names.map((name, at) => ({ name, values: rows.map((row) => row[at] ?? null) }));
  const ends = endsOf(columns);
  const timeline = ends && timelineOf(columns, ends);
  // A report by period may have bounds as well.
  return names.includes('period') ? (linesOf(columns) ?? timeline) : (timeline ?? linesOf(columns));
}

// Places times and periods, as almanac and SQLite write them, along an axis.
import { max, min, pairs, range } from 'd3-array';

import type { Value } from '../../worker/messages';
import { type Column, holds, wordsOf } from './columns';

export const DAY = 86_400_000;
/** A column that is named for one of these holds such periods. */
const LENGTHS = new Map([
  ['minute', 60_000],
  ['hour', 3_600_000],
  ['day', DAY],
]);

export interface TimeAxis {
  /** For each row: milliseconds since 1970, or with a calendar the count of its periods. */
  positions: (number | null)[];
  /** From one period to the next. It is infinite for times that keep no rhythm. */
  step: number;
  calendar?: Calendar;
}

interface Period {
  year: number;
  number: number;
}

interface Unit {
  pattern: RegExp;
  perYear: number;
  /** What follows the year in a period's name. */
  suffix: (number: number) => string;
}

const twoDigits = (number: number) => String(number).padStart(2, '0');
const YEAR: Unit = { pattern: /^(\d{4})$/, perYear: 1, suffix: () => '' };
const MONTH: Unit = { pattern: /^(\d{4})[-/](0[1-9]|1[0-2])$/, perYear: 12, suffix: (n) => `-${twoDigits(n)}` };
const WEEK: Unit = { pattern: /^(\d{4})-W(\d\d)$/, perYear: 52, suffix: (n) => `-W${twoDigits(n)}` };
const QUARTER: Unit = { pattern: /^(\d{4})-Q([1-4])$/, perYear: 4, suffix: (n) => `-Q${String(n)}` };
const FISCAL_PERIOD: Unit = { pattern: /^(\d{4})-P(\d\d)$/, perYear: 12, suffix: (n) => `-P${twoDigits(n)}` };
const ISO_TIME = /^(\d{4})[-/](\d\d)(?:[-/](\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:\d\d)?)?)?$/;

/** A time with no offset is UTC, as it is in almanac. */
export function instantOf(value: Value): number | null {
  const parts = typeof value === 'string' ? ISO_TIME.exec(value) : null;
  if (!parts) return null;
  const [, year = '', month = '', day = '01', clock = '00:00', offset = 'Z'] = parts;
  const instant = Date.parse(`${year}-${month}-${day}T${clock}${offset}`);
  return Number.isNaN(instant) ? null : instant;
}

function periodOf(value: Value, { pattern }: Unit): Period | null {
  const [, year, number = 1] = pattern.exec(String(value)) ?? [];
  return year === undefined ? null : { year: Number(year), number: Number(number) };
}

function hasIsoWeek53(year: number): boolean {
  return [Date.UTC(year, 0, 1), Date.UTC(year, 11, 31)].some((day) => new Date(day).getUTCDay() === 4);
}

/** All the periods of the years that the given ones span. A year has any further period that they name, such as a 13th. */
export class Calendar {
  readonly #unit: Unit;
  readonly #periods: Period[];
  readonly #positionsOfFirst = new Map<number, number>();

  constructor(unit: Unit, named: Period[], isIso: boolean) {
    const numbers = new Map<number, Set<number>>();
    for (const { year, number } of named) numbers.set(year, (numbers.get(year) ?? new Set<number>()).add(number));
    this.#unit = unit;
    this.#periods = [];
    for (const year of range(min(numbers.keys()) ?? 0, (max(numbers.keys()) ?? 0) + 1)) {
      const own = [1, isIso && hasIsoWeek53(year) ? 53 : unit.perYear, ...(numbers.get(year) ?? [])];
      this.#positionsOfFirst.set(year, this.#periods.length + 1 - Math.min(...own));
      this.#periods.push(...range(Math.min(...own), Math.max(...own) + 1).map((number) => ({ year, number })));
    }
  }

  positionOf({ year, number }: Period): number {
    return (this.#positionsOfFirst.get(year) ?? NaN) + number - 1;
  }

  nameAt(position: number): string {
    const period = this.#periods[position];
    return period ? String(period.year).padStart(4, '0') + this.#unit.suffix(period.number) : '';
  }

  /** About `count` positions at most, at round periods such as the first of each quarter. */
  ticks(first: number, last: number, count: number): number[] {
    const { perYear } = this.#unit;
    const apart = (last - first) / count;
    const stride = range(1, perYear).find((each) => perYear % each === 0 && each >= apart) ?? perYear;
    const years = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((each) => each * perYear >= apart) ?? 5000;
    const ticks = range(first, last + 1).filter((position) => {
      const { year, number } = this.#periods[position] ?? { year: 0, number: 0 };
      return apart <= 1 || (year % years === 0 && (number - 1) % stride === 0 && number >= 1 && number <= perYear);
    });
    return ticks.length > 1 ? ticks : [...new Set([first, last])];
  }
}

function periodAxis(unit: Unit, periods: (Period | null)[], name: string): TimeAxis {
  const named = periods.filter((period) => period !== null);
  // strftime's weeks, which are not ISO's, start at 0.
  const isIso = unit === WEEK && !/fiscal/i.test(name) && named.every(({ number }) => number > 0);
  const calendar = new Calendar(unit, named, isIso);
  return { positions: periods.map((period) => period && calendar.positionOf(period)), step: 1, calendar };
}

function distancesOf(positions: (number | null)[]): number[] {
  const distinct = [...new Set(positions)].filter((position) => position !== null).sort((a, b) => a - b);
  return pairs(distinct, (earlier, later) => later - earlier);
}

function longestStep(positions: (number | null)[], steps: number[]): number {
  const distances = distancesOf(positions);
  return steps.find((step) => distances.every((distance) => distance % step === 0)) ?? 1;
}

/** Dates may stand for weeks, or as first or last days for months, quarters or years. */
function dateAxis(instants: (number | null)[], name: string): TimeAxis {
  const allStartMonths = (shift: number) =>
    instants.every((at) => at === null || new Date(at + shift).getUTCDate() === 1);
  if (!allStartMonths(0) && !allStartMonths(DAY)) {
    return { positions: instants, step: longestStep(instants, [7 * DAY, DAY]) };
  }
  const months = instants.map((at) => (at === null ? null : periodOf(new Date(at).toISOString().slice(0, 7), MONTH)));
  const axis = periodAxis(MONTH, months, name);
  return { ...axis, step: longestStep(axis.positions, [12, 3]) };
}

/** Times keep a rhythm if at least half of them follow the one before by the shortest distance. */
function clockAxis(instants: (number | null)[]): TimeAxis {
  const distances = distancesOf(instants);
  const shortest = min(distances) ?? Infinity;
  const isRegular = distances.filter((distance) => distance === shortest).length * 2 >= distances.length;
  return { positions: instants, step: isRegular ? shortest : Infinity };
}

/** Amounts may have four digits too, and a name such as last_year. */
export function holdsYears(name: string, values: Value[]): boolean {
  const isNamed = /(?<!(this|last|prior|previous|next|current|per|by))(^| )(period|year|yr|fy|jahr|année|año)$/;
  const pattern = isNamed.test(wordsOf(name)) ? /^(1\d|2[01])\d\d$/ : undefined;
  return holds(
    { values },
    (value) => pattern?.test(String(value)) ?? (typeof value === 'string' && /^(19|20)\d\d$/.test(value)),
  );
}

/** Nothing if the column holds neither times nor the periods of one unit. */
export function timeAxisOf(column: Column): TimeAxis | undefined {
  const { name, values } = column;
  const units = [MONTH, WEEK, QUARTER, FISCAL_PERIOD, ...(name === 'year' || holdsYears(name, values) ? [YEAR] : [])];
  const unit = units.find((each) => holds(column, (value) => periodOf(value, each) !== null));
  if (unit) {
    const periods = values.map((value) => periodOf(value, unit));
    return periodAxis(unit, periods, name);
  }
  const known = new Map([...new Set(values)].map((value) => [value, instantOf(value)]));
  if (!holds(column, (value) => known.get(value) !== null)) return undefined;
  const instants = values.map((value) => known.get(value) ?? null);
  const step = LENGTHS.get(name);
  if (step && distancesOf(instants).every((distance) => distance >= step)) return { positions: instants, step };
  return instants.every((at) => at === null || at % DAY === 0) ? dateAxis(instants, name) : clockAxis(instants);
}

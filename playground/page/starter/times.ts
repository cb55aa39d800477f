// Finds a file's column of times, and the options under which almanac reads it.
import { least } from 'd3-array';

import { counted, identifier, literal, spelled } from '../../worker/text';
import { isBlank, wordsOf } from '../chart/columns';
import { holdsYears } from '../chart/time_axis';
import type { Choose, FileColumn } from './column';

export interface TimeColumn {
  column: FileColumn;
  /** The unit of the periods that it names, if it holds no times. */
  unit?: 'week' | 'quarter' | 'year';
  /** For almanac_time, and for the model. */
  options: string[];
}

export interface SettledTime extends TimeColumn {
  /** What a row must meet to count. */
  where?: string;
}

const NAMES_TIMES = /date|datum|fecha|time|stamp|epoch|period|(^| )(day|month|ts|at|on|when|created)$/;
const [DAY_FIRST, MONTH_FIRST, ANY_CENTURY] = ['date_order=dmy', 'date_order=mdy', 'first_year=1950'];
/** The ways to read text, with the fewest options first. The two of a pair differ in the order of day and month. */
const READINGS = [
  [[]],
  [[DAY_FIRST], [MONTH_FIRST]],
  [[ANY_CENTURY]],
  [
    [DAY_FIRST, ANY_CENTURY],
    [MONTH_FIRST, ANY_CENTURY],
  ],
];
/** Each with the numbers that stand for about 1970 to 2100. */
const COUNTED_TIMES = [
  ['excel', 25_000, 73_000],
  ['unixepoch', 1e8, 4e9],
  ['unixepoch_ms', 1e11, 4e12],
] as const;
const MOST_LISTED = 1000;

const leniently = (options: string[]) => literal([...options, 'checks=lenient'].join(', '));
const timeOfCell = (options: string[]) => `almanac_time(cell, ${leniently(options)})`;
const hasDigit = (text: string) => /\d/.test(text);

async function periodsIn(column: FileColumn): Promise<TimeColumn | undefined> {
  const texts = column.sample.map(spelled);
  if (holdsYears(column.name, column.sample) && texts.every(hasDigit)) {
    return { column, unit: 'year', options: [] };
  }
  const unit = (['week', 'quarter'] as const).find(([initial = '']) => texts[0]?.includes(initial.toUpperCase()));
  if (!unit) return undefined;
  return column.askSample(`SELECT count(period_start(cell, '${unit}')) FROM cells`).then(
    () => ({ column, unit, options: [] }),
    () => undefined,
  );
}

/** Nothing unless most of the column's first values are times. Numbers are times only if their name or form says so. */
export async function timesIn(column: FileColumn): Promise<TimeColumn | undefined> {
  const { name, sample } = column;
  if (!sample.map(spelled).some(hasDigit)) return undefined;
  if (sample.every((value) => Number.isFinite(Number(value)))) {
    const isNamed = NAMES_TIMES.test(wordsOf(name));
    const isDate = (value: unknown) => /^(19|20)\d\d(0\d|1[0-2])([0-3]\d)?$/.test(String(value));
    const spellsDates = sample.every((value) => isDate(value) && (isNamed || String(value).length === 8));
    const [format] =
      COUNTED_TIMES.find(([, from, to]) => sample.every((value) => Number(value) >= from && Number(value) <= to)) ?? [];
    // An amount such as overtime_pay could be taken for Excel's days.
    const isCounted = format === 'excel' ? /(^| )(date|datum|day)$/.test(wordsOf(name)) : isNamed;
    if (!spellsDates) return format && isCounted ? { column, options: [`time_format=${format}`] } : periodsIn(column);
  }
  const counts = READINGS.flat().map((options) => `count(${timeOfCell(options)})`);
  const [[most] = []] = await column.askSample(`SELECT max(${counts.join(', ')}) FROM cells`);
  return Number(most) * 2 > sample.length ? { column, options: [] } : periodsIn(column);
}

interface Trial {
  options: string[];
  unreadable: string[];
}

async function tryReading(column: FileColumn, options: string[]): Promise<Trial> {
  const rows = await column.ask(
    `SELECT DISTINCT cell FROM cells WHERE ${timeOfCell(options)} IS NULL LIMIT ${String(MOST_LISTED)}`,
  );
  return { options, unreadable: rows.flat().flatMap((value) => (isBlank(value) ? [] : [spelled(value)])) };
}

/** The reading, or the pair of them, under which the fewest values of the whole column stay unreadable. */
async function bestTrials({ column, options }: TimeColumn): Promise<Trial[]> {
  const tried: Trial[][] = [];
  for (const readings of options.length > 0 ? [[options]] : READINGS) {
    const trials: Trial[] = [];
    for (const reading of readings) trials.push(await tryReading(column, reading));
    if (trials.some(({ unreadable }) => !unreadable.some(hasDigit))) return trials;
    tried.push(trials);
  }
  return least(tried, (trials) => Math.min(...trials.map(({ unreadable }) => unreadable.length))) ?? [];
}

const inWords = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

/** The values decide if some fit just one order, and none just the other. */
async function chooseOrder(column: FileColumn, pair: [Trial, Trial], choose: Choose): Promise<Trial> {
  const [dmy, mdy] = pair;
  const readsMore = (one: Trial, other: Trial) => other.unreadable.some((value) => !one.unreadable.includes(value));
  if (readsMore(dmy, mdy) !== readsMore(mdy, dmy)) return readsMore(dmy, mdy) ? dmy : mdy;
  const [[example = column.sample[0] ?? null, ...days] = []] = await column.ask(
    `SELECT cell, date(${timeOfCell(dmy.options)}) AS a, date(${timeOfCell(mdy.options)}) AS b
     FROM cells WHERE a <> b LIMIT 1`,
  );
  const answers = ['Day first', 'Month first'].map((order, at) =>
    days.length > 0 ? `${order}: ${inWords.format(new Date(String(days[at])))}` : order,
  );
  return pair[await choose(`${column.name} holds ${spelled(example)}. Which day is that?`, answers)] ?? dmy;
}

async function chooseCentury(column: FileColumn, options: string[], choose: Choose): Promise<string[]> {
  const others = options.filter((option) => option !== ANY_CENTURY);
  const firstYears = [1950, 2000, 1900];
  const question = `${column.name} has years of two digits, as in ${spelled(column.sample[0] ?? null)}. Which years are they?`;
  const answers = firstYears.map((year) => `${String(year)} to ${String(year + 99)}`);
  return [...others, `first_year=${String(firstYears[await choose(question, answers)])}`];
}

/** Reads the whole column, and asks what its values leave open. */
export async function settleTimes(time: TimeColumn, choose: Choose): Promise<SettledTime> {
  const { column } = time;
  const [first, second] = time.unit ? [] : await bestTrials(time);
  if (!first) return time;
  const trial = second ? await chooseOrder(column, [first, second], choose) : first;
  const options = trial.options.includes(ANY_CENTURY)
    ? await chooseCentury(column, trial.options, choose)
    : trial.options;
  const { unreadable } = trial;
  if (unreadable.length === 0) return { column, options };

  // A last line of totals must not be counted as one more sale.
  const values = unreadable.length > 1 ? `${counted(unreadable.length, 'value')} or more, such as ` : '';
  const question = `${column.name} holds ${values}“${unreadable[0] ?? ''}”, which is no time. What of the rows with no time?`;
  return (await choose(question, ['Leave them out', 'Count them in totals'])) === 0
    ? { column, options, where: `almanac_time(${identifier(column.name)}, ${leniently(options)}) IS NOT NULL` }
    : { column, options: [...options, 'checks=lenient'] };
}

// A result by columns, and what its cells hold.
import { max } from 'd3-array';

import type { Value } from '../../worker/messages';
import { DIVISION_BY_ZERO, NUMBER, spelled } from '../../worker/text';

export interface Column {
  name: string;
  values: Value[];
  /** A value as the table writes it. */
  write: (value: Value) => string;
}

const IS_NUMBER = new RegExp(`^\\s*${NUMBER}\\s*$`);
const CODE_ENDING = /(^| )(id|key|code|zip|postcode|sku|ean|isbn|phone)$| (no|nr|num|number)$|#/;
const NUMBERED_THINGS = new Set(
  `account branch category class customer department dept district employee invoice item order product region sensor
   shop site station store type year quarter month week day weekday hour`.split(/\s+/),
);

export const isBlank = (value: Value): boolean => value === null || (typeof value === 'string' && value.trim() === '');

/** Text with no digit, such as n/a, which almanac takes for no value. */
export const isWord = (value: Value): boolean =>
  typeof value === 'string' && !isBlank(value) && (!/\d/.test(value) || value === DIVISION_BY_ZERO);

/** Text with a leading zero is a code, and no number. */
export function numberOf(value: Value): number | null {
  if (value === null || value instanceof Uint8Array) return null;
  return typeof value !== 'string' || (IS_NUMBER.test(value) && !/^\s*0\d/.test(value)) ? Number(value) : null;
}

/** Whether each filled cell can be read, but for words in up to half of them. */
export function holds({ values }: Pick<Column, 'values'>, canRead: (value: Value) => boolean): boolean {
  let [read, words] = [0, 0];
  for (const value of values) {
    if (isBlank(value)) continue;
    if (canRead(value)) read++;
    else if (isWord(value)) words++;
    else return false;
  }
  return read > 0 && read >= words;
}

/** A name in lower case, with a space between its words. */
export function wordsOf(name: string): string {
  return name
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .replace(/[\s_.-]+/g, ' ')
    .trim()
    .toLowerCase();
}

/** Whether whole numbers under this name only tell things apart. */
export function namesCodes(name: string): boolean {
  const words = wordsOf(name);
  // CUSTOMERID has nothing to tell its words apart.
  return CODE_ENDING.test(words) || NUMBERED_THINGS.has(words.replace(/(id|no|nr|key|code)$/, ''));
}

export function cellText({ values, write }: Column, row: number): string {
  const text = write(values[row] ?? null);
  return text.trim() === '' ? '(blank)' : text;
}

/** For each row, the number of its group by these columns. Groups are counted from 0, in the order of their first rows. */
export function groupNumbers(columns: Column[], rowCount: number): number[] {
  const numbered = (keys: Value[]) => {
    const numbers = new Map<Value, number>();
    return keys.map((key) => numbers.get(key) ?? numbers.set(key, numbers.size).size - 1);
  };
  return columns.reduce((groups, { values }) => {
    const own = numbered(values.map((value) => (value instanceof Uint8Array ? spelled(value) : value)));
    return numbered(groups.map((group, row) => group * rowCount + (own[row] ?? 0)));
  }, new Array<number>(rowCount).fill(0));
}

export function distinctCount(...columns: Column[]): number {
  return (max(groupNumbers(columns, columns[0]?.values.length ?? 1)) ?? -1) + 1;
}

export function columnsOf(names: string[], rows: Value[][]): Column[] {
  return names.map((name, at) => ({ name, values: rows.map((row) => row[at] ?? null), write: spelled }));
}

// A result by columns, and what its cells hold.
import type { Value } from '../../worker/messages';
import { NUMBER, spelled } from '../../worker/text';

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
export const isWord = (value: Value): boolean => typeof value === 'string' && !isBlank(value) && !/\d/.test(value);

/** Text with a leading zero is a code, and no number. */
export function numberOf(value: Value): number | null {
  if (value === null || value instanceof Uint8Array) return null;
  return typeof value !== 'string' || (IS_NUMBER.test(value) && !/^\s*0\d/.test(value)) ? Number(value) : null;
}

/** Whether each filled cell can be read, but for words in up to half of them. */
export function holds({ values }: Column, canRead: (value: Value) => boolean): boolean {
  const filled = values.filter((value) => !isBlank(value));
  const others = filled.filter((value) => !canRead(value));
  return filled.length > 0 && others.length * 2 <= filled.length && others.every(isWord);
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
  return CODE_ENDING.test(wordsOf(name)) || NUMBERED_THINGS.has(wordsOf(name));
}

export function cellText({ values, write }: Column, row: number): string {
  const text = write(values[row] ?? null);
  return text.trim() === '' ? '(blank)' : text;
}

/** For each row, a text that it shares with just the rows that have its values in these columns. */
export function rowKeys(columns: Column[], rowCount: number): string[] {
  const keyOf = (value: Value) => (typeof value === 'string' ? JSON.stringify(value) : String(value));
  return Array.from({ length: rowCount }, (_, row) => columns.map(({ values }) => keyOf(values[row] ?? null)).join());
}

export function distinctCount(...columns: Column[]): number {
  return new Set(rowKeys(columns, columns[0]?.values.length ?? 1)).size;
}

export function columnsOf(names: string[], rows: Value[][]): Column[] {
  return names.map((name, at) => ({ name, values: rows.map((row) => row[at] ?? null), write: spelled }));
}

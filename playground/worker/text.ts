// The ways of writing values and names that the worker and the page share.
import { KEYWORDS } from './keywords';
import type { Value } from './messages';

/** A number as any program would read it. */
export const NUMBER = /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/.source;

/** The one error of a spreadsheet that has a digit. Like the others, it stands for no value. */
export const DIVISION_BY_ZERO = '#DIV/0!';

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A name as SQL needs it. */
export function identifier(name: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !KEYWORDS.includes(name.toUpperCase()) ? name : quoted(name);
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** A real has a point and the fewest digits that give it back. A blob is written as in SQL. */
export function spelled(value: Value): string {
  if (value === null) return 'NULL';
  if (value instanceof Uint8Array)
    return `x'${Array.from(value, (byte) => byte.toString(16).padStart(2, '0')).join('')}'`;
  const text = String(value);
  return typeof value === 'number' && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

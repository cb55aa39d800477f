// Learns whether a file's columns hold numbers, and how they are spelled. almanac_number does all the reading.
import type { Database, Value } from '../library/almanac';
import type { DecimalMark, ImportedColumn, NumberFormat } from './messages';
import { literal } from './text';

const MARKS = ['.', ','] as const;
const DIGIT = /\p{Nd}/u;
const LEADING_ZERO = /^[^\d.,]*0\d/;
/** A sign that belongs to a number, and does not make a label of it. */
const SIGN = /[A-Z]{0,2}\p{Sc}|%/u;
const UNIT = /(?<=\d\s)°?\p{L}+\.?$|^[A-Z]{3}(?=\s)/u;

/** The options with which almanac_number reads this format, as an SQL string. */
export function numberOptions({ decimalMark, unitMark }: NumberFormat, ...more: string[]): string {
  const option = (name: string, value?: string) => (value === undefined ? [] : [`${name}=${literal(value)}`]);
  return literal([...option('decimal_mark', decimalMark), ...option('unit_marks', unitMark), ...more].join(', '));
}

/**
 * Values that differ only in their digits read alike, so it is enough to ask about each shape. It has the greatest
 * digits, so an integer that might not fit in 64 bits is no number, and keeps all its digits as text.
 */
function shapeOf(text: string): string {
  return text.replace(/(?<=\d)\d|[1-8]/g, '9');
}

export class ColumnProfile {
  /** The decimal marks under which every value with a digit is a number. */
  marks: readonly DecimalMark[] = MARKS;
  /** A value that is another number under each mark, such as 1.000. */
  twofold: string | undefined;
  /** The first value that is not blank and no number. */
  obstacle: { text: string; row: number } | undefined;
  numberCount = 0;
  /** Of values that have no digit, such as n/a. */
  wordCount = 0;
  readonly #db: Database;
  readonly #shapes = new Set<string>();
  readonly #makesReals = new Set<DecimalMark>();
  #unitMark: string | undefined;
  #needsMark = false;

  constructor(db: Database) {
    this.#db = db;
  }

  get isEmpty(): boolean {
    return this.numberCount === 0 && !this.obstacle;
  }

  /** Whether it is a column of numbers, perhaps with a word for those that are missing. */
  get holdsNumbers(): boolean {
    return this.marks.length > 0 && this.numberCount > 0 && this.numberCount >= this.wordCount;
  }

  add(field: string, row: number): void {
    if (this.marks.length === 0) return;
    const text = field.trim();
    if (text === '') return;
    const hasDigit = DIGIT.test(text);
    if (hasDigit) this.#learn(text);
    else this.wordCount++;
    if (hasDigit && this.marks.length > 0) this.numberCount++;
    else this.obstacle ??= { text, row };
  }

  /** `preferred` decides where the values allow both marks. */
  column(name: string, preferred: DecimalMark): ImportedColumn {
    if (!this.holdsNumbers) return { name, type: 'TEXT' };
    const decimalMark = this.twofold === undefined ? (this.marks[0] ?? '.') : preferred;
    const unitMark = this.#unitMark;
    const numbers = { decimalMark: this.#needsMark || decimalMark === ',' ? decimalMark : undefined, unitMark };
    if (this.obstacle || (unitMark !== undefined && !SIGN.test(unitMark))) return { name, type: 'TEXT', numbers };
    return { name, type: this.#makesReals.has(decimalMark) ? 'REAL' : 'INTEGER', numbers };
  }

  #learn(text: string): void {
    const shape = shapeOf(text);
    if (this.#shapes.has(shape)) return;
    this.#shapes.add(shape);
    const unitMark = (this.#unitMark ??= (SIGN.exec(text) ?? UNIT.exec(text))?.[0]);
    const calls = [...MARKS, undefined].map(
      (decimalMark) => `almanac_number(?1, ${numberOptions({ decimalMark, unitMark }, 'checks=lenient')})`,
    );
    const [withPoint = null, withComma = null, unaided] = this.#db.run(`SELECT ${calls.join()}`, [shape]).flat();
    const readings: Record<DecimalMark, Value> = { '.': withPoint, ',': withComma };
    this.marks = LEADING_ZERO.test(text) ? [] : this.marks.filter((mark) => readings[mark] !== null);
    for (const mark of this.marks) if (typeof readings[mark] === 'number') this.#makesReals.add(mark);
    if (this.marks.length < MARKS.length) this.twofold = undefined;
    else if (withPoint !== withComma) this.twofold ??= text;
    this.#needsMark ||= unaided === null;
  }
}

/**
 * The decimal mark that the file leaves no doubt about, if any. A mark that other columns prove is believed only where
 * it is the usual one beside that separator, since 1.2 may be a version and 1,2 a list.
 */
export function evidentMark(profiles: ColumnProfile[], separator: string): DecimalMark | undefined {
  const numeric = profiles.filter((profile) => profile.holdsNumbers);
  const proven = new Set(numeric.flatMap(({ marks }) => (marks.length === 1 ? marks : [])));
  const usual = separator === ';' ? ',' : '.';
  if (proven.size > 0) return proven.size === 1 && proven.has(usual) ? usual : undefined;
  return separator === ',' && !numeric.some(({ twofold }) => twofold?.includes(',')) ? '.' : undefined;
}

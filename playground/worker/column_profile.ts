// Learns whether a file's columns hold numbers, and how they are spelled. almanac_number does all the reading.
import type { Database, Value } from '../library/almanac';
import type { DecimalMark, ImportedColumn, NumberFormat } from './messages';
import { DIVISION_BY_ZERO, identifier, literal } from './text';

const MARKS = ['.', ','] as const;
const DIGIT = /\p{Nd}/u;
const LEADING_ZERO = /^[^\d.,]*0\d/;
/** A sign that belongs to a number, and does not make a label of it. */
const SIGN = /[A-Z]{0,2}\p{Sc}|%/u;
const UNIT = /(?<=\d\s)°?\p{L}+\.?$|^[A-Z]{3}(?=\s)/u;
/** When misfits outnumber the numbers by so many, a column is taken for text, and looked at no further. */
const PATIENCE = 20;

/** The options with which almanac_number reads this format, as an SQL string. */
export function numberOptions({ decimalMark, unitMark, missingValue }: NumberFormat, ...more: string[]): string {
  const option = (name: string, value?: string) => (value === undefined ? [] : [`${name}=${literal(value)}`]);
  return literal(
    [
      ...option('decimal_mark', decimalMark),
      ...option('unit_marks', unitMark),
      ...option('missing_values', missingValue),
      ...more,
    ].join(', '),
  );
}

/**
 * Values that differ only in their digits read alike, so it is enough to ask about each shape. It has the greatest
 * digits, so an integer that might not fit in 64 bits is no number, and keeps all its digits as text.
 */
function shapeOf(text: string): string {
  return text.replace(/(?<=\d)\d|[1-8]/g, '9');
}

export class ColumnProfile {
  /** The decimal marks under which all its numbers can be read. */
  marks: readonly DecimalMark[] = MARKS;
  /** A value that is another number under each mark, such as 1.000. */
  twofold: string | undefined;
  /** The first value that is not blank and no number. */
  #obstacle: { text: string; row: number } | undefined;
  /** A word has no digit, as n/a. A misfit has one, and is no number. */
  readonly #counts = { number: 0, word: 0, misfit: 0 };
  readonly #db: Database;
  readonly #kindsByShape = new Map<string, 'number' | 'misfit'>();
  readonly #makesReals = new Set<DecimalMark>();
  #unitMark: string | undefined;
  #missingValue: string | undefined;
  #needsMark = false;
  #holdsCodes = false;

  constructor(db: Database) {
    this.#db = db;
  }

  get isEmpty(): boolean {
    return this.#counts.number === 0 && !this.#obstacle;
  }

  /** Whether it is a column of numbers, perhaps with a word for those that are missing. */
  get holdsNumbers(): boolean {
    const { number, word, misfit } = this.#counts;
    return misfit === 0 && number > 0 && number >= word;
  }

  add(field: string, row: number): void {
    if (this.#counts.misfit > this.#counts.number + PATIENCE) return;
    const text = field.trim();
    if (text === '') return;
    if (text === DIVISION_BY_ZERO) this.#missingValue = text;
    const kind = DIGIT.test(text) && text !== DIVISION_BY_ZERO ? this.#kindOf(text) : 'word';
    this.#counts[kind]++;
    if (kind !== 'number') this.#obstacle ??= { text, row };
  }

  /** `preferred` decides where the values allow both marks. */
  column(name: string, preferred: DecimalMark): ImportedColumn {
    if (!this.holdsNumbers) return { name, type: 'TEXT' };
    const decimalMark = this.twofold === undefined ? (this.marks[0] ?? '.') : preferred;
    const unitMark = this.#unitMark;
    const numbers = {
      decimalMark: this.#needsMark || decimalMark === ',' ? decimalMark : undefined,
      unitMark,
      missingValue: this.#missingValue,
    };
    if (this.#obstacle || (unitMark !== undefined && !SIGN.test(unitMark))) return { name, type: 'TEXT', numbers };
    return { name, type: this.#makesReals.has(decimalMark) ? 'REAL' : 'INTEGER', numbers };
  }

  /** Why amounts are stored as text, which plain SQL misreads without a word. Whole numbers among codes are codes. */
  doubt({ name, type, numbers }: ImportedColumn): string | undefined {
    const { number, word, misfit } = this.#counts;
    const looksLikeAmounts =
      !this.#holdsCodes && number >= word + misfit && (this.#needsMark || this.#makesReals.size > 0);
    if (type !== 'TEXT' || !(numbers ?? looksLikeAmounts)) return undefined;
    const obstacle = this.#obstacle;
    const cause = obstacle ? `row ${String(obstacle.row)} holds ${literal(obstacle.text)}` : 'it has a unit';
    const options = numbers && Object.values(numbers).some(Boolean) ? `, ${numberOptions(numbers)}` : '';
    const remedy = numbers
      ? `In plain SQL, read it as almanac_number(${identifier(name)}${options}).`
      : 'Plain sum() would misread it. Correct the file, and open it again.';
    return `${name} is stored as text, since ${cause}. ${remedy}`;
  }

  #kindOf(text: string): 'number' | 'misfit' {
    const shape = shapeOf(text);
    let kind = this.#kindsByShape.get(shape);
    if (!kind) this.#kindsByShape.set(shape, (kind = this.#learn(text, shape) ? 'number' : 'misfit'));
    return kind;
  }

  /** Whether it reads as a number in a way that the earlier ones allow. */
  #learn(text: string, shape: string): boolean {
    if (LEADING_ZERO.test(text)) {
      this.#holdsCodes = true;
      return false;
    }
    const unitMark = this.#unitMark ?? (SIGN.exec(text) ?? UNIT.exec(text))?.[0];
    const calls = [...MARKS, undefined].map(
      (decimalMark) => `almanac_number(?1, ${numberOptions({ decimalMark, unitMark }, 'checks=lenient')})`,
    );
    const [withPoint = null, withComma = null, unaided] = this.#db.run(`SELECT ${calls.join()}`, [shape]).flat();
    const readings: Record<DecimalMark, Value> = { '.': withPoint, ',': withComma };
    const marks = this.marks.filter((mark) => readings[mark] !== null);
    if (marks.length === 0) return false;

    this.marks = marks;
    this.#unitMark = unitMark;
    this.#needsMark ||= unaided === null;
    for (const mark of marks) if (typeof readings[mark] === 'number') this.#makesReals.add(mark);
    if (marks.length < MARKS.length) this.twofold = undefined;
    else if (withPoint !== withComma) this.twofold ??= text;
    return true;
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

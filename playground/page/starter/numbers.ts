// Finds the columns of text that hold numbers, and the options under which almanac reads them. Its errors name those.
import { literal, messageOf, spelled } from '../../worker/text';
import { isWord } from '../chart/columns';
import type { Choose, FileColumn } from './column';

export type DecimalMark = '.' | ',';

export interface TextNumbers {
  column: FileColumn;
  /** Those under which every value can be read. */
  marks: DecimalMark[];
  unit?: string | undefined;
}

const AMOUNT = /^[^\p{L}:]*\d[^\p{L}:]*\p{L}{0,3}\.?$/u;
const UNREADABLE = /^almanac_number: (.* cannot be read as a number.*)/s;
const UNIT_ADVICE = /unit_marks=\('([^']+)'\) if all the numbers are in one unit$/;
const CURRENCIES = Intl.supportedValuesOf('currency');

export function numberOptions(mark: DecimalMark | undefined, units: (string | undefined)[]): string[] {
  const listed = [...new Set(units)].filter((unit) => unit !== undefined).map(literal);
  return [
    ...(mark ? [`decimal_mark=${literal(mark)}`] : []),
    ...(listed.length > 0 ? [`unit_marks=(${listed.join(', ')})`] : []),
  ];
}

const numberOfCell = (mark: DecimalMark, unit: string | undefined) =>
  `almanac_number(cell, ${literal(numberOptions(mark, [unit]).join(', '))})`;

/** almanac would pass over any mark, also the C of the invoice C5363 and the "shop" of "shop 7". */
function isUnit(mark: string, { sample }: FileColumn): boolean {
  const follows = (value: unknown) => String(value).trim().endsWith(` ${mark}`);
  return /[\p{Sc}%°]/u.test(mark) || CURRENCIES.includes(mark) || sample.filter(follows).length * 2 > sample.length;
}

/** What almanac says of the first value that it cannot read. */
async function problemOf(column: FileColumn, mark: DecimalMark, unit: string | undefined): Promise<string | undefined> {
  try {
    await column.ask(`SELECT count(${numberOfCell(mark, unit)}) FROM cells`);
    return undefined;
  } catch (error) {
    const problem = UNREADABLE.exec(messageOf(error))?.[1];
    if (problem === undefined) throw error;
    return problem;
  }
}

/** For a column of labels it gives nothing, or the reason if they look like amounts. */
export async function numbersIn(column: FileColumn): Promise<TextNumbers | string | undefined> {
  const texts = column.sample.filter((value) => !isWord(value)).map((value) => spelled(value).trim());
  if (texts.length === 0 || texts.some((text) => /^0\d/.test(text))) return undefined;
  // Many words may be labels, but one word many times is a gap.
  const words = new Set(column.sample.filter(isWord));
  if (words.size > 1 && texts.length * 2 < column.sample.length) return undefined;

  const found: TextNumbers = { column, marks: [] };
  const problems: string[] = [];
  for (const mark of ['.', ','] as const) {
    let problem = await problemOf(column, mark, found.unit);
    const unit = UNIT_ADVICE.exec(problem ?? '')?.[1];
    if (unit !== undefined && isUnit(unit, column)) problem = await problemOf(column, mark, (found.unit = unit));
    if (problem === undefined) found.marks.push(mark);
    else problems.push(problem);
  }
  if (found.marks.length > 0) return found;
  const reason = problems.find((problem) => !problem.includes('decimal_mark')) ?? problems[0];
  return texts.every((text) => AMOUNT.test(text)) ? reason : undefined;
}

/** The file's mark, where it makes a difference. `1.000` is one in a file with commas, and else anybody's guess. */
export async function settleDecimalMark(
  all: TextNumbers[],
  known: { separator: string; decimalMark?: DecimalMark | undefined },
  choose: Choose,
): Promise<DecimalMark | undefined> {
  const [sure] = all.find(({ marks }) => marks.length === 1)?.marks ?? [];
  if (all.length > 0 && (known.decimalMark ?? sure)) return known.decimalMark ?? sure;
  for (const { column, unit } of all) {
    const [[example, ...readings] = []] = await column.ask(
      `SELECT cell, ${numberOfCell('.', unit)} AS a, ${numberOfCell(',', unit)} AS b FROM cells WHERE a <> b LIMIT 1`,
    );
    if (typeof example !== 'string') continue;
    if (known.separator === ',' && example.includes('.')) return '.';
    const isLarge = (at: number) => Math.abs(Number(readings[at])) > Math.abs(Number(readings[1 - at]));
    const answers = readings.map(
      (number, at) => `${String(number)}: it marks ${isLarge(at) ? 'thousands' : 'decimals'}`,
    );
    return (await choose(`${column.name} holds ${example}. Which number is that?`, answers)) === 0 ? '.' : ',';
  }
  // Spaces may still group thousands.
  return all.length > 0 ? '.' : undefined;
}

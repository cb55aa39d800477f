// The measures of a starter model, and the options under which almanac reads their columns.
import { numberOptions } from '../../worker/column_profile';
import type { ImportedColumn, Value } from '../../worker/messages';
import { identifier, literal } from '../../worker/text';
import { namesCodes, wordsOf } from '../chart/columns';

/** Their sum means little, so they get a mean too. */
const NAMES_LEVELS =
  /price|percent|%|temperature|humidity|pressure|(^| )(rate|ratio|score|speed|level|age|value|temp)$/;

/** Some programs write a code as 12583.0. */
export function holdsAmounts({ name, numbers }: ImportedColumn, sample: Value[]): boolean {
  const hasMarks = (numbers?.decimalMark ?? numbers?.unitMark) !== undefined;
  const hasFractions = sample.some((value) => Math.abs(Number(value) % 1) > 0);
  return numbers !== undefined && (hasFractions || hasMarks || !namesCodes(name));
}

/** Columns that are stored as numbers count too, since the next file in their place may leave them as text. */
function decimalMarkOf(amounts: ImportedColumn[]): string | undefined {
  const textFirst = [...amounts.filter(({ type }) => type === 'TEXT'), ...amounts];
  return textFirst.find(({ numbers }) => numbers?.decimalMark)?.numbers?.decimalMark;
}

export function readingOptions(amounts: ImportedColumn[]): string[] {
  const mark = decimalMarkOf(amounts);
  const list = (option: string, part: 'unitMark' | 'missingValue') => {
    const values = new Set(amounts.flatMap(({ numbers }) => numbers?.[part] ?? []));
    return values.size > 0 ? [`${option}=(${[...values].map(literal).join(', ')})`] : [];
  };
  return [
    ...(mark === undefined ? [] : [`decimal_mark=${literal(mark)}`]),
    ...list('unit_marks', 'unitMark'),
    ...list('missing_values', 'missingValue'),
  ];
}

/** Each as the name that it would like, and its SQL. */
export function measuresOf(amounts: ImportedColumn[]): [string, string][] {
  const mark = decimalMarkOf(amounts) ?? '.';
  const measures = amounts.flatMap(({ name, type, numbers = {} }) => {
    const hasOwnMark = type === 'TEXT' && (numbers.decimalMark ?? '.') !== mark;
    const cell = hasOwnMark ? `almanac_number(${identifier(name)}, ${numberOptions(numbers)})` : identifier(name);
    const measure = (word: string, aggregate: string): [string, string] => [
      [word, name].join(name.includes(' ') ? ' ' : '_'),
      `${aggregate}(${cell})`,
    ];
    return [...(NAMES_LEVELS.test(wordsOf(name)) ? [measure('average', 'avg')] : []), measure('total', 'sum')];
  });
  return [...measures, ['row_count', 'count(*)']];
}

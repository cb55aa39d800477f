// The measures of a starter model, and the options under which almanac reads their columns.
import { numberOptions } from '../../worker/column_profile';
import type { ImportedColumn } from '../../worker/messages';
import { identifier, literal } from '../../worker/text';
import { namesCodes, wordsOf } from '../chart/columns';

/** Their sum means little, so they get a mean too. */
const NAMES_LEVELS =
  /price|percent|%|temperature|humidity|pressure|(^| )(rate|ratio|score|speed|level|age|value|temp)$/;

export function holdsAmounts({ name, type, numbers }: ImportedColumn): boolean {
  const hasMarks = (numbers?.decimalMark ?? numbers?.unitMark) !== undefined;
  return numbers !== undefined && (type === 'REAL' || hasMarks || !namesCodes(name));
}

/** Columns that are stored as numbers count too, since the next file in their place may leave them as text. */
function decimalMarkOf(amounts: ImportedColumn[]): string | undefined {
  const textFirst = [...amounts.filter(({ type }) => type === 'TEXT'), ...amounts];
  return textFirst.find(({ numbers }) => numbers?.decimalMark)?.numbers?.decimalMark;
}

export function readingOptions(amounts: ImportedColumn[]): string[] {
  const mark = decimalMarkOf(amounts);
  const units = new Set(amounts.flatMap(({ numbers }) => numbers?.unitMark ?? []));
  return [
    ...(mark === undefined ? [] : [`decimal_mark=${literal(mark)}`]),
    ...(units.size > 0 ? [`unit_marks=(${[...units].map(literal).join(', ')})`] : []),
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

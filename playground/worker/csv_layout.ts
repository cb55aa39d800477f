// Finds the table in a CSV file as people save it: with a title, blank lines, and any separator.
import Papa from 'papaparse';

import type { CsvPreview, Layout } from './messages';

/** Of two that fit equally well, the earlier is taken: a comma is the likeliest to be part of a value. */
const SEPARATORS = ['\t', ';', '|', ','];
const SEPARATOR_LINE = /^"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)/i;
/** Chromium has no longer strings. */
const MOST_BYTES = 500e6;
const SAMPLE_CHARACTERS = 1 << 18;
const SAMPLE_ROWS = 200;
const LETTER = /\p{L}/u;

export const isBlank = (fields: string[]): boolean => fields.every((field) => field.trim() === '');
/** Spreadsheets pad every row to one length, also a title. */
export const widthOf = (fields: string[]): number => fields.findLastIndex((field) => field.trim() !== '') + 1;

function decode(bytes: Uint8Array, encoding: string): string {
  if (bytes.length > MOST_BYTES) throw new Error('it is over 500 MB; split it, or use the sqlite3 shell');
  const advice = 'choose its encoding, or save a spreadsheet as "CSV UTF-8"';
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  throw new Error(`it is not ${encoding.toUpperCase()} text; ${advice}`);
}

/** Outside quotes, takes away the spaces around fields and ends each line with LF. Papa Parse does neither. */
function tidied(text: string, separator: string): string {
  const edge = `[\\u{${(separator.codePointAt(0) ?? 0).toString(16)}}\\r\\n]`;
  const untidy = `(?<=^|${edge})(?: *("[^"]*(?:""[^"]*)*")| +)|(?<! ) +(?=${edge}|$)|\\r(?=\\n)`;
  const trimmed = / |\r/.test(text) ? text.replace(new RegExp(untidy, 'gu'), '$1') : text;
  return trimmed.includes('\r') && !/^[^\r]*\n/.test(trimmed) ? trimmed.replaceAll('\r', '\n') : trimmed;
}

function sampleOf(text: string, separator: string): string[][] {
  const sample = tidied(text.slice(0, SAMPLE_CHARACTERS), separator);
  return Papa.parse<string[]>(sample, { delimiter: separator, newline: '\n', preview: SAMPLE_ROWS }).data;
}

/** The width that most rows have. Of two that are as common, the greater. */
function usualWidth(rows: string[][]): number {
  const counts = new Map<number, number>();
  for (const width of rows.map(widthOf)) if (width > 0) counts.set(width, (counts.get(width) ?? 0) + 1);
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || b - a)[0]?.[0] ?? 0;
}

/** The first row that is as wide as the table and leads into it, or the row before if that one looks more like names. */
function headerOf(rows: string[][]): number {
  const width = usualWidth(rows);
  const isWide = (row: string[]) => widthOf(row) >= width;
  const leading = rows.findIndex((row, at) => isWide(row) && !isBlank(rows[at + 1] ?? []));
  const wide = leading < 0 ? rows.findIndex(isWide) : leading;
  const cells = rows[wide]?.filter((cell) => cell !== '') ?? [];
  const before = rows.slice(0, wide).findLastIndex((row) => !isBlank(row));
  if (before < 0 || cells.every((cell) => LETTER.test(cell))) return wide;
  const isTitle = widthOf(rows[before] ?? []) === 1 && cells.some((cell) => LETTER.test(cell));
  return isTitle ? wide : before;
}

/** How many rows the separator cuts into several fields that the header has names for. */
function fitOf(rows: string[][]): number {
  const table = rows.slice(headerOf(rows)).filter((row) => !isBlank(row));
  const width = table[0]?.length ?? 0;
  if (width > 1) return table.filter((row) => row.length > 1 && widthOf(row) <= width).length;
  return table.every((row) => row.length === 1) ? 0 : -1;
}

function separatorOf(text: string): string {
  const fits = SEPARATORS.map((separator) => fitOf(sampleOf(text, separator)));
  const best = Math.max(...fits);
  // A single column has no separator to see. A comma is the plainest to name, unless the values hold commas.
  if (best === 0) return [',', ';'].find((separator) => fits[SEPARATORS.indexOf(separator)] === 0) ?? '\t';
  return SEPARATORS[fits.indexOf(best)] ?? ',';
}

export class CsvFile {
  readonly layout: Layout;
  readonly #text: string;
  readonly #sample: string[][];
  #tidyText: string | undefined;

  /** What `chosen` leaves out is guessed, but for the encoding. */
  constructor(bytes: Uint8Array, chosen: Partial<Layout> = {}) {
    const encoding = chosen.encoding ?? 'utf-8';
    const whole = decode(bytes, encoding);
    const [separatorLine = '', declared] = SEPARATOR_LINE.exec(whole) ?? [];
    this.#text = whole.slice(separatorLine.length);
    const separator = chosen.separator ?? declared ?? separatorOf(this.#text);
    this.#sample = sampleOf(this.#text, separator);
    if (!/[^\s,;]/.test(this.#text)) throw new Error('it is empty');
    this.layout = { encoding, separator, headerRow: chosen.headerRow ?? headerOf(this.#sample) + 1 };
  }

  get preview(): CsvPreview {
    return { layout: this.layout, rows: this.#sample };
  }

  /** Visits the header, if there is one, and each row below it that is not blank. Rows count as in a spreadsheet. */
  read(visit: (fields: string[], row: number, fractionRead: number) => void): void {
    const { separator, headerRow } = this.layout;
    const text = (this.#tidyText ??= tidied(this.#text, separator));
    let row = 0;
    Papa.parse<string[]>(text, {
      delimiter: separator,
      newline: '\n',
      fastMode: false,
      step({ data, errors, meta }) {
        row++;
        if (errors.length > 0) {
          throw new Error(`in row ${String(row)} a quote is not closed, or one inside quotes is not doubled`);
        }
        if (row === headerRow || (row > headerRow && !isBlank(data))) visit(data, row, meta.cursor / text.length);
      },
    });
    if (row < headerRow) throw new Error(`it has no row ${String(headerRow)} to be the header`);
  }
}

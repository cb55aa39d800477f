import Papa from 'papaparse';

import type { Value } from './messages';
import { NUMBER, spelled } from './text';

/** A signed amount, such as -12,50 or -$5.00. It has no operator, bracket or cell's name, and so is no formula. */
const AMOUNT = /[+-] ?(?:[A-Z]{0,2}\p{Sc} ?)?[.,]?\d[\d.,'’\p{Zs}]*(?:%|\p{Sc}|(?<=\p{Zs})\p{L}{1,3}\.?)?/u.source;
/** Text that a spreadsheet would run. */
const FORMULA = new RegExp(`^(?! *(?:${NUMBER}|${AMOUNT}|-) *$)(?:[\\t\\r\\n]|\\s*[=+\\-@＝＋－＠])`, 'u');
const ROWS_PER_PART = 2000;

/** Writes rows as they come, so that a long result is never held as values. */
export class CsvWriter {
  // Without the byte order mark, Excel misreads all but ASCII.
  readonly #parts: BlobPart[] = ['\uFEFF'];
  #waiting: Value[][] = [];

  add(row: Value[]): void {
    this.#waiting.push(row.map((value) => (value instanceof Uint8Array ? spelled(value) : value)));
    if (this.#waiting.length === ROWS_PER_PART) this.#flush();
  }

  finish(): Blob {
    this.#flush();
    return new Blob(this.#parts, { type: 'text/csv' });
  }

  #flush(): void {
    if (this.#waiting.length === 0) return;
    const lines = Papa.unparse(this.#waiting, {
      quotes: (value) => typeof value === 'string',
      escapeFormulae: FORMULA,
    });
    this.#parts.push(new Blob([lines, '\r\n']));
    this.#waiting = [];
  }
}

import Papa from 'papaparse';

import type { Value } from './messages';
import { NUMBER, spelled } from './text';

/** Text that a spreadsheet would run. Imported columns are text, so '-5' must pass as it is. */
const FORMULA = new RegExp(`^(?!${NUMBER}$)(?:[\\t\\r\\n]|\\s*[=+\\-@＝＋－＠])`);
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

// What the worker tells the page.
import type { Value } from '../library/almanac';

export type { Value };

export interface Rows {
  columns: string[];
  rows: Value[][];
}

/** Runs one statement on the database that the page shows. It fails with SQLite's message, also when it is stopped. */
export type Query = (sql: string, values?: Value[]) => Promise<Rows>;

/** What one statement gave. `rows` holds the first of its rows, and `csv` all. */
export interface Result extends Rows {
  sql: string;
  rowCount: number;
  csv: Blob;
}

export interface Problem {
  level: 'error' | 'warning' | 'note';
  title: string;
  text: string;
}

export interface Table {
  name: string;
  kind: 'table' | 'view' | 'virtual';
  columns: string[];
}

/** A row of almanac_help. */
export interface HelpEntry {
  kind: string;
  name: string;
  option: string;
  help: string;
}

export interface Outcome {
  results: Result[];
  problems: Problem[];
  tables: Table[];
  /** How many statements ran to their end. */
  statements: number;
  stopped: boolean;
}

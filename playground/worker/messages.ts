// What the worker tells the page.
import type { Value } from '../library/almanac';

export type { Value };

/** The rows of one statement. */
export interface Result {
  sql: string;
  columns: string[];
  /** The first of them. */
  rows: Value[][];
  rowCount: number;
  /** All of them. */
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

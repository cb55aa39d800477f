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

/** The first rows of a table. */
export interface TablePreview extends Rows {
  table: Table;
  /** Unknown for a view or an operator that has more rows than these. */
  rowCount?: number;
}

export interface Problem {
  level: 'error' | 'warning' | 'note';
  title: string;
  text: string;
  /** It is a row of almanac_warnings, and may be of any operator. */
  isLogged?: boolean;
}

export interface Table {
  schema: string;
  name: string;
  kind: 'table' | 'view' | 'virtual';
  /** The module of a virtual table, such as 'model'. */
  operator?: string;
  columns: string[];
}

/** A row of almanac_help, or one of SQLite's functions. */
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
  /** Where in the script the token begins that SQLite refused. */
  faultOffset?: number;
}

/** How a CSV file is read. */
export interface Layout {
  /** A label that TextDecoder knows. */
  encoding: string;
  separator: string;
  /** Counted from 1; 0 if there is no header. */
  headerRow: number;
}

export interface CsvPreview {
  layout: Layout;
  /** From the top of the file, with any title. */
  rows: string[][];
}

export type DecimalMark = '.' | ',';

/** The options that almanac needs to read a column's numbers as the file spells them. */
export interface NumberFormat {
  decimalMark?: DecimalMark;
  unitMark?: string;
  missingValue?: string;
}

export interface ImportedColumn {
  name: string;
  type: 'INTEGER' | 'REAL' | 'TEXT';
  /** A TEXT column has it if its numbers have a unit, or are mixed with words such as n/a. */
  numbers?: NumberFormat;
}

export interface ImportChoices extends Partial<Layout> {
  /** Whether the table of the file's name is replaced, if there is one. */
  replace?: boolean;
  /** For the columns whose values allow both. */
  decimalMark?: DecimalMark;
  /** For the rows that begin with a word such as Total. */
  keepTotals?: boolean;
}

export interface Imported {
  table: string;
  rowCount: number;
  separator: string;
  /** As the user chose it, or the file leaves no doubt. */
  decimalMark?: DecimalMark;
  replaced: boolean;
  columns: ImportedColumn[];
  /** What was left out or changed, as is usual. */
  notes: string[];
  /** What may make a report wrong. */
  doubts: string[];
}

/** An import that did nothing, since it needs a decimal mark for these values. */
export interface Ambiguous {
  ambiguous: { column: string; value: string }[];
}

/** An import that did nothing, since it needs to know whether these rows are data. */
export interface Totalled {
  totals: { count: number; firstRow: number; firstFields: string[] };
}

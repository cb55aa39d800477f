// Reads a CSV file into a table in two passes: one learns what its columns hold, and one stores them.
import type { Database } from '../library/almanac';
import { ColumnProfile, evidentMark, numberOptions } from './column_profile';
import { CsvFile, widthOf } from './csv_layout';
import { clearTable, createTable, destinationOf, refreshStored } from './destination';
import { Stopped } from './errors';
import type { Ambiguous, ImportChoices, Imported, ImportedColumn, Totalled } from './messages';
import { counted, quoted } from './text';

/** Is told how much of the work is done, from 0 to 1. */
export type Progress = (fraction: number) => void;

const SURVEY_SHARE = 0.3;
const ROWS_BETWEEN_REPORTS = 512;
const VALUES_PER_INSERT = 4000;
const TOTAL = /^(?:(?:grand |sub-?)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?) ?:?$/i;

/** A column of the table, with its place in the file's rows. */
type Placed = ImportedColumn & { at: number };

/** Counts the rows that have some fault. */
class Tally {
  #count = 0;
  #first = 0;

  add(row: number): void {
    if (this.#count++ === 0) this.#first = row;
  }

  report(fault: string, outcome: string): string[] {
    if (this.#count === 0) return [];
    return [`${counted(this.#count, 'row')} ${fault}, first row ${String(this.#first)}. ${outcome}`];
  }
}

/** A blank name, and one that is repeated, get the column's position. */
function columnNames(header: string[]): string[] {
  let names = header.map((name, at) => name.trim().replace(/\s*\n\s*/g, ' ') || `column_${String(at + 1)}`);
  for (;;) {
    const keys = names.map((name) => name.toLowerCase());
    if (new Set(keys).size === keys.length) return names;
    names = names.map((name, at) => {
      const key = name.toLowerCase();
      return keys.indexOf(key) === keys.lastIndexOf(key) ? name : `${name}_${String(at + 1)}`;
    });
  }
}

/** Visits the header and the rows that are to be stored. It gives the totals that it left out. */
type Pass = (visit: (fields: string[], row: number) => void) => Totalled['totals'] | undefined;

function passOver(db: Database, file: CsvFile, keepTotals: boolean, progress: Progress): Pass {
  return (visit) => {
    let totals: Totalled['totals'] | undefined;
    let visited = 0;
    file.read((fields, row, fractionRead) => {
      if (++visited % ROWS_BETWEEN_REPORTS === 0) {
        if (db.shouldStop()) throw new Stopped();
        progress(fractionRead);
      }
      if (keepTotals || row === file.layout.headerRow || !TOTAL.test(fields.find((field) => field !== '') ?? '')) {
        visit(fields, row);
      } else {
        (totals ??= { count: 0, firstRow: row, firstFields: fields }).count++;
      }
    });
    return totals;
  };
}

/** The first pass. It finds every column that has a name or a value. */
function survey(db: Database, pass: Pass, headerRow: number) {
  const [short, long] = [new Tally(), new Tally()];
  const profiles: ColumnProfile[] = [];
  let header: string[] = [];
  let rowCount = 0;
  const totals = pass((fields, row) => {
    while (profiles.length < fields.length) profiles.push(new ColumnProfile(db));
    if (row === headerRow) {
      header = fields;
      return;
    }
    rowCount++;
    if (fields.length < header.length && fields.length < widthOf(header)) short.add(row);
    if (headerRow > 0 && fields.length > header.length && widthOf(fields) > header.length) long.add(row);
    fields.forEach((field, at) => profiles[at]?.add(field, row));
  });
  const names = columnNames(profiles.map((_, at) => header[at] ?? ''));
  const found = profiles
    .map((profile, at) => ({ profile, at, name: names[at] ?? '' }))
    .filter(({ profile, at }) => !profile.isEmpty || header[at]);
  if (found.length === 0) throw new Error('it has nothing from the header on');
  const doubts = [
    ...short.report('had fewer fields than the header', 'The missing ones are NULL.'),
    ...long.report(
      'had more fields than the header',
      'The extra ones are in columns of their own. A value that holds the separator must be in quotes.',
    ),
  ];
  if (headerRow > 0 && found.some(({ profile, name }) => profile.holdsNumbers && !/\p{L}/u.test(name))) {
    doubts.push(`Row ${String(headerRow)} gave the names. If it is data, open the file again with header row 0.`);
  }
  return { found, rowCount, doubts, totals };
}

/** The second pass. Rows go in by the batch, since almanac_number parses its options once for each statement. */
function insertRows(db: Database, pass: Pass, headerRow: number, table: string, columns: Placed[]): void {
  const values = columns.map(({ type, numbers = {} }, at) => {
    const value = `column${String(at + 1)}`;
    return type === 'TEXT' ? value : `almanac_number(${value}, ${numberOptions(numbers, 'checks=strict')})`;
  });
  const row = `(${columns.map(() => '?').join()})`;
  let batch: (string | null)[] = [];
  const flush = () => {
    if (batch.length === 0) return;
    const rows = new Array<string>(batch.length / columns.length).fill(row).join();
    db.run(`INSERT INTO main.${quoted(table)} SELECT ${values.join()} FROM (VALUES ${rows})`, batch);
    batch = [];
  };
  pass((fields, at) => {
    if (at === headerRow) return;
    for (const column of columns) batch.push(fields[column.at] ?? null);
    if (batch.length >= VALUES_PER_INSERT) flush();
  });
  flush();
}

function atomically(db: Database, work: () => void): void {
  try {
    db.run('BEGIN');
    work();
    db.run('COMMIT');
  } finally {
    db.shouldStop = () => false;
    if (db.inTransaction) db.run('ROLLBACK');
  }
}

/** Stores all of the file, or changes nothing. */
export function importCsv(
  db: Database,
  fileName: string,
  bytes: Uint8Array,
  choices: ImportChoices = {},
  progress: Progress = () => undefined,
): Imported | Ambiguous | Totalled {
  // A write that is stopped would roll back the whole transaction.
  if (db.inTransaction) throw new Error('a transaction is open; run COMMIT or ROLLBACK first');
  const file = new CsvFile(bytes, choices);
  const { separator, headerRow } = file.layout;
  const passBetween = (from: number, to: number) =>
    passOver(db, file, choices.keepTotals ?? false, (fraction) => {
      progress(from + fraction * (to - from));
    });
  const { found, rowCount, doubts, totals } = survey(db, passBetween(0, SURVEY_SHARE), headerRow);
  if (totals && choices.keepTotals === undefined) return { totals };

  const profiles = found.map(({ profile }) => profile);
  const mark = choices.decimalMark ?? evidentMark(profiles, separator);
  const ambiguous = found.flatMap(({ name, profile: { holdsNumbers, twofold } }) =>
    holdsNumbers && twofold !== undefined ? [{ column: name, value: twofold }] : [],
  );
  if (mark === undefined && ambiguous.length > 0) return { ambiguous };

  const notes = headerRow > 1 ? [`The header is row ${String(headerRow)}; what is above it was left out.`] : [];
  if (totals) notes.push(`Left out ${counted(totals.count, 'row')} of totals.`);
  const columns = found.map(({ profile, name, at }): Placed => {
    const column = profile.column(name, mark ?? '.');
    const unitMark = column.type !== 'TEXT' && column.numbers?.unitMark;
    if (unitMark) notes.push(`${name} is stored as numbers, without the ${unitMark}.`);
    const doubt = profile.doubt(column);
    if (doubt) doubts.push(doubt);
    return { ...column, at };
  });

  const { free, existing } = destinationOf(db, fileName);
  const table = (choices.replace ? existing : undefined) ?? free;
  const replaced = table === existing;
  atomically(db, () => {
    if (replaced) doubts.push(...clearTable(db, table, columns));
    else createTable(db, table, columns);
    insertRows(db, passBetween(SURVEY_SHARE, 1), headerRow, table, columns);
    if (replaced) doubts.push(...refreshStored(db));
  });
  return { table, rowCount, separator, decimalMark: mark, replaced, columns, notes, doubts };
}

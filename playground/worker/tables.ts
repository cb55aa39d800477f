// Lists, previews, downloads and removes the user's tables.
import type { Database } from '../library/almanac';
import { CsvWriter } from './csv_export';
import { isSqliteError } from './errors';
import type { Rows, Table, TablePreview, Value } from './messages';
import { quoted, spelled } from './text';

const PREVIEW_ROWS = 1000;
const MODULE = /^CREATE VIRTUAL TABLE\s+(?:"(?:[^"]|"")*"|\S+)\s+USING\s+(\w+)/i;

const pathOf = ({ schema, name }: Table) => `${quoted(schema)}.${quoted(name)}`;

/** The rows of the last statement. */
export function query(db: Database, sql: string, values: Value[] = []): Rows {
  let last: Rows = { columns: [], rows: [] };
  for (const statement of db.statements(sql)) last = { columns: statement.columns, rows: [...statement.rows(values)] };
  return last;
}

function columnsOf(db: Database, table: string, schema: string): string[] {
  try {
    return db.run('SELECT name FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1', [table, schema]).flat().map(spelled);
  } catch (error) {
    if (isSqliteError(error)) return []; // A view or an operator whose input is gone says so when it is read.
    throw error;
  }
}

function operatorOf(db: Database, table: string, schema: string): string | undefined {
  const [sql = null] = db.run(`SELECT sql FROM ${quoted(schema)}.sqlite_schema WHERE name = ?`, [table]).flat();
  return MODULE.exec(spelled(sql))?.[1]?.toLowerCase();
}

/** Leaves out what SQLite and the operators keep for themselves, such as change logs and the view "report:input". */
export function tablesOf(db: Database): Table[] {
  const sql = `
    WITH listed AS MATERIALIZED (SELECT schema, name, type FROM pragma_table_list),
         own AS MATERIALIZED (SELECT schema, name FROM temp.almanac_objects WHERE operator IS NOT name)
    SELECT * FROM listed
    WHERE type <> 'shadow' AND name NOT GLOB 'sqlite_*' AND (schema, name) NOT IN own
    ORDER BY name COLLATE NOCASE, schema`;
  return db.run(sql).map((row) => {
    const [schema, name, kind] = row.map(spelled) as [string, string, Table['kind']];
    const operator = kind === 'virtual' ? operatorOf(db, name, schema) : undefined;
    return { schema, name, kind, operator, columns: columnsOf(db, name, schema) };
  });
}

export function previewOf(db: Database, table: Table): TablePreview {
  const first = query(db, `SELECT * FROM ${pathOf(table)} LIMIT ${String(PREVIEW_ROWS)}`);
  if (first.rows.length < PREVIEW_ROWS) return { ...first, table, rowCount: first.rows.length };
  if (table.kind !== 'table') return { ...first, table };
  return { ...first, table, rowCount: Number(db.run(`SELECT count(*) FROM ${pathOf(table)}`)[0]?.[0]) };
}

export function csvOf(db: Database, table: Table): Blob {
  const csv = new CsvWriter();
  for (const statement of db.statements(`SELECT * FROM ${pathOf(table)}`)) {
    csv.add(statement.columns);
    for (const row of statement.rows()) csv.add(row);
  }
  return csv.finish();
}

/** Drops a table's column indexes, and gives the name and the definition of each. */
export function dropColumnIndexes(db: Database, table: string, schema: string): string[][] {
  const sql = `SELECT name, sql FROM temp.almanac_stored JOIN ${quoted(schema)}.sqlite_schema USING (name)
               WHERE schema = ? AND main_table = ? COLLATE NOCASE`;
  const indexes = db
    .run(sql, [schema, table])
    .map((row) => row.map(spelled))
    .filter(([name = '']) => operatorOf(db, name, schema) === 'column_index');
  for (const [name = ''] of indexes) db.run(`DROP TABLE ${quoted(schema)}.${quoted(name)}`);
  return indexes;
}

/** Its rows, and their copy in a column index, leave the file too, which is saved and may be passed on. */
export function remove(db: Database, table: Table): void {
  dropColumnIndexes(db, table.name, table.schema);
  db.run(`DROP ${table.kind === 'view' ? 'VIEW' : 'TABLE'} ${pathOf(table)}`);
  if (!db.inTransaction) db.run('VACUUM');
}

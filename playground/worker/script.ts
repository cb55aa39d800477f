// Runs the editor's text, and finds out what the page shows around its results.
import { type Database, SqliteError, type Statement } from '../library/almanac';
import { CsvWriter } from './csv_export';
import type { Outcome, Problem, Result, Table, Value } from './messages';
import { counted, spelled } from './text';

const KEPT_ROWS = 20_000;
const KEPT_RESULTS = 30;
const INTERRUPT = 9;
const LEADING_COMMENTS = /^(?:[\s;]|--.*|\/\*[^]*?\*\/)*/;

function resultOf(statement: Statement): Result {
  const { sql, columns } = statement;
  const csv = new CsvWriter();
  const rows: Value[][] = [];
  let rowCount = 0;
  csv.add(columns);
  for (const row of statement.rows()) {
    csv.add(row);
    if (rowCount++ < KEPT_ROWS) rows.push(row);
  }
  return { sql: sql.replace(LEADING_COMMENTS, ''), columns, rows, rowCount, csv: csv.finish() };
}

/** Of the statement that follows the first `done` characters. */
function errorAt(sql: string, done: number, firstLine: number, message: string): Problem {
  const start = done + (LEADING_COMMENTS.exec(sql.slice(done))?.[0].length ?? 0);
  const line = firstLine + sql.slice(0, start).split('\n').length - 1;
  const text = sql[start] === '.' ? 'Dot commands belong to the sqlite3 shell; only SQL runs here.' : message;
  return { level: 'error', title: `Error in the statement at line ${String(line)}`, text };
}

/** Stops at the first error. What ran before it stays done. */
export function runScript(db: Database, sql: string, firstLine: number): Omit<Outcome, 'tables'> {
  const outcome: Omit<Outcome, 'tables'> = { results: [], problems: [], statements: 0, stopped: false };
  let done = 0;
  let resultCount = 0;
  let wasInTransaction = db.inTransaction;
  try {
    for (const statement of db.statements(sql)) {
      if (db.shouldStop()) throw new SqliteError(INTERRUPT, 'interrupted');
      if (statement.columns.length > 0) {
        outcome.results = [...outcome.results, resultOf(statement)].slice(-KEPT_RESULTS);
        resultCount++;
      } else {
        statement.rows().next();
      }
      done += statement.sql.length;
      outcome.statements++;
      wasInTransaction = db.inTransaction;
    }
  } catch (error) {
    if (!(error instanceof SqliteError)) throw error;
    outcome.stopped = error.code === INTERRUPT;
    if (!outcome.stopped) outcome.problems.push(errorAt(sql, done, firstLine, error.message));
    if (wasInTransaction && !db.inTransaction) {
      outcome.problems.push({ level: 'warning', title: 'Rolled back', text: 'The open transaction was undone.' });
    }
  }
  if (resultCount > KEPT_RESULTS) {
    const text = `Of ${counted(resultCount, 'result')}, the last ${String(KEPT_RESULTS)} are shown.`;
    outcome.problems.push({ level: 'note', title: 'Many results', text });
  }
  return outcome;
}

export function warningsOf(db: Database): Problem[] {
  const sql = `
    SELECT operator || ': ' || kind, message || iif(occurrences > 1, format(' (%,d in all)', occurrences), '')
    FROM almanac_warnings WHERE kind <> 'suppressed'`;
  return db
    .run(sql)
    .map(([title = '', text = '']) => ({ level: 'warning', title: spelled(title), text: spelled(text) }));
}

function columnsOf(db: Database, table: Value, schema: Value): string[] {
  try {
    return db.run('SELECT name FROM pragma_table_xinfo(?, ?) WHERE hidden <> 1', [table, schema]).flat().map(spelled);
  } catch (error) {
    if (error instanceof SqliteError) return []; // A view or an operator whose input is gone says so when it is read.
    throw error;
  }
}

/** Leaves out what an operator keeps for itself, such as the view "report:input". */
export function tablesOf(db: Database): Table[] {
  const sql = `
    WITH listed AS MATERIALIZED (SELECT name, type, schema FROM pragma_table_list)
    SELECT * FROM listed AS t
    WHERE type <> 'shadow' AND name NOT GLOB 'sqlite_*'
      AND NOT EXISTS (SELECT 1 FROM almanac_objects AS own
                      WHERE own.schema = t.schema AND own.name = t.name AND own.operator IS NOT t.name)
    ORDER BY name COLLATE NOCASE`;
  return db.run(sql).map(([name = '', kind, schema = '']) => ({
    name: spelled(name),
    kind: kind as Table['kind'],
    columns: columnsOf(db, name, schema),
  }));
}

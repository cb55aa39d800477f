// Runs the editor's text.
import type { Database, SqliteError, Statement } from '../library/almanac';
import { CsvWriter } from './csv_export';
import { isSqliteError, isStop, Stopped } from './errors';
import type { Outcome, Problem, Result, Value } from './messages';
import { counted } from './text';
import { warningOf, WARNINGS } from './warnings';

const KEPT_ROWS = 20_000;
const KEPT_RESULTS = 30;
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
function errorAt(sql: string, done: number, firstLine: number, { message, offset }: SqliteError): Problem {
  const start = done + (LEADING_COMMENTS.exec(sql.slice(done))?.[0].length ?? 0);
  const line = firstLine + sql.slice(0, offset ?? start).split('\n').length - 1;
  const text = sql[start] === '.' ? 'Dot commands belong to the sqlite3 shell; only SQL runs here.' : message;
  return {
    level: 'error',
    title: `Error ${offset === undefined ? 'in the statement ' : ''}at line ${String(line)}`,
    text,
  };
}

/** Stops at the first error. What ran before it stays done. */
export function runScript(db: Database, sql: string, firstLine: number): Omit<Outcome, 'tables'> {
  const outcome: Omit<Outcome, 'tables'> = { results: [], problems: [], statements: 0, stopped: false };
  let done = 0;
  let resultCount = 0;
  let wasInTransaction = db.inTransaction;
  try {
    for (const statement of db.statements(sql)) {
      if (db.shouldStop()) throw new Stopped();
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
    if (isStop(error)) {
      outcome.stopped = true;
    } else if (isSqliteError(error)) {
      outcome.problems.push(errorAt(sql, done, firstLine, error));
      outcome.faultOffset = error.offset;
    } else {
      throw error;
    }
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
  return db.run(WARNINGS).map((row) => ({ ...warningOf(row), isLogged: true }));
}

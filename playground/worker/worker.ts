// Holds the databases, and does all that may take long. The page calls the methods of `jobs` by message.
import { type Database, open } from '../library/almanac';
import { importCsv, type Progress } from './csv_import';
import { CsvFile } from './csv_layout';
import { destinationOf } from './destination';
import { isStop, STOPPED } from './errors';
import { helpOf } from './help';
import type { ImportChoices, Layout, Outcome, Table, Value } from './messages';
import { runScript, warningsOf } from './script';
import { stopSignal } from './stop';
import { csvOf, previewOf, query, remove, tablesOf } from './tables';
import { messageOf } from './text';

/** Each with the version of it that the page has. */
const databases = new Map<string, { db: Database; knownVersion: number }>();
/** What the page revokes to stop the present job. */
let stopAddress = '';

function opened(key: string) {
  const found = databases.get(key);
  if (!found) throw new Error('the database is not open');
  return found;
}

function stoppably<T>(key: string, work: (db: Database) => T): T {
  const { db } = opened(key);
  db.shouldStop = stopSignal(stopAddress);
  try {
    return work(db);
  } finally {
    db.shouldStop = () => false;
  }
}

const bytesOf = async (file: Blob) => new Uint8Array(await file.arrayBuffer());
const fileOf = (db: Database) => new Blob([db.serialize()], { type: 'application/vnd.sqlite3' });

function progressReporter(): Progress {
  let reported = -1;
  return (fraction) => {
    const percent = Math.floor(fraction * 100);
    if (percent > reported) postMessage({ percent: (reported = percent) } satisfies Reply);
  };
}

const jobs = {
  async help() {
    const db = await open();
    const help = helpOf(db);
    db.close();
    return help;
  },

  /** Opens a file, or an empty database that a script fills. It replaces any that had this key. */
  async open(key: string, source: Blob | string): Promise<Table[]> {
    const db = await open(typeof source === 'string' ? undefined : await bytesOf(source));
    db.forbidDoubleQuotedStrings();
    if (typeof source === 'string') db.run(source);
    jobs.close(key);
    const tables = tablesOf(db);
    databases.set(key, { db, knownVersion: db.dataVersion });
    return tables;
  },

  close(key: string): void {
    databases.get(key)?.db.close();
    databases.delete(key);
  },

  /** The database's file, if that has changed since it was opened or last given. */
  snapshot(key: string): { file?: Blob; inTransaction: boolean } {
    const entry = opened(key);
    const { inTransaction, dataVersion } = entry.db;
    if (inTransaction || dataVersion === entry.knownVersion) return { inTransaction };
    const file = fileOf(entry.db);
    entry.knownVersion = entry.db.dataVersion;
    return { file, inTransaction };
  },

  run(key: string, sql: string, firstLine: number): Outcome {
    const outcome = stoppably(key, (db) => runScript(db, sql, firstLine));
    const { db } = opened(key);
    return { ...outcome, problems: [...outcome.problems, ...warningsOf(db)], tables: tablesOf(db) };
  },

  async importCsv(key: string, file: File, choices: ImportChoices) {
    const bytes = await bytesOf(file);
    return stoppably(key, (db) => importCsv(db, file.name, bytes, choices, progressReporter()));
  },

  previewCsv: async (file: File, chosen: Partial<Layout>) => new CsvFile(await bytesOf(file), chosen).preview,
  destination: (key: string, fileName: string) => destinationOf(opened(key).db, fileName),
  query: (key: string, sql: string, values: Value[]) => stoppably(key, (db) => query(db, sql, values)),
  tables: (key: string) => tablesOf(opened(key).db),
  previewTable: (key: string, table: Table) => stoppably(key, (db) => previewOf(db, table)),
  tableAsCsv: (key: string, table: Table) => stoppably(key, (db) => csvOf(db, table)),
  serialize: (key: string) => fileOf(opened(key).db),
  removeTable(key: string, table: Table): void {
    remove(opened(key).db, table);
  },
};

export type Jobs = typeof jobs;
export interface Request {
  job: keyof Jobs;
  values: unknown[];
  stopAddress: string;
}
/** Requests are answered in their order, each with any number of percentages before its value or error. */
export type Reply = { value: unknown } | { error: string } | { percent: number };

async function answer(request: Request): Promise<void> {
  stopAddress = request.stopAddress;
  try {
    const job = jobs[request.job].bind(jobs) as (...values: unknown[]) => unknown;
    postMessage({ value: await job(...request.values) } satisfies Reply);
  } catch (error) {
    const crashed = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
    const advice = crashed
      ? '. SQLite may not have recovered from this; download what you need, and reload the page'
      : '';
    postMessage({ error: isStop(error) ? STOPPED : messageOf(error) + advice } satisfies Reply);
  }
}

let answered = Promise.resolve();
addEventListener('message', (event: MessageEvent<Request>) => {
  answered = answered.then(() => answer(event.data));
});

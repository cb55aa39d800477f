// Holds the databases, and does all that may take long. The page calls the methods of `jobs` by message.
import { type Database, open } from '../library/almanac';
import { type Imported, importCsv } from './csv_import';
import type { HelpEntry, Outcome } from './messages';
import { runScript, tablesOf, warningsOf } from './script';
import { stopSignal } from './stop';
import { messageOf, spelled } from './text';

const databases = new Map<number, Database>();
/** What the page revokes to stop the present job. */
let stopAddress = '';

function stoppably<T>(id: number, work: (db: Database) => T): T {
  const db = databases.get(id);
  if (!db) throw new Error('the database is not open');
  db.shouldStop = stopSignal(stopAddress);
  try {
    return work(db);
  } finally {
    db.shouldStop = () => false;
  }
}

const jobs = {
  async help(): Promise<HelpEntry[]> {
    const db = await open();
    const rows = db.run("SELECT kind, name, coalesce(option, ''), help FROM almanac_help");
    db.close();
    return rows
      .map((row) => row.map(spelled))
      .map(([kind = '', name = '', option = '', help = '']) => ({ kind, name, option, help }));
  },

  /** Opens a file, or an empty database that a script fills. It replaces any that had this id. */
  async open(id: number, source: File | string): Promise<Outcome['tables']> {
    const db = await open(typeof source === 'string' ? undefined : new Uint8Array(await source.arrayBuffer()));
    if (typeof source === 'string') db.run(source);
    databases.get(id)?.close();
    databases.set(id, db);
    return tablesOf(db);
  },

  async importCsv(id: number, file: File): Promise<Imported> {
    const bytes = new Uint8Array(await file.arrayBuffer());
    return stoppably(id, (db) => importCsv(db, file.name, bytes));
  },

  run(id: number, sql: string, firstLine: number): Outcome {
    return stoppably(id, (db) => {
      const outcome = runScript(db, sql, firstLine);
      db.shouldStop = () => false;
      return { ...outcome, problems: [...outcome.problems, ...warningsOf(db)], tables: tablesOf(db) };
    });
  },

  serialize(id: number): Blob {
    return new Blob([stoppably(id, (db) => db.serialize())], { type: 'application/vnd.sqlite3' });
  },
};

export type Jobs = typeof jobs;
export interface Request {
  job: keyof Jobs;
  values: unknown[];
  stopAddress: string;
}
export type Reply = { value: unknown } | { error: string };

async function answer(request: Request): Promise<Reply> {
  stopAddress = request.stopAddress;
  try {
    const job = jobs[request.job].bind(jobs) as (...values: unknown[]) => unknown;
    return { value: await job(...request.values) };
  } catch (error) {
    const crashed = error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
    const advice = crashed
      ? '. SQLite may not have recovered from this; download what you need, and reload the page'
      : '';
    return { error: messageOf(error) + advice };
  }
}

addEventListener('message', (event: MessageEvent<Request>) => {
  void answer(event.data).then((reply) => {
    postMessage(reply);
  });
});

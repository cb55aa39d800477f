// Opens the files that are picked or dropped, one after the other.
import type { Ambiguous, Imported, Problem, Totalled } from '../worker/messages';
import { counted, messageOf } from '../worker/text';
import type { Desk } from './desk';
import { askDecimalMark, askKeepTotals, askLayout } from './import_dialog';

const CANCELLED = 'it was cancelled';

export class Opener {
  readonly #desk: Desk;
  readonly #afterImport: (imported: Imported) => Promise<void>;
  /** Of all the files that have followed one another without a pause. */
  #round = { files: 0, opened: 0, ended: 0, notes: [] as Problem[] };

  /** `afterImport` may run SQL, whose results are then shown above the table's preview. */
  constructor(desk: Desk, afterImport: (imported: Imported) => Promise<void>) {
    this.#desk = desk;
    this.#afterImport = afterImport;
  }

  take(files: Iterable<File>): void {
    if (this.#round.ended === this.#round.files) this.#round = { files: 0, opened: 0, ended: 0, notes: [] };
    for (const file of files) {
      this.#round.files++;
      this.#desk.activity.enqueue(`Reading ${file.name}…`, (stopped) => this.#open(file, stopped));
    }
  }

  async #open(file: File, stopped: AbortSignal): Promise<string> {
    const round = this.#round;
    let problems: Problem[] = [];
    try {
      stopped.throwIfAborted();
      const isDatabase = (await file.slice(0, 16).text()) === 'SQLite format 3\0';
      await (isDatabase ? this.#openDatabase(file, stopped) : this.#openCsv(file, stopped));
      problems = this.#desk.current.problems;
    } catch (error) {
      const text = messageOf(error);
      const level = stopped.aborted || text === CANCELLED ? 'note' : 'error';
      round.notes.push({ level, title: `${file.name} was not opened`, text });
    }
    round.ended++;
    this.#desk.current.problems = [...round.notes, ...problems];
    return `Opened ${String(round.opened)} of ${counted(round.files, 'file')}.`;
  }

  /** The file is in. What follows may fail or be stopped without undoing that. */
  async #conclude(file: File, notes: string[], doubts: string[], rest: () => Promise<unknown>): Promise<void> {
    const title = file.name;
    const round = this.#round;
    round.opened++;
    round.notes.push({ level: 'note', title, text: notes.join(' ') });
    round.notes.push(...doubts.map((text) => ({ level: 'warning', title, text }) as const));
    Object.assign(this.#desk.current, { results: [], problems: [] });
    await rest().catch((error: unknown) => round.notes.push({ level: 'warning', title, text: messageOf(error) }));
  }

  async #openDatabase(file: File, stopped: AbortSignal): Promise<void> {
    const desk = this.#desk;
    const workspace = await desk.workspaces.addCopyOf(file);
    if (stopped.aborted) await desk.workspaces.remove(workspace);
    stopped.throwIfAborted();
    await desk.enter(workspace);
    const { name, tables = [] } = workspace;
    const hasLog = new Uint8Array(await file.slice(18, 19).arrayBuffer())[0] === 2;
    const doubt =
      'It has a write-ahead log. If a -wal file lies beside it, the changes in that file are missing here. ' +
      'Close the programs that use it, or make a copy with VACUUM INTO.';
    const note = `Opened a copy${name === file.name ? '' : ` as “${name}”`}, with ${counted(tables.length, 'table')}.`;
    await this.#conclude(file, [note], hasLog ? [doubt] : [], async () => {
      const first = tables.find(({ kind }) => kind === 'table');
      if (first) await desk.preview(first);
    });
  }

  async #openCsv(file: File, stopped: AbortSignal): Promise<void> {
    const desk = this.#desk;
    if (desk.workspaces.isExample(desk.current)) {
      await desk.enter(desk.workspaces.ownTables);
      desk.onChange();
    }
    const { current, engine } = desk;
    const imported = await this.#import(file, stopped);
    current.tables = await engine.call('tables', current.key);
    const table = current.tables.find(({ schema, name }) => schema === 'main' && name === imported.table);

    const rows = counted(imported.rowCount, 'row');
    const note = imported.replaced
      ? `Replaced ${imported.table} with ${rows}.`
      : `Read ${rows} into ${imported.table}.`;
    await this.#conclude(file, [note, ...imported.notes], imported.doubts, async () => {
      if (!table) return;
      const preview = await engine.call('previewTable', current.key, table);
      try {
        if (!stopped.aborted) await this.#afterImport(imported);
      } finally {
        current.results = [...current.results, preview];
      }
    });
  }

  async #import(file: File, stopped: AbortSignal): Promise<Imported> {
    const { current, engine } = this.#desk;
    let choices = await askLayout(engine, file, await engine.call('destination', current.key, file.name), stopped);
    for (;;) {
      stopped.throwIfAborted();
      if (!choices) throw new Error(CANCELLED);
      const outcome: Imported | Ambiguous | Totalled = await engine.call('importCsv', current.key, file, choices);
      if ('table' in outcome) return outcome;
      stopped.throwIfAborted();
      const more = await ('totals' in outcome ? askKeepTotals(file.name, outcome) : askDecimalMark(file.name, outcome));
      choices = more && { ...choices, ...more };
    }
  }
}

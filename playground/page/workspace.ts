// A database with the text of its editor. It is saved as soon as it differs from how it began.
import type { EditorState } from '@codemirror/state';
import type { Example } from 'examples';

import type { Problem, Result, Table, TablePreview } from '../worker/messages';
import { messageOf } from '../worker/text';
import type { Engine } from './engine';
import { load, store, uniqueId } from './storage';

export interface Keeper {
  /** Gives the workspace another id and name, since another tab has stored something under its own. */
  setApart(workspace: Workspace): void;
  /** Its `risk` may have changed. */
  review(): void;
}

/** An example has no file until the user changes its tables. */
interface Contents {
  text: string;
  file?: Blob;
}

function reasonOf(error: unknown): string {
  const advice = 'Download the database and copy your text before you leave';
  return error instanceof DOMException && error.name === 'QuotaExceededError'
    ? `The browser's storage is full. ${advice}, or remove a database to make room.`
    : `Saving failed (${messageOf(error)}). ${advice}.`;
}

export class Workspace {
  /** Names its database in the worker. */
  readonly key = uniqueId();
  /** Names it in the browser's storage. */
  id: string;
  name: string;
  readonly example: Example | undefined;
  /** Absent until the database is open. */
  tables: Table[] | undefined;
  results: (Result | TablePreview)[] = [];
  problems: Problem[] = [];
  /** The text with its cursor and undo history, while another workspace is shown. */
  editorState: EditorState | undefined;
  readonly #engine: Engine;
  readonly #keeper: Keeper;
  #contents: Contents;
  #saved: Contents;
  #revision: string | undefined;
  #saving = Promise.resolve();
  #saveFailure: string | undefined;
  /** Why the file is behind the database. */
  #snapshotFailure: string | undefined;

  constructor(engine: Engine, keeper: Keeper, id: string, name: string, example?: Example) {
    this.#engine = engine;
    this.#keeper = keeper;
    this.id = id;
    this.name = name;
    this.example = example;
    this.#contents = this.#saved = { text: example?.script ?? '' };
  }

  get text(): string {
    return this.#contents.text;
  }

  set text(text: string) {
    void this.#change({ text });
  }

  get hasOwnText(): boolean {
    return this.text !== (this.example?.script ?? '');
  }

  get hasOwnTables(): boolean {
    return this.#contents.file !== undefined || this.#snapshotFailure !== undefined;
  }

  /** Why it cannot be saved as it is. */
  get risk(): string | undefined {
    return this.#snapshotFailure ?? this.#saveFailure;
  }

  get isSaved(): boolean {
    return this.#contents === this.#saved && this.#snapshotFailure === undefined;
  }

  /** Takes up what is stored, unless that would replace changes. If it fails, no save can overwrite what is stored. */
  async restore(): Promise<void> {
    if (!this.isSaved) return;
    const { entry, file } = await load(this.id);
    if (!entry) return;
    this.#revision = entry.revision;
    this.#contents = this.#saved = { text: entry.text, file };
    this.editorState = undefined;
  }

  /** Opens its file, or else makes the tables that its example begins with. */
  async open(): Promise<void> {
    this.tables = await this.#engine.call('open', this.key, this.#contents.file ?? this.example?.setup ?? '');
    this.#snapshotFailure = undefined;
  }

  async openCopyOf(file: File): Promise<void> {
    this.tables = await this.#engine.call('open', this.key, file);
    // A file cannot be read again once it has changed on disk.
    await this.#change({ file: await this.#engine.call('serialize', this.key) });
  }

  /** Saves the tables if they have changed. With `byExample`, the change is not the user's, and need not be kept. */
  async saveTables({ byExample = false } = {}): Promise<void> {
    if (!this.tables) return;
    try {
      const { file, inTransaction } = await this.#engine.call('snapshot', this.key);
      this.#snapshotFailure = inTransaction ? 'A transaction is open. Run COMMIT or ROLLBACK.' : undefined;
      if (file && !byExample) await this.#change({ file });
    } catch (error) {
      this.#snapshotFailure = reasonOf(error);
    }
    await this.save();
  }

  /** Gives up the user's tables, and the text too unless it is to be kept. The database is then closed. */
  async reset({ keepText = false } = {}): Promise<void> {
    await this.#engine.call('close', this.key);
    Object.assign(this, { tables: undefined, results: [], problems: [] });
    this.#snapshotFailure = undefined;
    if (!keepText) this.editorState = undefined;
    await this.#change({ file: undefined, text: keepText ? this.text : (this.example?.script ?? '') });
  }

  /** Saves follow one another, and each takes all the changes up to its turn. */
  save(): Promise<void> {
    return (this.#saving = this.#saving.then(async () => {
      try {
        if (this.#contents !== this.#saved) await this.#write();
        this.#saveFailure = undefined;
      } catch (error) {
        this.#saveFailure = reasonOf(error);
      }
      this.#keeper.review();
    }));
  }

  #change(change: Partial<Contents>): Promise<void> {
    this.#contents = { ...this.#contents, ...change };
    return this.save();
  }

  async #write(): Promise<void> {
    const contents = this.#contents;
    const { text, file } = contents;
    const { id, name } = this;
    const entry =
      file || this.hasOwnText
        ? { id, name, example: this.example?.name, text, revision: uniqueId(), savedAt: Date.now() }
        : undefined;
    const isNeedless = !entry && this.#revision === undefined;
    if (isNeedless || (await store(id, this.#revision, { entry, file, sameFile: file === this.#saved.file }))) {
      this.#revision = entry?.revision;
      this.#saved = contents;
    } else {
      this.#keeper.setApart(this);
      await this.#write();
    }
  }
}

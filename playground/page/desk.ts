// The workspace that is shown: its editor, results and tables, and what the user can do to them. Each action says how
// it ended.
import { STOPPED } from '../worker/errors';
import type { Query, Table } from '../worker/messages';
import { counted, messageOf } from '../worker/text';
import { Activity } from './activity';
import { ask } from './dialog';
import { byId, download } from './dom';
import { Editor, type Script } from './editor';
import { Engine } from './engine';
import { nameOf, previewView, problemView, resultView, tableView } from './results';
import type { Workspace } from './workspace';
import { Workspaces } from './workspaces';

export class Desk {
  readonly engine = new Engine();
  readonly workspaces = new Workspaces(this.engine);
  readonly activity = new Activity(this.engine, (work) => this.#supervise(work));
  readonly editor = new Editor(byId('editor', HTMLElement), {
    run: () => {
      this.activity.start('Running…', () => this.run());
    },
    change: (text) => (this.current.text = text),
  });
  readonly query: Query = (sql, values = []) => this.engine.call('query', this.current.key, sql, values);
  /** Called after each action, which may have changed the database or chosen another. */
  onChange: () => void = () => undefined;
  #entered: Workspace | undefined;

  get current(): Workspace {
    return this.workspaces.current;
  }

  async enter(workspace: Workspace): Promise<string> {
    if (!workspace.tables) await workspace.restore().catch(this.workspaces.storageFailed);
    if (this.#entered?.tables) this.#entered.editorState = this.editor.state;
    this.workspaces.current = this.#entered = workspace;
    this.editor.state = workspace.editorState ?? workspace.text;
    workspace.editorState = undefined;
    this.#show();
    if (workspace.tables) return '';

    await workspace.open();
    const { example, hasOwnTables, hasOwnText } = workspace;
    if (example && !hasOwnTables) {
      const ended = await this.run({ sql: example.script, from: 0, firstLine: 1 });
      if (!hasOwnText) return ended;
      Object.assign(workspace, { results: [], problems: [] });
    }
    // The user's own text is not run unasked: it may change the tables, or never end.
    return hasOwnTables || hasOwnText ? 'The tables and the text are as you left them.' : '';
  }

  async run(script: Script = this.editor.script()): Promise<string> {
    const { current } = this;
    const byExample = script.sql === current.example?.script && !current.hasOwnTables;
    const began = performance.now();
    const outcome = await this.engine.call('run', current.key, script.sql, script.firstLine);
    const seconds = (performance.now() - began) / 1000;
    const { results, problems, tables } = outcome;
    Object.assign(current, { results, problems, tables });
    this.editor.markFault(script, outcome.faultOffset);
    if (byExample) await current.saveTables({ byExample });

    const error = problems.find(({ level }) => level === 'error');
    if (error?.text.endsWith('already exists')) error.text += '. Select just the statements to run, or drop it first.';
    const statements = counted(outcome.statements, 'statement');
    if (outcome.stopped) return `Stopped after ${statements}. The tables are kept.`;
    return error ? `Failed after ${statements}.` : `Ran ${statements} in ${seconds.toFixed(2)} s.`;
  }

  async startAfresh(): Promise<string> {
    const { current } = this;
    const keep = 'Reset only the tables';
    let answer: string | undefined = '';
    if (current.hasOwnText || current.hasOwnTables || current.tables?.some(({ schema }) => schema !== 'main')) {
      const warning =
        'The example is put back as it was. Your changes to it, and the tables that you made, are deleted.';
      answer = await ask('Start afresh?', [warning], [...(current.hasOwnText ? [keep] : []), 'Start afresh']);
    }
    if (answer === undefined) return '';
    await current.reset({ keepText: answer === keep });
    return this.enter(current);
  }

  async removeDatabase(): Promise<string> {
    const { current, workspaces } = this;
    const { id, name } = current;
    const warning = 'Its tables and its text are deleted from this browser. A file that you opened stays as it is.';
    if (!(await ask(`Remove ${name}?`, [warning], ['Remove']))) return '';
    await workspaces.remove(current);
    await this.enter(workspaces.ownTables);
    return current.id === id ? `Removed ${name}.` : `Another tab has changed ${name}, so its version is kept.`;
  }

  async downloadDatabase(): Promise<string> {
    const name = `${this.current.name.replace(/\.\w+(?= \(\d+\)$|$)/, '').replaceAll(' ', '_')}.db`;
    download(await this.engine.call('serialize', this.current.key), name);
    return `Downloaded ${name}.`;
  }

  async preview(table: Table): Promise<string> {
    const { current } = this;
    Object.assign(current, { results: [await this.engine.call('previewTable', current.key, table)], problems: [] });
    return '';
  }

  async #downloadTable(table: Table): Promise<string> {
    download(await this.engine.call('tableAsCsv', this.current.key, table), `${table.name}.csv`);
    return `Downloaded all of ${nameOf(table)}.`;
  }

  async #removeTable(table: Table): Promise<string> {
    const { current } = this;
    const warning = 'This cannot be undone. Reports that read it fail until there is a table of that name again.';
    if (!(await ask(`Remove ${nameOf(table)}?`, [warning], ['Remove']))) return '';
    await this.engine.call('removeTable', current.key, table);
    Object.assign(current, { tables: await this.engine.call('tables', current.key), results: [], problems: [] });
    return `Removed ${nameOf(table)}.`;
  }

  /** Whatever the work did, also if it failed, is shown and saved. */
  async #supervise(work: () => Promise<string>): Promise<string> {
    let ending = 'Failed.';
    try {
      ending = await work();
    } catch (error) {
      if (messageOf(error) === STOPPED) ending = 'Stopped.';
      else this.current.problems = [{ level: 'error', title: 'Error', text: messageOf(error) }];
    }
    this.#show();
    // First, so that no slow question of a view holds it up.
    const saving = this.current.saveTables();
    this.onChange();
    await saving;
    return ending;
  }

  #show(): void {
    const { activity, current } = this;
    const tables = current.tables ?? [];
    this.editor.tables = tables;
    byId('afresh', HTMLElement).hidden = !this.workspaces.isExample(current);
    byId('remove', HTMLElement).hidden = this.workspaces.isExample(current);
    const starting = (doing: string, action: (table: Table) => Promise<string>) => (table: Table) => {
      activity.start(doing, () => action(table));
    };
    const downloadTable = starting('Writing…', (table) => this.#downloadTable(table));
    const actions = {
      Preview: starting('Reading…', (table) => this.preview(table)),
      Remove: starting('Removing…', (table) => this.#removeTable(table)),
    };
    redraw('results', current.results, (result) =>
      'table' in result ? previewView(result, downloadTable.bind(null, result.table)) : resultView(result),
    );
    redraw('problems', current.problems, problemView);
    redraw('tables', tables, (table) => tableView(table, actions));
  }
}

const drawn = new Map<string, unknown>();

/** A list that is the same as before is left alone, with its focus and its scroll. */
function redraw<Item>(id: string, items: Item[], view: (item: Item) => HTMLElement): void {
  if (drawn.get(id) !== items) byId(id, HTMLElement).replaceChildren(...items.map(view));
  drawn.set(id, items);
}

// The two views of a workspace, Explore and SQL, and the model that leads from a file to the first.
import type { Imported } from '../worker/messages';
import { identifier, spelled } from '../worker/text';
import type { Desk } from './desk';
import { byId } from './dom';
import { Explore } from './explore/view';
import { starterModel } from './starter';
import type { Workspace } from './workspace';

type View = 'explore' | 'sql';

export class Views {
  readonly #desk: Desk;
  readonly #explore = new Explore(byId('explore', HTMLElement));
  readonly #tabs = { explore: byId('show-explore', HTMLElement), sql: byId('show-sql', HTMLElement) };
  /** Each workspace comes back in the view in which it was left. */
  readonly #chosen = new WeakMap<Workspace, View>();

  constructor(desk: Desk) {
    this.#desk = desk;
    this.#tabs.explore.onclick = () => {
      this.#switchTo('explore');
      this.#refresh();
    };
    this.#tabs.sql.onclick = () => {
      this.#switchTo('sql');
    };
    this.#explore.onEdit = (sql) => {
      this.#switchTo('sql');
      const script = desk.editor.append(sql);
      desk.activity.start('Running…', () => desk.run(script));
    };
    desk.onChange = () => {
      const { current } = desk;
      // A recipe is there for its SQL.
      const opensOnModel = this.#models().length > 0 && current.example?.group !== 'Recipes';
      this.#switchTo(this.#chosen.get(current) ?? (opensOnModel ? 'explore' : 'sql'));
      this.#refresh();
    };
  }

  /** Explores a table that was just imported: by a model that already reads it, or else by a new one. */
  async introduce(imported: Imported): Promise<void> {
    const desk = this.#desk;
    this.#switchTo('sql');
    let model = imported.replaced ? await this.#workingModelOf(imported.table) : undefined;
    if (model === undefined) {
      desk.activity.status = `Making a model and an index of ${imported.table}…`;
      const starter = await starterModel(desk.query, imported);
      if (!starter) return;
      // An earlier definition may name columns that are gone, and would then end each run of the script.
      desk.editor.commentOut(`CREATE VIRTUAL TABLE ${identifier(starter.model)} USING`);
      await desk.run(desk.editor.append(starter.sql));
      model = starter.model;
    }
    if (!this.#models().includes(model)) return;
    this.#explore.choose(model);
    this.#switchTo('explore');
  }

  #models(): string[] {
    return (this.#desk.current.tables ?? []).filter(({ operator }) => operator === 'model').map(({ name }) => name);
  }

  async #workingModelOf(table: string): Promise<string | undefined> {
    const { query } = this.#desk;
    const sql = 'SELECT DISTINCT operator FROM temp.almanac_lineage WHERE source_table = ?';
    const readers = (await query(sql, [table])).rows.flat().map(spelled);
    return this.#models().find((model) => readers.includes(model));
  }

  #switchTo(view: View): void {
    this.#chosen.set(this.#desk.current, view);
    document.body.classList.toggle('exploring', view === 'explore');
    for (const [name, tab] of Object.entries(this.#tabs)) tab.ariaPressed = String(name === view);
  }

  #refresh(): void {
    const { query, current } = this.#desk;
    if (this.#chosen.get(current) === 'explore' && current.tables) this.#explore.show(query, current.key);
  }
}

// The menu of workspaces: the user's own, the samples and the recipes. It says when one of them is not saved.
import examples, { type Example } from 'examples';

import type { Problem } from '../worker/messages';
import { messageOf } from '../worker/text';
import { byId } from './dom';
import type { Engine } from './engine';
import { problemView } from './results';
import { storedEntries, uniqueId } from './storage';
import { type Keeper, Workspace } from './workspace';

const OWN_TABLES = 'own';

const idOf = (example: Example) => example.name.toLowerCase().replaceAll(' ', '-');

export class Workspaces implements Keeper {
  readonly menu = byId('workspace', HTMLSelectElement);
  readonly #engine: Engine;
  readonly #all: Workspace[] = [];
  #shown: Workspace;
  #storageFailure: string | undefined;
  #notices: Problem[] = [];
  #written = '';

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#shown = this.#add(OWN_TABLES, 'Your tables');
    for (const example of examples) this.#add(idOf(example), example.name, example);
    addEventListener('beforeunload', (event) => {
      if (this.#all.some((workspace) => !workspace.isSaved)) event.preventDefault();
    });
  }

  get current(): Workspace {
    return this.#shown;
  }

  /** The address names it, so that each tab comes back to its own. */
  set current(workspace: Workspace) {
    if (workspace !== this.#shown) this.#notices = [];
    this.#shown = workspace;
    history.replaceState(null, '', `#${workspace.id}`);
    this.#list();
    this.review();
  }

  /** Where a CSV file goes that is opened while an example is shown. */
  get ownTables(): Workspace {
    return this.#byId(OWN_TABLES) ?? this.#add(OWN_TABLES, 'Your tables');
  }

  get chosen(): Workspace {
    return this.#all.find(({ key }) => key === this.menu.value) ?? this.current;
  }

  readonly storageFailed = (error: unknown): undefined => {
    this.#storageFailure = messageOf(error);
  };

  /** Lists what is stored, and gives the workspace to begin with. */
  async restore(): Promise<Workspace> {
    const entries = (await storedEntries().catch(this.storageFailed)) ?? [];
    entries.sort((a, b) => a.savedAt - b.savedAt);
    for (const { id, name, example } of entries.filter(({ id }) => !this.#byId(id))) {
      this.#add(
        id,
        this.#freeName(name),
        examples.find(({ name }) => name === example),
      );
    }
    const wanted = [location.hash.slice(1), entries.at(-1)?.id, examples.map(idOf)[0]];
    return wanted.map((id) => this.#byId(id)).find(Boolean) ?? this.ownTables;
  }

  async addCopyOf(file: File): Promise<Workspace> {
    const workspace = this.#add(uniqueId(), this.#freeName(file.name));
    try {
      await workspace.openCopyOf(file);
    } catch (error) {
      await this.remove(workspace);
      throw error;
    }
    return workspace;
  }

  async remove(workspace: Workspace): Promise<void> {
    await workspace.reset();
    if (!workspace.isSaved) {
      throw new Error(`${workspace.name} is closed, but still stored: ${String(workspace.risk)}`);
    }
    if (workspace.id !== OWN_TABLES) this.#all.splice(this.#all.indexOf(workspace), 1);
    this.#list();
    // There may be room now for what found none.
    await Promise.all(this.#all.map((other) => other.save()));
  }

  /** Whether it is a sample or a recipe, and no copy of one. */
  isExample({ id, example }: Workspace): boolean {
    return example !== undefined && id === idOf(example);
  }

  setApart(workspace: Workspace): void {
    const { id, name, example } = workspace;
    this.#add(id, name, example);
    workspace.id = uniqueId();
    workspace.name = this.#freeName(name);
    const text = `Its version stays under that name. What you have in this tab is now “${workspace.name}”.`;
    this.#notices = [{ level: 'warning', title: `Another tab has changed “${name}”`, text }];
    this.current = this.#shown;
  }

  review(): void {
    const risks = this.#all.flatMap(({ name, risk }): Problem[] =>
      risk === undefined ? [] : [{ level: 'warning', title: `“${name}” is not saved`, text: risk }],
    );
    if (this.#storageFailure !== undefined && risks.length === 0) {
      const text = `Its storage failed (${this.#storageFailure}). Download your database before you leave.`;
      risks.push({ level: 'warning', title: 'This browser will not keep your work', text });
    }
    // Written only when it changes, or a screen reader would repeat it at each key.
    const problems = [...risks, ...this.#notices];
    if (this.#written === JSON.stringify(problems)) return;
    this.#written = JSON.stringify(problems);
    byId('storage', HTMLElement).replaceChildren(...problems.map(problemView));
  }

  #byId(id: string | undefined): Workspace | undefined {
    return this.#all.find((workspace) => workspace.id === id);
  }

  #add(id: string, name: string, example?: Example): Workspace {
    const workspace = new Workspace(this.#engine, this, id, name, example);
    this.#all.push(workspace);
    return workspace;
  }

  #freeName(wanted: string): string {
    const stem = wanted.replace(/ \(\d+\)$/, '');
    let name = wanted;
    for (let copy = 2; this.#all.some((other) => other.name === name); copy++) name = `${stem} (${String(copy)})`;
    return name;
  }

  #list(): void {
    for (const group of this.menu.querySelectorAll('optgroup')) {
      const members = this.#all.filter((one) => group.label === (this.isExample(one) ? one.example?.group : 'Yours'));
      group.replaceChildren(...members.map(({ name, key }) => new Option(name, key)));
    }
    this.menu.value = this.#shown.key;
  }
}

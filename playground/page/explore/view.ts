// The Explore view: controls for a question to one of the database's models, and its answer.
import type { Query, Rows } from '../../worker/messages';
import { messageOf } from '../../worker/text';
import { element } from '../dom';
import { problemView } from '../results';
import { answerTo } from './answer';
import { answerView } from './answer_view';
import { wasStopped } from './asking';
import { controlsFor } from './controls';
import { type Model, modelsIn } from './model';
import { openingQuestion } from './opening';
import { fieldsOf, fitted, type Question } from './question';

const NO_MODEL = 'There is no model here to explore. Open a CSV file to get one, or define one in SQL.';

function remembering(query: Query): Query {
  const known = new Map<string, Rows>();
  return async (sql) => {
    const rows = known.get(sql) ?? (await query(sql));
    known.set(sql, rows);
    return rows;
  };
}

const hint = (text: string) => element('p', { className: 'card hint muted' }, text);

export class Explore {
  /** Takes a question's SQL to the editor. */
  onEdit: (sql: string) => void = () => undefined;

  readonly #section: HTMLElement;
  readonly #controls = element('div', { className: 'card controls', hidden: true });
  readonly #answer = element('div', { className: 'answer' });
  /** By database and model. */
  readonly #questions = new Map<string, Question>();
  /** The models that were chosen, the latest first. */
  #chosen: string[] = [];
  #database?: { key: string | number; query: Query; totals: Query };
  #shown: { model: Model; question: Question } | undefined;
  #isStale = false;

  constructor(section: HTMLElement) {
    this.#section = section;
    section.append(this.#controls, this.#answer);
  }

  /** Call it again whenever the database may have changed. `key` tells one database from another. */
  show(query: Query, key: string | number): void {
    if (key !== this.#database?.key) this.#answer.replaceChildren();
    this.#database = { key, query, totals: remembering(query) };
    this.#reopen();
  }

  choose(model: string): void {
    this.#chosen = [...new Set([model, ...this.#chosen])];
    if (this.#section.checkVisibility()) this.#reopen();
  }

  #reopen(): void {
    this.#shown = undefined;
    void this.#update();
  }

  /** One question is under way at a time. Changes that come meanwhile make one more. */
  async #update(): Promise<void> {
    this.#isStale = true;
    if (this.#section.ariaBusy === 'true') return;
    this.#section.ariaBusy = 'true';
    while (this.#isStale) {
      this.#isStale = false;
      const views = await this.#answered().catch((error: unknown) => [this.#failure(error)]);
      if (!(this.#isStale as boolean)) this.#replaceAnswer(views);
    }
    this.#section.ariaBusy = 'false';
  }

  #failure(error: unknown): HTMLElement {
    if (!wasStopped(error)) return problemView({ level: 'error', title: 'No answer', text: messageOf(error) });
    const stopped = hint('Stopped. ');
    stopped.append(element('button', { onclick: () => this.#update() }, 'Ask again'));
    return stopped;
  }

  /** A head that was pressed to sort keeps the keyboard's focus. */
  #replaceAnswer(views: HTMLElement[]): void {
    const heads = () => [...this.#answer.querySelectorAll<HTMLButtonElement>('th button')];
    const focused = heads().find((head) => head === document.activeElement)?.name;
    this.#answer.replaceChildren(...views);
    heads()
      .find(({ name }) => name === focused)
      ?.focus();
  }

  async #open(query: Query, key: string | number): Promise<void> {
    const models = await modelsIn(query);
    const [model = models[0]] = this.#chosen.flatMap((chosen) => models.filter(({ name }) => name === chosen));
    this.#controls.hidden = model === undefined;
    if (!model) return;
    const place = JSON.stringify([key, model.name]);
    const question = fitted(this.#questions.get(place) ?? (await openingQuestion(query, model)), model);
    if (this.#isStale) return;
    this.#questions.set(place, question);
    this.#shown = { model, question };

    const chooser = element('select', { ariaLabel: 'Model' }, ...models.map(({ name }) => new Option(name)));
    chooser.selectedIndex = models.indexOf(model);
    chooser.onchange = () => {
      this.choose(models[chooser.selectedIndex]?.name ?? '');
    };
    const hadFocus = this.#controls.contains(document.activeElement);
    const controls = controlsFor(query, model, question, () => void this.#update());
    this.#controls.replaceChildren(element('label', { className: 'model' }, 'Model', chooser), ...controls);
    if (hadFocus) chooser.focus();
  }

  async #answered(): Promise<HTMLElement[]> {
    if (!this.#database) return [];
    const { key, query, totals } = this.#database;
    if (!this.#shown) await this.#open(query, key);
    if (!this.#shown) return [hint(NO_MODEL)];
    const { model, question: changing } = this.#shown;
    const question = structuredClone(changing);
    if (question.measures.length + fieldsOf(question).length === 0) return [hint('Pick a measure.')];
    const sort = (order: Question['order']) => {
      changing.order = order;
      void this.#update();
    };
    const answer = await answerTo(query, model, question, totals);
    return answerView(model, question, answer, { query, sort, edit: this.onEdit });
  }
}

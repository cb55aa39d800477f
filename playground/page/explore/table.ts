// The table of an answer. Its heads sort it, and each number is a button, among which the arrow keys move.
import type { Value } from '../../worker/messages';
import { spelled } from '../../worker/text';
import { element } from '../dom';
import type { Answer, Line } from './answer';
import type { Cell } from './facts';
import { fieldsOf, orderOf, type Question } from './question';
import { labelOf } from './writing';

const LINES_AT_ONCE = 100;

export interface TableActions {
  sort: (order: Question['order']) => void;
  open: (cell: Cell, written: string) => void;
}

function headOf(question: Question, name: string, { sort }: TableActions): HTMLElement {
  const order = orderOf(question);
  const isMeasure = question.measures.includes(name);
  const isSorted = order?.by === name && fieldsOf(question).length > 0;
  const onclick = () => {
    sort({ by: name, isDescending: isSorted ? !order.isDescending : isMeasure });
  };
  const ariaSort = isSorted ? (order.isDescending ? 'descending' : 'ascending') : null;
  const button = element('button', { onclick, name, title: 'Sort' }, name);
  return element('th', { scope: 'col', className: isMeasure ? 'number' : '', ariaSort }, button);
}

/** Only one number is a stop of the Tab key. */
function moveByArrows(table: HTMLTableElement, measureCount: number): void {
  const steps: Partial<Record<string, number>> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -measureCount,
    ArrowDown: measureCount,
  };
  table.onkeydown = (event) => {
    const step = steps[event.key];
    const cells = [...table.querySelectorAll('td.number')];
    const from = cells.findIndex((cell) => cell.firstChild === event.target);
    if (step === undefined || from < 0) return;
    event.preventDefault();
    let to = from + step;
    while (cells[to] && !cells[to]?.querySelector('button')) to += step;
    const button = cells[to]?.querySelector('button');
    if (!button) return;
    for (const stop of table.querySelectorAll<HTMLElement>('td [tabindex="0"]')) stop.tabIndex = -1;
    button.tabIndex = 0;
    button.focus();
  };
}

/** `writers` has one for each measure. */
export function answerTable(
  question: Question,
  { lines, total }: Answer,
  writers: ((value: Value) => string)[],
  actions: TableActions,
): HTMLElement[] {
  const fields = fieldsOf(question);
  const numberOf = ({ keys, values }: Line, measure: string, at: number) => {
    const value = values[at] ?? null;
    const written = writers[at]?.(value) ?? '';
    const onclick = () => {
      actions.open({ keys, measure }, written);
    };
    const title = `${spelled(value)}\nShow its rows`;
    const content = value === null ? [] : [element('button', { onclick, title, tabIndex: -1 }, written)];
    return element('td', { className: 'number' }, ...content);
  };
  const rowOf = (line: Line) => {
    const labels = [...line.keys.map(labelOf), 'Total'];
    const classOf = (at: number) => (line.keys[at] === null ? 'null' : fields[at] === question.grain ? '' : 'label');
    return element(
      'tr',
      { className: line.keys.length < fields.length ? 'total' : '' },
      ...fields.map((_, at) => element('td', { className: classOf(at) }, labels[at] ?? '')),
      ...question.measures.map((measure, at) => numberOf(line, measure, at)),
    );
  };

  const heads = [...fields, ...question.measures].map((name) => headOf(question, name, actions));
  const body = element('tbody');
  const foot = element('tfoot', {}, ...(total ? [rowOf(total)] : []));
  const table = element('table', {}, element('thead', {}, element('tr', {}, ...heads)), body, foot);
  const scroller = element('div', { className: 'rows', tabIndex: -1, role: 'region', ariaLabel: 'Answer' }, table);
  const more = element('button', { className: 'more' }, 'Show more');
  const showMore = () => {
    body.append(...lines.slice(body.rows.length, body.rows.length + LINES_AT_ONCE).map(rowOf));
    more.hidden = body.rows.length === lines.length;
  };
  more.onclick = () => {
    const firstNew = body.rows.length;
    showMore();
    (body.rows[firstNew]?.querySelector('button') ?? scroller).focus();
  };
  showMore();
  table.querySelector('td button')?.setAttribute('tabindex', '0');
  moveByArrows(table, question.measures.length);
  scroller.append(more);
  return [scroller];
}

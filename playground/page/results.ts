// Shows results, problems and the list of tables.
import type { Problem, Result, Rows, Table, Value } from '../worker/messages';
import { counted, spelled } from '../worker/text';
import { chartOf } from './chart';
import { download, element } from './dom';

const ROWS_AT_ONCE = 100;
const SHOWN_CHARACTERS = 1000;

const isNumber = (value: Value | undefined): boolean => typeof value === 'number' || typeof value === 'bigint';

function cellOf(value: Value, alignment = ''): HTMLElement {
  const text = spelled(value instanceof Uint8Array ? value.subarray(0, SHOWN_CHARACTERS) : value);
  const className = value === null ? `null ${alignment}` : isNumber(value) ? 'number' : '';
  return element('td', { className }, text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);
}

/** A table, and a footer that shows more of it. */
export function rowsView({ columns, rows }: Rows, rowCount = rows.length): HTMLElement[] {
  const heads = columns.map((name, at) =>
    element('th', { scope: 'col', className: rows.some((row) => isNumber(row[at])) ? 'number' : '' }, name),
  );
  const body = element('tbody');
  const table = element('table', {}, element('thead', {}, element('tr', {}, ...heads)), body);
  const scroller = element('div', { className: 'rows', tabIndex: 0, role: 'region', ariaLabel: 'Rows' }, table);
  const shown = element('span', { className: 'muted' });
  const more = element('button', {}, 'Show more');
  const footer = element('footer', {}, shown, more);
  const showMore = () => {
    const next = rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE);
    body.append(
      ...next.map((row) => element('tr', {}, ...row.map((value, at) => cellOf(value, heads[at]?.className)))),
    );
    shown.textContent = `The first ${counted(body.rows.length, 'row')}.`;
    more.hidden = body.rows.length === rows.length;
    footer.hidden = body.rows.length === rowCount;
  };
  more.onclick = () => {
    showMore();
    if (more.hidden) scroller.focus();
  };
  showMore();
  return [scroller, footer];
}

export function resultView(result: Result): HTMLElement {
  const save = element('button', {}, 'Download CSV');
  save.onclick = () => {
    download(result.csv, 'result.csv');
  };
  const count = element('h2', {}, counted(result.rowCount, 'row'));
  const header = element('header', {}, count, element('code', {}, result.sql.slice(0, 200)), save);
  const chart = chartOf(result);
  return element(
    'article',
    { className: 'card' },
    header,
    ...(chart ? [chart] : []),
    ...rowsView(result, result.rowCount),
  );
}

export function problemView({ level, title, text }: Problem): HTMLElement {
  const role = level === 'error' ? 'alert' : null;
  return element('div', { className: `problem ${level}`, role }, element('strong', {}, title), element('p', {}, text));
}

export function tableView({ name, kind, columns }: Table): HTMLElement {
  const summary = element('summary', {}, name, element('span', { className: 'muted' }, kind));
  return element('details', {}, summary, element('ul', {}, ...columns.map((column) => element('li', {}, column))));
}

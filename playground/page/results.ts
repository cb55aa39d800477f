// Shows results, problems and the list of tables.
import type { Problem, Result, Rows, Table, TablePreview, Value } from '../worker/messages';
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
    shown.textContent = `The first ${counted(body.rows.length, 'row')}. The download has all.`;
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

function cardOf(title: string, source: string, onDownload: () => void, content: HTMLElement[]): HTMLElement {
  const save = element('button', { onclick: onDownload }, 'Download CSV');
  const header = element('header', {}, element('h2', {}, title), element('code', {}, source), save);
  return element('article', { className: 'card' }, header, ...content);
}

export function resultView(result: Result): HTMLElement {
  const chart = chartOf(result);
  const onDownload = () => {
    download(result.csv, 'result.csv');
  };
  const content = [...(chart ? [chart] : []), ...rowsView(result, result.rowCount)];
  return cardOf(counted(result.rowCount, 'row'), result.sql.slice(0, 200), onDownload, content);
}

/** It has no chart, which would pass for one of the whole table. */
export function previewView(preview: TablePreview, onDownload: () => void): HTMLElement {
  const { table, rowCount } = preview;
  const size = rowCount === undefined ? '' : `, ${counted(rowCount, 'row')}`;
  return cardOf('Preview', nameOf(table) + size, onDownload, rowsView(preview, rowCount ?? Infinity));
}

export function problemView({ level, title, text, isLogged }: Problem): HTMLElement {
  const className = `problem ${level}${isLogged ? ' logged' : ''}`;
  const role = level === 'error' ? 'alert' : null;
  return element('div', { className, role }, element('strong', {}, title), element('p', {}, text));
}

/** A table outside the main database may have the name of one inside. */
export function nameOf({ schema, name }: Table): string {
  return schema === 'main' ? name : `${schema}.${name}`;
}

export function tableView(table: Table, actions: Record<string, (table: Table) => void>): HTMLElement {
  const kind = (table.operator ?? table.kind) + (table.schema === 'main' ? '' : ', not saved');
  const buttons = Object.entries(actions).map(([label, action]) => {
    const onclick = () => {
      action(table);
    };
    return element('button', { onclick, ariaLabel: `${label} ${nameOf(table)}` }, label);
  });
  return element(
    'details',
    {},
    element('summary', {}, nameOf(table), element('span', { className: 'muted' }, kind)),
    element('div', { className: 'actions' }, ...buttons),
    element('ul', {}, ...table.columns.map((column) => element('li', {}, column))),
  );
}

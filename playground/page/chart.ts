// A chart with its caption, which follows the width that it is given.
import type { Result } from '../worker/messages';
import { counted } from '../worker/text';
import { choicesOf } from './chart/choices';
import { columnsOf } from './chart/columns';
import type { Chart, Choice } from './chart/kinds';
import { COLOURS, plot } from './chart/plots';
import { element } from './dom';

/** The columns that the user has chosen to see, the latest first. They are chosen again in the results of later runs. */
let chosen: string[] = [];

function legendOf({ legend, leftOut, remark = '' }: Chart, cut: string[]): HTMLElement[] {
  const keys = legend.map((name, position) => {
    const key = element('span', { className: 'key' }, name);
    key.style.setProperty('--colour', COLOURS[position] ?? null);
    return key;
  });
  const missing = [...cut, ...leftOut];
  const note = `${missing.length > 0 ? `Left out: ${missing.join('; ')}.` : ''} ${remark}`.trim();
  return note === '' ? keys : [...keys, element('span', { className: 'muted' }, note)];
}

/** `cut` names the rows that the choices were not given. */
export function figureOf(choices: Choice[], cut: string[]): HTMLElement | undefined {
  const names = choices.map(({ name }) => name);
  if (names.length === 0) return undefined;
  const select = element('select', { ariaLabel: 'Column to draw' }, ...names.map((name) => new Option(name)));
  select.selectedIndex = Math.max(names.indexOf(chosen.find((name) => names.includes(name)) ?? ''), 0);
  const legend = element('span', { className: 'legend' });
  const canvas = element('div', { className: 'plot' });
  const caption = element('figcaption', {}, legend);
  let chart: Chart | undefined;
  let width = 0;
  const draw = () => {
    if (chart && width > 0) canvas.replaceChildren(plot(chart, width));
  };
  const choose = () => {
    chart = choices[select.selectedIndex]?.chart();
    if (chart) legend.replaceChildren(...legendOf(chart, cut));
    draw();
  };
  select.onchange = () => {
    chosen = [...new Set([names[select.selectedIndex] ?? '', ...chosen])];
    choose();
  };
  choose();
  if (names.length > 1) caption.prepend(select);
  else if (!chart?.legend.includes(names[0] ?? '')) caption.prepend(element('strong', {}, ...names));
  // The canvas grows as it is drawn on, which an observer of its own size would report as a loop.
  const gauge = element('div');
  new ResizeObserver(() => {
    if (gauge.clientWidth === width || gauge.clientWidth === 0) return;
    width = gauge.clientWidth;
    draw();
  }).observe(gauge);
  return element('figure', {}, caption, gauge, canvas);
}

/** Nothing if the result has nothing to draw. */
export function chartOf({ columns, rows, rowCount }: Result): HTMLElement | undefined {
  const cut = rows.length < rowCount ? [`all after the first ${counted(rows.length, 'row')}`] : [];
  return figureOf(choicesOf(columnsOf(columns, rows)), cut);
}

import * as Plot from '@observablehq/plot';

import type { Result } from '../worker/messages';
import { counted } from '../worker/text';
import { chartData, type Lines, type Timeline } from './chart_data';
import { element } from './dom';

const COLOURS = ['#1f8a8a', '#e0812f', '#6a6fd8', '#d1527c', '#6ba33a', '#3d9be0', '#b08a2e', '#a862c4', '#8a8f98'];
const MOST_LANES = 30;
const DAY = 86_400_000;

interface Drawing {
  options: (width: number) => Plot.PlotOptions;
  /** What the colours stand for. */
  legend: string[];
  /** What was left out. */
  notes: string[];
}

function firstOf(all: string[], most: number, noun: string, notes: string[]): string[] {
  const distinct = [...new Set(all)];
  if (distinct.length > most) notes.push(`the first ${String(most)} of ${counted(distinct.length, noun)}`);
  return distinct.slice(0, most);
}

function drawLines(data: Lines, measures: Lines['measures']): Drawing {
  const notes: string[] = [];
  const all = measures.flatMap(({ name, values }) =>
    data.x.flatMap((x, row) => {
      const group = data.groups[row] ?? '';
      return x === null ? [] : [{ x, y: values[row] ?? NaN, line: group === '' ? name : group }];
    }),
  );
  const legend = firstOf(
    all.map(({ line }) => line),
    COLOURS.length,
    'line',
    notes,
  );
  const points = all.filter(({ line }) => legend.includes(line)).sort((a, b) => Number(a.x > b.x) - Number(a.x < b.x));
  const periods = [...new Set(points.flatMap(({ x }) => (typeof x === 'string' ? [x] : [])))];
  const at = { x: 'x', y: 'y' };
  const options = (width: number): Plot.PlotOptions => {
    const stride = Math.ceil((periods.length * 90) / width);
    const ticks = periods.filter((_, position) => position % stride === 0);
    return {
      ariaLabel: `Line chart of ${measures.map(({ name }) => name).join(', ')} by ${data.axis}`,
      height: 220,
      marginLeft: 52,
      x: periods.length > 0 ? { type: 'point', domain: periods, ticks, label: null } : { type: 'utc', label: null },
      y: { grid: true, nice: true, ticks: 5, label: null, tickFormat: (y: number) => shortNumber.format(y) },
      marks: [
        data.scattered ? null : Plot.line(points, { ...at, stroke: 'line', strokeWidth: 2 }),
        data.scattered || points.length <= 400 ? Plot.dot(points, { ...at, fill: 'line', r: 2.5 }) : null,
        Plot.tip(points, Plot.pointer({ ...at, title: tipOf })),
      ],
    };
  };
  return { options, legend, notes };
}

const shortNumber = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 5 });

function tipOf({ x, y, line }: { x: Date | string; y: number; line: string }): string {
  const time =
    typeof x === 'string'
      ? x
      : x
          .toISOString()
          .replace(/(T00:00:00)?\.000Z$/, '')
          .replace('T', ' ');
  return `${line}\n${time}: ${String(y)}`;
}

function drawTimeline(data: Timeline): Drawing {
  const notes: string[] = [];
  const lanes = firstOf(
    data.bars.map(({ lane }) => lane),
    MOST_LANES,
    'lane',
    notes,
  );
  const shown = data.bars.filter(({ lane }) => lanes.includes(lane));
  const colours = [...new Set(shown.map(({ colour }) => colour))];
  const legend = colours.length > 1 && colours.length <= COLOURS.length ? colours : [];

  // An open end runs to the edge, and so does a stand-in for one, such as 9999-12-31.
  const known = (time: Date | null) =>
    time && time.getUTCFullYear() > 1 && time.getUTCFullYear() < 9999 ? +time : null;
  const times = shown.flatMap(({ from, to }) => [known(from), known(to)]).filter((time) => time !== null);
  const [first, last] = times.length > 0 ? [Math.min(...times), Math.max(...times)] : [0, 0];
  const margin = (last - first) / 15 || DAY;
  const domain = [first - margin, last + margin] as const;
  const bars = shown
    .map((bar) => ({ ...bar, from: known(bar.from) ?? domain[0], to: known(bar.to) ?? domain[1] }))
    .filter(({ from, to }) => from <= to);
  if (bars.length < shown.length) notes.push(`all but ${counted(shown.length - bars.length, 'inverted interval')}`);

  const colour = legend.length > 0 ? 'colour' : COLOURS[0];
  const options = (width: number): Plot.PlotOptions => {
    const marginLeft = Math.min(width / 3, 20 + 7 * Math.max(...lanes.map((lane) => lane.length)));
    return {
      ariaLabel: `Timeline of ${counted(bars.length, 'interval')}`,
      height: 45 + 26 * lanes.length,
      marginTop: 5,
      marginLeft,
      x: { type: 'utc', domain, grid: true, label: null },
      y: { type: 'band', domain: lanes, label: null, padding: 0.3 },
      marks: [
        Plot.axisY({ tickSize: 0, textOverflow: 'ellipsis', lineWidth: marginLeft / 13 }),
        Plot.barX(bars, {
          x1: 'from',
          x2: 'to',
          y: 'lane',
          fill: colour,
          stroke: colour,
          fillOpacity: 0.6,
          rx: 3,
          title: 'title',
        }),
        Plot.tickX(bars, { x: 'from', y: 'lane', stroke: colour }), // An instant has no bar.
      ],
    };
  };
  return { options, legend, notes };
}

function legendOf({ legend, notes }: Drawing): HTMLElement[] {
  const keys = legend.map((name, position) => {
    const key = element('span', { className: 'key' }, name);
    key.style.setProperty('--colour', COLOURS[position] ?? null);
    return key;
  });
  return notes.length > 0
    ? [...keys, element('span', { className: 'muted' }, `Drawn: ${notes.join(', and ')}.`)]
    : keys;
}

/** Each measure by itself, and all of them together where the rows are one line. */
function choicesOf(data: Lines | Timeline): { name: string; draw: () => Drawing }[] {
  if (data.kind === 'timeline') return [{ name: '', draw: () => drawTimeline(data) }];
  const each = data.measures.map((measure) => ({ name: measure.name, draw: () => drawLines(data, [measure]) }));
  if (each.length === 1 || data.scattered || data.groups.some((group) => group !== '')) return each;
  return [{ name: 'All columns', draw: () => drawLines(data, data.measures) }, ...each];
}

/** A figure that follows the width it is given, if the result has something to draw. */
export function chartOf(result: Result): HTMLElement | undefined {
  const data = chartData(result.columns, result.rows);
  if (!data) return undefined;
  const choices = choicesOf(data);
  const select = element('select', { ariaLabel: 'Column to draw' }, ...choices.map(({ name }) => new Option(name)));
  const legend = element('span', { className: 'legend' });
  const canvas = element('div', { className: 'plot' });
  let width = 0;
  const draw = () => {
    const drawing = choices[select.selectedIndex]?.draw();
    if (!drawing) return;
    if (result.rows.length < result.rowCount) drawing.notes.unshift(`the first ${counted(result.rows.length, 'row')}`);
    const color = { type: 'categorical', domain: drawing.legend, range: COLOURS } as const;
    legend.replaceChildren(...legendOf(drawing));
    canvas.replaceChildren(Plot.plot({ ...drawing.options(width), width, color, style: { fontSize: '12px' } }));
  };
  select.onchange = draw;
  new ResizeObserver(() => {
    if (canvas.clientWidth === width || canvas.clientWidth === 0) return;
    width = canvas.clientWidth;
    requestAnimationFrame(draw);
  }).observe(canvas);
  const caption = element('figcaption', {}, ...(data.kind === 'lines' ? [select] : []), legend);
  return element('figure', {}, caption, canvas);
}

// Draws each kind of chart with Observable Plot, with margins that fit its labels.
import * as Plot from '@observablehq/plot';
import { extent, max } from 'd3-array';

import { clockTicks } from './clock_ticks';
import type { Bars, Chart, Lines, Timeline } from './kinds';
import { numberAxisOf } from './number_axis';
import { DAY } from './time_axis';

export const COLOURS = [
  '#1f8a8a',
  '#e0812f',
  '#6a6fd8',
  '#d1527c',
  '#6ba33a',
  '#3d9be0',
  '#b08a2e',
  '#a862c4',
  '#8a8f98',
];
const FONT_SIZE = 12;
/** Between two labels of periods or times. */
const GAP = 14;
const A_DATE = '2024-12-31';
/** Points are marked where each period has so many pixels. */
const ROOM_FOR_A_DOT = 6;

const ruler = document.createElement('canvas').getContext('2d');

/** Plot sets the digits of an axis at one width, which a canvas cannot. */
function widest(labels: string[]): number {
  if (!ruler) return FONT_SIZE * (max(labels, (label) => label.length) ?? 0);
  ruler.font = `${String(FONT_SIZE)}px system-ui, sans-serif`;
  return Math.ceil(max(labels, (label) => ruler.measureText(label.replace(/\d/g, '0')).width) ?? 0);
}

function clockScale(domain: [number, number], hasTimesOfDay: boolean, width: number): Plot.ScaleOptions {
  const { ticks, label } = clockTicks(domain, hasTimesOfDay, (text) => (widest(text.split('\n')) + GAP) / width);
  return { type: 'utc', domain, ticks, tickFormat: label, label: null };
}

function plotLines({ axis, lines }: Lines, width: number): Plot.PlotOptions {
  const strokes = lines.flatMap((line, colour) => line.map((points) => ({ points, colour })));
  const points = strokes.flatMap(({ points: own, colour }, stroke) =>
    own.map((point) => ({ ...point, colour, stroke, isAlone: own.length === 1 })),
  );
  const heights = points.map(({ y }) => y);
  const y = numberAxisOf(heights, 5);
  const [first = 0, last = 0] = extent(axis.positions, (position) => position);
  const { calendar } = axis;
  const hasTimesOfDay = !calendar && axis.positions.some((position) => (position ?? 0) % DAY !== 0);
  const nameWidth = widest([calendar?.nameAt(last) ?? A_DATE]);
  const marginRight = nameWidth / 2 + 4;
  const marginLeft = Math.max(widest(y.ticks.map(y.label)) + 12, marginRight);
  const room = width - marginLeft - marginRight;
  const x: Plot.ScaleOptions = calendar
    ? {
        type: 'linear',
        domain: [first, last],
        ticks: calendar.ticks(first, last, room / (nameWidth + GAP)),
        tickFormat: (position: number) => calendar.nameAt(position),
        label: null,
      }
    : clockScale([first, last], hasTimesOfDay, room);
  const at = { x: 'x', y: 'y' };
  const joined = points.filter(({ isAlone }) => !isAlone);
  const isCrowded = new Set(axis.positions).size * ROOM_FOR_A_DOT > room;
  const marked = points.filter(({ isAlone }) => isAlone || !isCrowded);
  return {
    height: 240,
    marginTop: 12,
    marginBottom: hasTimesOfDay ? 36 : 24,
    marginLeft,
    marginRight,
    x,
    y: { domain: y.domain, ticks: y.ticks, tickFormat: y.label, tickSize: 0, grid: true, label: null },
    marks: [
      Plot.line(joined, { ...at, z: 'stroke', stroke: 'colour', strokeWidth: isCrowded ? 1.25 : 2 }),
      Plot.dot(marked, { ...at, fill: 'colour', r: isCrowded ? 1.75 : 2.5 }),
      Plot.tip(points, Plot.pointer({ ...at, title: 'tip' })),
    ],
  };
}

/** A lane for each name. The names stand beside their lanes, or where that would cut one off, above them. */
function lanesOf(names: string[], width: number, leastMargin: number) {
  const beside = widest(names) + 14;
  const isAbove = beside > width * 0.4;
  const marginLeft = Math.max(isAbove ? 0 : beside, leastMargin);
  const lineWidth = width - marginLeft - leastMargin;
  const lineCount = isAbove ? Math.min(Math.ceil((beside * 1.2) / lineWidth), 3) : 0;
  const textHeight = lineCount * (FONT_SIZE + 2);
  const lanes = [...names.keys()];
  const text = (lane: number) => names[lane]?.replace(/\s+/g, ' ');
  const labels = isAbove
    ? Plot.text(lanes, {
        text,
        y: (lane: number) => lane,
        dy: textHeight / 2 - 12,
        frameAnchor: 'left',
        lineAnchor: 'bottom',
        lineWidth: (lineWidth * (max(names, (name) => name.length) ?? 0)) / beside / 2,
      })
    : Plot.axisY({ tickSize: 0, tickFormat: text });
  return {
    layout: {
      height: 44 + (24 + textHeight) * names.length,
      marginTop: 6,
      marginBottom: 38,
      marginLeft,
      marginRight: leastMargin,
      y: { type: 'band', domain: lanes, label: null, padding: 0, round: false, axis: null },
    } satisfies Plot.PlotOptions,
    labels,
    band: { y: 'lane', insetTop: 4 + textHeight, insetBottom: 4 },
  };
}

function plotBars({ bars }: Bars, width: number): Plot.PlotOptions {
  const values = [0, ...bars.map(({ value }) => value ?? 0)];
  const labelWidth = (count: number) => {
    const { ticks, label } = numberAxisOf(values, count);
    return widest(ticks.map(label)) + 8;
  };
  const names = bars.map(({ label }) => label);
  const { layout, labels, band } = lanesOf(names, width, labelWidth(8) / 2);
  const room = width - layout.marginLeft - layout.marginRight;
  const fits = (count: number) => (numberAxisOf(values, count).ticks.length - 1) * labelWidth(count) <= room;
  const x = numberAxisOf(values, [8, 5, 3, 2].find(fits) ?? 1.5);
  const drawn = bars.map((bar, lane) => ({ ...bar, lane })).filter(({ value }) => value !== null);
  return {
    ...layout,
    x: { domain: x.domain, ticks: x.ticks, tickFormat: x.label, grid: true, label: null },
    marks: [
      Plot.barX(drawn, { ...band, x1: 0, x2: 'value', fill: COLOURS[0] }),
      labels,
      Plot.tip(drawn, Plot.pointerY({ x: 'value', y: 'lane', title: 'tip' })),
    ],
  };
}

function plotTimeline({ lanes, domain, bars }: Timeline, width: number): Plot.PlotOptions {
  const { layout, labels, band } = lanesOf(lanes, width, widest([A_DATE]) / 2);
  const span = { x1: 'from', x2: 'to' };
  return {
    ...layout,
    x: { ...clockScale(domain, true, width - layout.marginLeft - layout.marginRight), grid: true },
    marks: [
      Plot.barX(bars, { ...band, ...span, fill: 'colour', stroke: 'colour', fillOpacity: 0.6, rx: 3 }),
      Plot.tickX(bars, { ...band, x: 'from', stroke: 'colour' }), // An instant has no bar.
      labels,
      Plot.tip(bars, Plot.pointer({ ...span, y: 'lane', title: 'tip', maxRadius: width })),
    ],
  };
}

function optionsOf(chart: Chart, width: number): Plot.PlotOptions {
  if (chart.kind === 'lines') return plotLines(chart, width);
  return chart.kind === 'bars' ? plotBars(chart, width) : plotTimeline(chart, width);
}

export function plot(chart: Chart, width: number): Element {
  return Plot.plot({
    ...optionsOf(chart, width),
    width,
    ariaLabel: chart.title,
    color: { type: 'categorical', domain: [...COLOURS.keys()], range: COLOURS },
    style: { fontSize: `${String(FONT_SIZE)}px`, overflow: 'visible' }, // for the tips
  });
}

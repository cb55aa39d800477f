// What a chart shows, apart from how it is drawn.
import type { TimeAxis } from './time_axis';

export const MOST_COLOURS = 9;
export const MOST_BARS = 20;
export const MOST_LANES = 30;

interface Caption {
  title: string;
  /** What each colour stands for. */
  legend: string[];
  /** What the table has and the chart has not. */
  leftOut: string[];
  remark?: string;
}

export interface Point {
  x: number;
  y: number;
  tip: string;
}

export interface Lines extends Caption {
  kind: 'lines';
  axis: TimeAxis;
  /** For each entry of the legend, its unbroken strokes. One of a single point is a dot. */
  lines: Point[][][];
}

export interface Bars extends Caption {
  kind: 'bars';
  bars: { label: string; value: number | null; tip: string }[];
}

export interface Timeline extends Caption {
  kind: 'timeline';
  lanes: string[];
  domain: [number, number];
  /** `lane` and `colour` are positions in `lanes` and `legend`. */
  bars: { lane: number; colour: number; from: number; to: number; tip: string }[];
}

export type Chart = Lines | Bars | Timeline;

export interface Choice {
  name: string;
  chart: () => Chart;
}

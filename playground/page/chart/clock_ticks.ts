// The ticks of an axis of instants.
import { max, min, pairs, range } from 'd3-array';
import { utcTicks } from 'd3-time';

import { DAY } from './time_axis';

export interface ClockTicks {
  ticks: Date[];
  label: (tick: Date) => string;
}

const ENDINGS = ['-01-01T00:00:00.000Z', '-01T00:00:00.000Z', 'T00:00:00.000Z', ':00.000Z', '.000Z', 'Z'];

/** In ISO form, less the ending that they all share. A time of day stands above its date. */
function labelled(ticks: Date[]): ClockTicks {
  const shared = ENDINGS.find((ending) => ticks.every((tick) => tick.toISOString().endsWith(ending))) ?? '';
  return { ticks, label: (tick) => tick.toISOString().slice(0, -shared.length).split('T').reverse().join('\n') };
}

/** As many round times as there is room for, and two at least. `shareOf` gives the part of the axis that a label takes. */
export function clockTicks(
  [first, last]: [number, number],
  hasTimesOfDay: boolean,
  shareOf: (label: string) => number,
): ClockTicks {
  const ends = [new Date(first), new Date(last)] as const;
  const fits = ({ ticks, label }: ClockTicks) => {
    const closest = min(pairs(ticks, (earlier, later) => +later - +earlier)) ?? 0;
    return closest / (last - first) >= (max(ticks, (tick) => shareOf(label(tick))) ?? Infinity);
  };
  const candidates = range(12, 0, -1).flatMap((count) => {
    const ticks = utcTicks(...ends, count).filter((tick) => hasTimesOfDay || +tick % DAY === 0);
    return [ticks, ticks.filter((_, at) => at % 2 === 0)];
  });
  return candidates.map(labelled).find(fits) ?? labelled([...ends]);
}

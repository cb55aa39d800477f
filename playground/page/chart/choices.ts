import type { Column } from './columns';
import type { Choice } from './kinds';
import { rolesOf } from './roles';
import { seriesChoices } from './series';
import { timelineChoices } from './timeline';

/** The charts that suit a result about which nothing else is known. */
export function choicesOf(columns: Column[]): Choice[] {
  const timeline = timelineChoices(columns);
  // A report by period may have bounds as well.
  if (timeline.length > 0 && !columns.some(({ name }) => name === 'period')) return timeline;
  const series = seriesChoices(rolesOf(columns));
  return series.length > 0 ? series : timeline;
}

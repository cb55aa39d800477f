// The question with which a model is first shown.
import type { Query } from '../../worker/messages';
import { MOST_COLOURS } from '../chart/kinds';
import { firstRows, MOST_ROWS, unlessRefused } from './asking';
import type { Model } from './model';
import { fitted, type Question, selectFrom } from './question';

/** The grains to try, each with the fewest and the most periods that make a good first chart. */
const GRAINS = [
  ['year', 11, 10_000],
  ['month', 4, 120],
  ['day', 3, 120],
  ['hour', 3, 48],
  ['day', 1, 2],
  ['week', 1, 520],
  ['quarter', 1, 80],
  ['year', 1, 10],
] as const;

async function hasValues(query: Query, model: Model, field: string, fewest: number, most: number): Promise<boolean> {
  const sql = selectFrom(model, { columns: [field], groupedBy: [field] });
  const values = await unlessRefused(firstRows(query, sql, most));
  return values !== undefined && values.rows.length >= fewest && !values.hasMore;
}

async function grainFor(query: Query, model: Model): Promise<string> {
  for (const [grain, fewest, most] of GRAINS.filter(([unit]) => model.units.includes(unit))) {
    if (await hasValues(query, model, grain, fewest, most)) return grain;
  }
  return model.units.length > 0 ? 'month' : '';
}

/** Its first measure over time, and by its first dimension if there are colours enough for that. */
export async function openingQuestion(query: Query, model: Model): Promise<Question> {
  const grain = await grainFor(query, model);
  const first = model.dimensions[0]?.name;
  const isGrouped =
    first !== undefined && (await hasValues(query, model, first, 2, grain === '' ? MOST_ROWS : MOST_COLOURS));
  const groups = isGrouped ? [first] : [];
  return fitted({ measures: [], groups, grain, periodType: 'PERIOD', from: '', to: '', filters: [] }, model);
}

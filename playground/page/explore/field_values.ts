// Lists the values that a filter can choose from.
import type { Query } from '../../worker/messages';
import { identifier, literal } from '../../worker/text';
import { type FirstRows, firstRows } from './asking';
import type { Model } from './model';
import { selectFrom } from './question';

const MOST_VALUES = 200;

/** LIKE knows the letter case of ASCII only. */
function patternFor(text: string): string {
  const parts = Array.from(text, (character) => {
    const cases = [character.toLowerCase(), character.toUpperCase()].filter((each) => each.length === character.length);
    return /[\p{L}*?[]/u.test(character) ? `[${[...new Set([character, ...cases])].join('')}]` : character;
  });
  return `*${parts.join('')}*`;
}

/** The first of those that hold `search`. They are the first cell of each row. */
export function valuesOf(query: Query, model: Model, field: string, search: string): Promise<FirstRows> {
  // With no measure named, a model gives the values in its first input only.
  const { inputs, readsFirstInput } = model.dimensions.find(({ name }) => name === field) ?? {};
  const measures = model.measures.filter((each) => !each.looksBeyond && inputs !== model.firstInput);
  const ofEachInput = measures.filter((each, at) => at === measures.findIndex((other) => other.inputs === each.inputs));
  const named = ofEachInput.some((each) => each.inputs === model.firstInput) || !readsFirstInput ? ofEachInput : [];
  const sql = selectFrom(model, {
    columns: [field, ...named.map(({ name }) => name)],
    groupedBy: [field],
    conditions: search === '' ? [] : [`CAST(${identifier(field)} AS TEXT) GLOB ${literal(patternFor(search))}`],
    order: [identifier(field)],
  });
  return firstRows(query, sql, MOST_VALUES);
}

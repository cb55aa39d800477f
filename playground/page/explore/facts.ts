// Finds the rows behind a number.
import type { Query, Value } from '../../worker/messages';
import { identifier } from '../../worker/text';
import { type FirstRows, firstRows, unlessRefused } from './asking';
import type { Model } from './model';
import { conditionsAt, equality, fieldsOf, type Question, selectFrom } from './question';

/** The number of a measure in the line that has these values in its first fields. */
export interface Cell {
  keys: Value[];
  measure: string;
}

/** Each fact comes with its fields, and with its part in the measure and in the model's other plain ones. */
export async function factsBehind(query: Query, model: Model, question: Question, cell: Cell): Promise<FirstRows> {
  const fields = fieldsOf(question).slice(0, cell.keys.length);
  // Where the line's fields stay grouped, a share remains one of the same whole.
  const groupedBy = ['row_id', ...fields.filter((field) => field !== question.grain)];
  const conditions = [
    ...fields.map((field, at) => equality(field, cell.keys[at] ?? null)),
    ...conditionsAt(question, fields.length),
  ];
  const dimensions = model.dimensions.filter((each) => each.readsFirstInput && !each.isTree).map(({ name }) => name);
  const plain = model.measures.filter((each) => each.inputs === model.firstInput && !each.looksBeyond);
  const select = (time: string[], measures: string[]) => {
    const order = [...measures.slice(0, 1).map((name) => `${identifier(name)} IS NULL`), 'row_id'];
    return selectFrom(model, {
      columns: ['row_id', ...time, ...measures, ...dimensions],
      groupedBy,
      conditions,
      order,
    });
  };

  // A fact may stand for a whole month and have no day, and some measures refuse one fact, or are NULL for it.
  const times = model.units.length > 0 ? [['day'], ['week'], ['month'], ['quarter'], ['year'], []] : [[]];
  for (const measures of [[...new Set([cell.measure, ...plain.map(({ name }) => name)])], [cell.measure], []]) {
    for (const time of times) {
      const facts = await unlessRefused(firstRows(query, select(time, measures)));
      if (facts && (facts.rows.length > 0 || measures.length === 0)) return facts;
      if (facts) break;
    }
  }
  return firstRows(query, select([], []));
}

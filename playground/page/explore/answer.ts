// Asks a question and its totals. Each total is a question of its own, since a condition on a grouped field would not
// reach the model's subtotals.
import type { Problem, Query, Value } from '../../worker/messages';
import { warningOf, WARNINGS } from '../../worker/warnings';
import { type FirstRows, firstRows, keyOf, unlessRefused } from './asking';
import type { Model } from './model';
import { conditionsAt, fieldsOf, type Question, questionSql, selectFrom } from './question';

/** A row of the table. A total has fewer keys than the question has fields. */
export interface Line {
  keys: Value[];
  values: Value[];
}

export interface Answer {
  detail: FirstRows;
  /** With a total after the rows of each value of the first field, if there are more fields. */
  lines: Line[];
  total: Line | undefined;
  statements: string[];
  warnings: Problem[];
}

interface Totals {
  lines: Line[];
  statements: string[];
}

/** A total over a field that has a filter would take its shares of another whole than its rows do. */
function measuresAt(model: Model, question: Question, depth: number): string[] {
  const totalled = fieldsOf(question).slice(depth);
  const isNarrowed = question.filters.some(({ field, values }) => values.length > 0 && totalled.includes(field));
  const lifts = (measure: string) => model.measures.some(({ name, liftsGroups }) => name === measure && liftsGroups);
  return question.measures.filter((measure) => !(isNarrowed && lifts(measure)));
}

/** A measure that has no such total, as growth has none over all time, is NULL in it. */
async function totalsAt(query: Query, model: Model, question: Question, depth: number): Promise<Totals> {
  const groupedBy = fieldsOf(question).slice(0, depth);
  const lines = new Map<string, Line>();
  const statements: string[] = [];
  const add = async (measures: string[]) => {
    const sql = selectFrom(model, {
      columns: [...groupedBy, ...measures],
      groupedBy,
      conditions: conditionsAt(question, depth),
    });
    const answered = await unlessRefused(query(sql));
    for (const row of answered?.rows ?? []) {
      const keys = row.slice(0, depth);
      const line = lines.get(keys.map(keyOf).join()) ?? { keys, values: question.measures.map((): Value => null) };
      measures.forEach((name, at) => (line.values[question.measures.indexOf(name)] = row[depth + at] ?? null));
      lines.set(keys.map(keyOf).join(), line);
    }
    if (answered) statements.push(sql);
    return answered !== undefined;
  };
  const measures = measuresAt(model, question, depth);
  if (measures.length > 0 && !(await add(measures)) && measures.length > 1) {
    for (const measure of measures) await add([measure]);
  }
  return { lines: [...lines.values()], statements };
}

/** Under a collation, a total may spell its label otherwise than some of its rows do. */
function withSubtotals(lines: Line[], subtotals: Line[]): Line[] {
  const exactly = ({ keys }: Line) => keyOf(keys[0] ?? null);
  const loosely = (line: Line) => exactly(line).trimEnd().toLowerCase();
  const [byExact, byLoose] = [exactly, loosely].map((key) => new Map(subtotals.map((line) => [key(line), line])));
  const totals = lines.map((line) => byExact?.get(exactly(line)) ?? byLoose?.get(loosely(line)));
  return lines.flatMap((line, at) => {
    const total = totals[at];
    return total && total !== totals[at + 1] ? [line, total] : [line];
  });
}

/** Windows such as the year to date overlap, so they have no total over time. */
export const hasTotal = ({ grain, periodType }: Question): boolean => grain === '' || periodType === 'PERIOD';

/** `remembering` may answer from memory. It serves the totals, which most changes to a question leave as they are. */
export async function answerTo(query: Query, model: Model, question: Question, remembering = query): Promise<Answer> {
  const depth = fieldsOf(question).length;
  const detail = await firstRows(query, questionSql(model, question));
  const warnings = (await query(`${WARNINGS} AND operator = ?`, [model.operator])).rows.map(warningOf);
  const none: Totals = { lines: [], statements: [] };
  const hasRows = detail.rows.length > 0;
  const subtotals = hasRows && depth > 1 ? await totalsAt(remembering, model, question, 1) : none;
  const total = hasRows && depth > 0 && hasTotal(question) ? await totalsAt(remembering, model, question, 0) : none;
  const lines = detail.rows.map((row) => ({ keys: row.slice(0, depth), values: row.slice(depth) }));
  return {
    detail,
    lines: withSubtotals(lines, subtotals.lines),
    total: total.lines[0],
    statements: [detail.sql, ...subtotals.statements, ...total.statements],
    warnings,
  };
}

// A question to a model, and its SQL.
import type { Value } from '../../worker/messages';
import { identifier, literal, spelled } from '../../worker/text';
import type { Model } from './model';

/** With no values it lets all pass. A model takes NULL only by itself, and never among the values to leave out. */
export interface Filter {
  field: string;
  values: Value[];
  isNegated: boolean;
}

export interface Question {
  measures: string[];
  groups: string[];
  /** A unit of time, or '' for all time as one. */
  grain: string;
  periodType: string;
  /** The first and the last day, or ''. */
  from: string;
  to: string;
  filters: Filter[];
  order?: { by: string; isDescending: boolean } | undefined;
}

export const fieldsOf = ({ grain, groups }: Question): string[] => (grain === '' ? groups : [grain, ...groups]);

export function valueInSql(value: Value): string {
  if (typeof value === 'string') return value.split('\0').map(literal).join(' || char(0) || ');
  return spelled(value).replace('Infinity', '9e999');
}

export function equality(field: string, value: Value): string {
  return `${identifier(field)} ${value === null ? 'IS' : '='} ${valueInSql(value)}`;
}

function conditionsOfFilter({ field, values, isNegated }: Filter): string[] {
  // A model takes no NOT IN.
  if (isNegated) return values.map((value) => `${identifier(field)} <> ${valueInSql(value)}`);
  if (values.length > 1) return [`${identifier(field)} IN (${values.map(valueInSql).join(', ')})`];
  return values.map((value) => equality(field, value));
}

export function conditionsOf({ periodType, from, to, filters }: Question): string[] {
  return [
    ...filters.flatMap(conditionsOfFilter),
    ...(from === '' ? [] : [`day >= ${literal(from)}`]),
    ...(to === '' ? [] : [`day <= ${literal(to)}`]),
    ...(periodType === 'PERIOD' ? [] : [equality('period_type', periodType)]),
  ];
}

interface Select {
  columns: string[];
  groupedBy: string[];
  conditions?: string[];
  /** Terms in SQL. */
  order?: string[];
}

export function selectFrom(model: Model, { columns, groupedBy, conditions = [], order = [] }: Select): string {
  const argument = groupedBy.length > 0 ? `(${literal(groupedBy.map(identifier).join(', '))})` : '';
  const clauses = [
    `SELECT ${columns.map(identifier).join(', ')}`,
    `FROM ${model.table}${argument}`,
    ...(conditions.length > 0 ? [`WHERE ${conditions.join(' AND ')}`] : []),
    ...(order.length > 0 ? [`ORDER BY ${order.join(', ')}`] : []),
  ];
  return clauses.join(clauses.join(' ').length > 110 ? '\n' : ' ');
}

/** Unless the user has chosen: periods in their order, and groups with the greatest first. */
export function orderOf(question: Question): Question['order'] {
  const { order, grain, groups, measures } = question;
  if (order && [...fieldsOf(question), ...measures].includes(order.by)) return order;
  if (groups.length > 0 && measures[0] !== undefined) return { by: measures[0], isDescending: true };
  const by = grain || groups[0];
  return by === undefined ? undefined : { by, isDescending: false };
}

/** Of several fields the first keeps its rows together, above their total. */
export function questionSql(model: Model, question: Question): string {
  const fields = fieldsOf(question);
  const order = orderOf(question);
  const sorted =
    fields.length > 0 ? [...fields.slice(0, fields.length > 1 ? 1 : 0), order?.by ?? [], ...fields].flat() : [];
  return selectFrom(model, {
    columns: [...fields, ...question.measures],
    groupedBy: fields,
    conditions: conditionsOf(question),
    order: [...new Set(sorted)].map(
      (name) => identifier(name) + (name === order?.by && order.isDescending ? ' DESC' : ''),
    ),
  });
}

/** The conditions of a total that keeps only the first `depth` fields. It counts no fact that the periods leave out. */
export function conditionsAt(question: Question, depth: number): string[] {
  const { grain, from, to } = question;
  const mayHaveUndated = grain !== '' && depth === 0 && from === '' && to === '';
  return [...conditionsOf(question), ...(mayHaveUndated ? [`${grain} <> ''`] : [])];
}

/** Leaves out what the model, which may have been defined anew, no longer has. */
export function fitted(question: Question, model: Model): Question {
  const isDimension = (field: string) => model.dimensions.some(({ name }) => name === field);
  const all = model.measures.map(({ name }) => name);
  const measures = question.measures.filter((name) => all.includes(name));
  return {
    ...question,
    ...(question.grain !== '' && !model.units.includes(question.grain) && { grain: '', periodType: 'PERIOD' }),
    ...(model.units.length === 0 && { periodType: 'PERIOD', from: '', to: '' }),
    measures: measures.length > 0 ? measures : all.slice(0, 1),
    groups: question.groups.filter(isDimension),
    filters: question.filters.filter(({ field }) => isDimension(field)),
  };
}

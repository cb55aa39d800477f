// An answer as a card: its chart, its table and its SQL.
import type { Query, Value } from '../../worker/messages';
import { counted } from '../../worker/text';
import { figureOf } from '../chart';
import { columnsOf } from '../chart/columns';
import { seriesChoices } from '../chart/series';
import { element } from '../dom';
import { problemView } from '../results';
import { type Answer, hasTotal } from './answer';
import { showFacts } from './facts_dialog';
import type { Model } from './model';
import { periodTypeLabel } from './period_types';
import { fieldsOf, type Question } from './question';
import { downloadButton, sqlView } from './sql_view';
import { answerTable } from './table';
import { labelOf, writerFor } from './writing';

export interface AnswerActions {
  query: Query;
  sort: (order: Question['order']) => void;
  edit: (sql: string) => void;
}

function titleOf(question: Question): string {
  const fields = fieldsOf(question);
  const subject = [question.measures.join(', '), fields.join(', ')].filter(Boolean).join(' by ');
  return question.periodType === 'PERIOD' ? subject : `${subject} · ${periodTypeLabel(question.periodType)}`;
}

function chartOf(question: Question, { detail }: Answer, writers: ((value: Value) => string)[]): HTMLElement[] {
  const depth = fieldsOf(question).length;
  const columns = columnsOf(detail.columns, detail.rows).map((column, at) => ({
    ...column,
    write: (value: Value) => (value === null ? undefined : writers[at - depth]?.(value)) ?? labelOf(value),
  }));
  const time = question.grain === '' ? undefined : columns[0];
  const roles = { time, labels: columns.slice(time ? 1 : 0, depth), measures: columns.slice(depth) };
  const cut = detail.hasMore ? [`all after the first ${counted(detail.rows.length, 'row')}`] : [];
  const figure = figureOf(seriesChoices(roles), cut);
  return figure ? [figure] : [];
}

function noteOn(question: Question, { detail }: Answer): string {
  if (detail.rows.length === 0) return 'No rows. A filter or a group may rule out all the facts.';
  const count = `${detail.hasMore ? 'The first ' : ''}${counted(detail.rows.length, 'row')}`;
  return hasTotal(question) ? count : `${count}. This period type has no total over time.`;
}

export function answerView(model: Model, question: Question, answer: Answer, actions: AnswerActions): HTMLElement[] {
  const { query, sort, edit } = actions;
  const lines = [...answer.lines, ...(answer.total ? [answer.total] : [])];
  const writers = question.measures.map((_, at) => writerFor(lines.map(({ values }) => values[at] ?? null)));
  const table = answerTable(question, answer, writers, {
    sort,
    open: (cell, written) => void showFacts(query, model, question, cell, written),
  });
  const header = element(
    'header',
    {},
    element('h2', {}, titleOf(question)),
    element('p', { className: 'muted' }, noteOn(question, answer)),
    downloadButton(query, answer.detail.sql, `${model.name}.csv`),
  );
  const parts = [header, ...chartOf(question, answer, writers), ...table, sqlView(answer.statements, edit)];
  return [...answer.warnings.map(problemView), element('article', { className: 'card' }, ...parts)];
}

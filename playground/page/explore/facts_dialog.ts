// Shows the rows behind a number.
import type { Query } from '../../worker/messages';
import { counted, messageOf } from '../../worker/text';
import { element } from '../dom';
import { problemView, rowsView } from '../results';
import { type Cell, factsBehind } from './facts';
import type { Model } from './model';
import { periodTypeLabel } from './period_types';
import type { Question } from './question';
import { downloadButton, sqlView } from './sql_view';
import { labelOf } from './writing';

async function contentOf(query: Query, model: Model, question: Question, cell: Cell): Promise<(Node | string)[]> {
  const { inputs = '', readsFirstInput } = model.measures.find(({ name }) => name === cell.measure) ?? {};
  const limit = `${cell.measure} reads ${inputs}, and a model lists only the rows of its first input, ${model.firstInput}.`;
  if (inputs !== '' && !readsFirstInput) return [element('p', {}, limit)];
  const facts = await factsBehind(query, model, question, cell);
  const count = `${facts.hasMore ? 'More than ' : ''}${counted(facts.rows.length, 'row')} of ${model.firstInput}`;
  const summary = element('p', {}, [count, ...(inputs.includes(', ') ? [limit] : [])].join('. '));
  const header = element('header', {}, summary, downloadButton(query, facts.sql, 'rows.csv'));
  return [header, ...rowsView(facts), sqlView([facts.sql])];
}

export async function showFacts(query: Query, model: Model, question: Question, cell: Cell, written: string) {
  const window = question.periodType === 'PERIOD' ? [] : [periodTypeLabel(question.periodType).toLowerCase()];
  const place = [...(cell.keys.length > 0 ? cell.keys.map(labelOf) : ['Total']), ...window].join(', ');
  const title = `${place}: ${cell.measure} ${written}`;
  const close = element('button', {}, 'Close');
  const content = element('div', { ariaBusy: 'true' }, element('p', { className: 'muted' }, 'Finding the rows…'));
  const header = element('header', {}, element('h2', {}, title), close);
  const dialog = element('dialog', { className: 'card facts', ariaLabel: title }, header, content);
  close.onclick = () => {
    dialog.close();
  };
  dialog.onclose = () => {
    dialog.remove();
  };
  document.body.append(dialog);
  dialog.showModal();
  try {
    content.replaceChildren(...(await contentOf(query, model, question, cell)));
  } catch (error) {
    content.replaceChildren(problemView({ level: 'error', title: 'No rows', text: messageOf(error) }));
  }
  content.ariaBusy = 'false';
}

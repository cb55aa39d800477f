// A question's SQL, and the things to do with it.
import { CsvWriter } from '../../worker/csv_export';
import type { Query } from '../../worker/messages';
import { messageOf } from '../../worker/text';
import { download, element } from '../dom';

/** The button says how its work ended, until it is left. */
function actionButton(name: string, work: () => Promise<string>): HTMLElement {
  const button = element('button', { ariaLive: 'polite' }, name);
  button.onclick = async () => {
    button.textContent = await work().catch(messageOf);
  };
  button.onblur = () => (button.textContent = name);
  return button;
}

/** It has every row, also those that the page does not show. */
export function downloadButton(query: Query, sql: string, fileName: string): HTMLElement {
  return actionButton('Download CSV', async () => {
    const { columns, rows } = await query(sql);
    const csv = new CsvWriter();
    for (const row of [columns, ...rows]) csv.add(row);
    download(csv.finish(), fileName);
    return 'Download CSV';
  });
}

/** The statements after the first give its totals. */
export function sqlView(statements: string[], edit?: (sql: string) => void): HTMLElement {
  const [question = '', ...totals] = statements.map((statement) => `${statement};`);
  const sql = [question, ...(totals.length > 0 ? ['-- Its totals:', ...totals] : [])].join('\n');
  const code = element('pre', {}, sql);
  const copy = actionButton('Copy SQL', async () => {
    getSelection()?.selectAllChildren(code);
    // A page that is served without HTTPS has no clipboard.
    if (!isSecureContext) return 'Selected';
    await navigator.clipboard.writeText(sql);
    return 'Copied';
  });
  const open = element('button', { hidden: !edit, onclick: () => edit?.(question) }, 'Edit as SQL');
  return element('footer', { className: 'sql' }, code, copy, open);
}

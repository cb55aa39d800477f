// Shows how a CSV file will be read, and lets the user change that.
import type { Ambiguous, CsvPreview, ImportChoices, Layout, Totalled } from '../worker/messages';
import { counted, messageOf } from '../worker/text';
import { ask, Dialog } from './dialog';
import { element } from './dom';
import type { Engine } from './engine';

const SEPARATORS = { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' };
const ENCODINGS = {
  'utf-8': 'UTF-8',
  'windows-1252': 'Western (Windows-1252)',
  'utf-16le': 'UTF-16',
  'utf-16be': 'UTF-16, big-endian',
  macintosh: 'Western (Mac Roman)',
  'windows-1250': 'Central European (Windows-1250)',
  'windows-1251': 'Cyrillic (Windows-1251)',
  'windows-1253': 'Greek (Windows-1253)',
  'windows-1254': 'Turkish (Windows-1254)',
  'windows-1255': 'Hebrew (Windows-1255)',
  'windows-1256': 'Arabic (Windows-1256)',
  'windows-1257': 'Baltic (Windows-1257)',
  shift_jis: 'Japanese (Shift JIS)',
  gb18030: 'Chinese (GB18030)',
  big5: 'Chinese (Big5)',
  'euc-kr': 'Korean (EUC-KR)',
};
const ROWS_BELOW_HEADER = 8;
const SHOWN_CHARACTERS = 60;

function menuOf(labels: Record<string, string>): HTMLSelectElement {
  return element('select', {}, ...Object.entries(labels).map(([value, label]) => new Option(label, value)));
}

function labelled(text: string, control: HTMLElement): HTMLElement {
  return element('label', {}, text, Object.assign(control, { ariaLabel: text }));
}

function previewTable({ layout: { headerRow }, rows }: CsvPreview): HTMLElement {
  const lines = rows.slice(0, headerRow + ROWS_BELOW_HEADER).map((fields, at) => {
    const className = at + 1 < headerRow ? 'left-out' : at + 1 === headerRow ? 'header' : '';
    const cells = fields.map((field) => element('td', {}, field.slice(0, SHOWN_CHARACTERS)));
    return element('tr', { className }, element('td', { className: 'number muted' }, String(at + 1)), ...cells);
  });
  return element(
    'div',
    { className: 'rows', tabIndex: 0, role: 'region', ariaLabel: 'Preview' },
    element('table', {}, ...lines),
  );
}

/** Undefined if the user cancels. */
export async function askLayout(
  engine: Engine,
  file: File,
  { free, existing }: { free: string; existing?: string },
  stopped: AbortSignal,
): Promise<ImportChoices | undefined> {
  const headerRow = element('input', { type: 'number', min: '0', value: '1', title: '0 if there is no header' });
  const [separator, encoding] = [menuOf(SEPARATORS), menuOf(ENCODINGS)];
  const shown = element('div');
  /** What the user has set. The rest is guessed anew at each change. */
  const chosen: Partial<Layout> = {};
  let asked = 0;

  /** Whether the file can be read so; undefined if the choices have changed meanwhile. */
  const look = async () => {
    const turn = ++asked;
    const preview = await engine.call('previewCsv', file, chosen).catch(messageOf);
    if (turn !== asked) return undefined;
    if (typeof preview === 'string') {
      shown.replaceChildren(
        element('p', { className: 'problem error', role: 'alert' }, `It cannot be read: ${preview}.`),
      );
      return false;
    }
    const { layout } = preview;
    if (![...separator.options].some(({ value }) => value === layout.separator))
      separator.add(new Option(layout.separator));
    separator.value = layout.separator;
    if (chosen.headerRow === undefined) headerRow.value = String(layout.headerRow);
    shown.replaceChildren(previewTable(preview));
    return true;
  };
  const readable = await look();
  stopped.throwIfAborted();

  const fields = [labelled('Header row', headerRow), labelled('Separator', separator), labelled('Encoding', encoding)];
  const body: (Node | string)[] = [element('div', { className: 'fields' }, ...fields), shown];
  const replace = `Replace ${existing ?? ''}`;
  if (existing)
    body.push(`There is a table ${existing} already. If you replace its rows, its reports show the new ones.`);
  const dialog = new Dialog(`Open ${file.name}`, body, existing ? [`Add as ${free}`, replace] : ['Import']);
  dialog.element.classList.add('wide');
  dialog.answerable = readable === true;
  if (!existing) dialog.suggest();

  const choose = async (change: Partial<Layout>) => {
    Object.assign(chosen, change);
    const now = await look();
    if (now !== undefined) dialog.answerable = now;
  };
  headerRow.oninput = () =>
    headerRow.value && headerRow.validity.valid && choose({ headerRow: headerRow.valueAsNumber });
  separator.onchange = () => choose({ separator: separator.value });
  encoding.onchange = () => choose({ encoding: encoding.value });

  const answer = await dialog.answer;
  return answer === undefined ? undefined : { ...chosen, replace: answer === replace };
}

/** Undefined if the user cancels. */
export async function askDecimalMark(fileName: string, { ambiguous }: Ambiguous): Promise<ImportChoices | undefined> {
  const example = ambiguous[0]?.value ?? '';
  const [mark, other] = example.includes(',') ? ([',', '.'] as const) : (['.', ','] as const);
  const name = mark === ',' ? 'comma' : 'point';
  const answers = [`The ${name} groups thousands`, `The ${name} marks decimals`];
  const values = element(
    'ul',
    {},
    ...ambiguous.map(({ column, value }) => element('li', {}, `${column} holds ${value}`)),
  );
  const answer = await ask(
    `What is ${example} in ${fileName}?`,
    ['The values can be read in two ways.', values],
    answers,
  );
  if (answer === undefined) return undefined;
  return { decimalMark: answer === answers[0] ? other : mark };
}

/** Undefined if the user cancels. */
export async function askKeepTotals(fileName: string, { totals }: Totalled): Promise<ImportChoices | undefined> {
  const { count, firstRow, firstFields } = totals;
  const more = count > 1 ? `, and so may ${counted(count - 1, 'later row')}` : '';
  const body = [
    `Row ${String(firstRow)} may add up other rows${more}. Sums would then count those twice.`,
    element('p', { className: 'muted' }, firstFields.filter(Boolean).join(' · ')),
  ];
  const answer = await ask(`Does ${fileName} hold its own totals?`, body, ['Keep all rows', 'Leave out the totals']);
  return answer && { keepTotals: answer === 'Keep all rows' };
}

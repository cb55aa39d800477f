// Ties the controls to the worker. Each example and each opened database is a workspace with its own tables and text,
// so that choosing one never loses another.
import type { EditorState } from '@codemirror/state';
import examples from 'examples';

import type { Problem, Result, Table } from '../worker/messages';
import { counted, identifier, messageOf } from '../worker/text';
import { byId, download, element } from './dom';
import { Editor } from './editor';
import { Engine } from './engine';
import { problemView, resultView, tableView } from './results';

interface Workspace {
  name: string;
  /** The script that fills an example's database. Only an example can be started afresh. */
  setup?: string;
  text: EditorState | string;
  /** Absent until the database is open. */
  tables?: Table[];
  results: Result[];
  problems: Problem[];
}

const chooser = byId('workspace', HTMLSelectElement);
const filePicker = byId('files', HTMLInputElement);
const status = byId('status', HTMLElement);
const button = (id: string) => byId(id, HTMLButtonElement);

const engine = new Engine();
const editor = new Editor(byId('editor', HTMLElement), () => void act('Running…', run));
const workspaces: Workspace[] = [];
const ownTables = addWorkspace('Yours', { name: 'Your tables', text: '' });
let current = ownTables;
let busy = false;

function addWorkspace(group: string, start: Omit<Workspace, 'results' | 'problems'>): Workspace {
  const workspace = { ...start, results: [], problems: [] };
  chooser.querySelector(`optgroup[label="${group}"]`)?.append(new Option(start.name, String(workspaces.length)));
  workspaces.push(workspace);
  return workspace;
}

const currentId = () => workspaces.indexOf(current);

function show(): void {
  const tables = current.tables ?? [];
  editor.tables = tables;
  button('afresh').hidden = current.setup === undefined;
  byId('results', HTMLElement).replaceChildren(...current.results.map(resultView));
  byId('problems', HTMLElement).replaceChildren(...current.problems.map(problemView));
  const none = element('p', { className: 'muted' }, 'None yet. Drop a file anywhere on this page.');
  byId('tables', HTMLElement).replaceChildren(...(tables.length > 0 ? tables.map(tableView) : [none]));
}

function setBusy(now: boolean): void {
  busy = now;
  document.body.classList.toggle('busy', now);
  // A disabled control would lose the keyboard's focus.
  for (const id of ['run', 'afresh', 'open', 'save']) button(id).ariaDisabled = String(now);
  button('stop').ariaDisabled = String(!now);
}

/** Does one thing at a time. `work` says how it ended. */
async function act(doing: string, work: () => Promise<string>): Promise<void> {
  if (busy) {
    status.textContent = 'Still working. Wait, or press Stop.';
    return;
  }
  setBusy(true);
  status.textContent = doing;
  try {
    status.textContent = await work();
  } catch (error) {
    current.problems = [{ level: 'error', title: 'Error', text: messageOf(error) }];
    status.textContent = 'Failed.';
  }
  show();
  setBusy(false);
  followChooser();
}

async function run(script = editor.script()): Promise<string> {
  const began = performance.now();
  const outcome = await engine.call('run', currentId(), script.sql, script.firstLine);
  const { results, problems, tables } = outcome;
  Object.assign(current, { results, problems, tables });
  const error = problems.find(({ level }) => level === 'error');
  if (error?.text.endsWith('already exists')) {
    error.text += `. Select just the statements to run, or ${current.setup === undefined ? 'drop it first' : 'start afresh'}.`;
  }
  const statements = counted(outcome.statements, 'statement');
  if (outcome.stopped) return `Stopped after ${statements}. The tables are kept.`;
  return error
    ? `Failed after ${statements}.`
    : `Ran ${statements} in ${((performance.now() - began) / 1000).toFixed(2)} s.`;
}

async function runAfresh(): Promise<string> {
  current.tables = await engine.call('open', currentId(), current.setup ?? '');
  return run({ sql: editor.state.doc.toString(), firstLine: 1 });
}

async function enter(workspace: Workspace): Promise<string> {
  if (current.tables) current.text = editor.state;
  current = workspace;
  chooser.value = String(currentId());
  editor.state = current.text;
  show();
  return current.tables ? '' : runAfresh();
}

/** The choice may have changed while other work went on. */
function followChooser(): void {
  const chosen = workspaces[Number(chooser.value)];
  if (chosen && chosen !== current) void act('Running…', () => enter(chosen));
}

function preview(table: string): Promise<string> {
  editor.append(`SELECT * FROM ${identifier(table)} LIMIT 1000;`);
  return run();
}

async function openDatabase(file: File): Promise<Problem[]> {
  const tables = await engine.call('open', workspaces.length, file);
  await enter(addWorkspace('Yours', { name: file.name, text: '', tables }));
  const first = tables.find(({ kind }) => kind === 'table');
  if (first) await preview(first.name);
  const notes: Problem[] = [
    { level: 'note', title: file.name, text: `Opened a copy, with ${counted(tables.length, 'table')}.` },
  ];
  if (new Uint8Array(await file.slice(18, 19).arrayBuffer())[0] === 2) {
    const text = 'It has a write-ahead log. If a -wal file lies beside it, the changes in that file are missing here.';
    notes.push({
      level: 'warning',
      title: file.name,
      text: `${text} Close the programs that use it, or make a copy with VACUUM INTO.`,
    });
  }
  return notes;
}

async function openCsv(file: File): Promise<Problem[]> {
  if (current.setup !== undefined) await enter(ownTables);
  const { table, rowCount, doubts } = await engine.call('importCsv', currentId(), file);
  await preview(table);
  return [
    { level: 'note', title: file.name, text: `Read ${counted(rowCount, 'row')} into ${table}.` },
    ...doubts.map((text) => ({ level: 'warning', title: file.name, text }) as const),
  ];
}

async function openFiles(files: File[]): Promise<string> {
  const notes: Problem[] = [];
  let opened = 0;
  for (const file of files) {
    try {
      const isDatabase = (await file.slice(0, 16).text()) === 'SQLite format 3\0';
      notes.push(...(await (isDatabase ? openDatabase(file) : openCsv(file))));
      opened++;
    } catch (error) {
      current.problems = [];
      notes.push({ level: 'error', title: `${file.name} was not opened`, text: messageOf(error) });
    }
  }
  current.problems = [...notes, ...current.problems];
  return `Opened ${String(opened)} of ${counted(files.length, 'file')}.`;
}

function take(files: FileList | null | undefined): void {
  const all = [...(files ?? [])];
  if (all.length > 0) void act('Reading…', () => openFiles(all));
}

async function save(): Promise<string> {
  const name = `${current.name.replace(/\.[^.]*$/, '').replaceAll(' ', '_')}.db`;
  download(await engine.call('serialize', currentId()), name);
  return `Downloaded ${name}.`;
}

button('run').onclick = () => act('Running…', run);
button('afresh').onclick = () => act('Running…', runAfresh);
button('save').onclick = () => act('Writing…', save);
button('stop').onclick = () => {
  engine.stop();
};
button('open').onclick = () => {
  if (!busy) filePicker.click();
};
chooser.onchange = followChooser;
filePicker.onchange = () => {
  take(filePicker.files);
  filePicker.value = '';
};
addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && !event.defaultPrevented) engine.stop();
});

// In the capturing phase, or the editor would take a dropped file for its text.
for (const type of ['dragover', 'dragleave', 'drop'] as const) {
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle('dragging', type === 'dragover');
    if (type === 'drop') take(event.dataTransfer.files);
  };
  addEventListener(type, onDrag, true);
}

const [firstExample = ownTables] = examples.map(({ group, name, setup, script }) =>
  addWorkspace(group, { name, setup, text: script }),
);
void act('Loading…', async () => {
  editor.help = await engine.call('help');
  return enter(firstExample);
});

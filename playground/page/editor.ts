import { autocompletion, closeCompletion, type CompletionContext } from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { keywordCompletionSource, schemaCompletionSource, SQLDialect, SQLite } from '@codemirror/lang-sql';
import { bracketMatching, syntaxHighlighting } from '@codemirror/language';
import { EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';

import type { HelpEntry, Table } from '../worker/messages';
import { complete } from './completion';

const dialect = SQLDialect.define({ ...SQLite.spec, identifierQuotes: '"`', caseInsensitiveIdentifiers: true });

/** The SQL editor. Tab leaves it, as it does any field. */
export class Editor {
  help: HelpEntry[] = [];
  tables: Table[] = [];
  readonly #view: EditorView;
  readonly #extensions: Extension;

  constructor(parent: HTMLElement, run: () => void) {
    const fromSchema = (context: CompletionContext) => {
      const schema = Object.fromEntries(this.tables.map((table) => [table.name, table.columns]));
      return schemaCompletionSource({ dialect, schema })(context);
    };
    const fromHelp = (context: CompletionContext) => complete(context, this.help, this.tables);
    const runByKey = (view: EditorView) => {
      closeCompletion(view);
      run();
      return true;
    };
    this.#extensions = [
      keymap.of([{ key: 'Mod-Enter', run: runByKey }, ...defaultKeymap, ...historyKeymap]),
      autocompletion({ override: [fromHelp, fromSchema, keywordCompletionSource(dialect, true)], icons: false }),
      dialect,
      syntaxHighlighting(classHighlighter),
      bracketMatching(),
      history(),
      lineNumbers(),
      placeholder('Open a CSV file or a database, or write some SQL.'),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
    ];
    this.#view = new EditorView({ parent });
  }

  /** The text with its cursor and its undo history. */
  get state(): EditorState {
    return this.#view.state;
  }

  set state(state: EditorState | string) {
    this.#view.setState(
      typeof state === 'string' ? EditorState.create({ doc: state, extensions: this.#extensions }) : state,
    );
  }

  /** What is selected, or else all. */
  script(): { sql: string; firstLine: number } {
    const { doc, selection } = this.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    return { sql: doc.sliceString(from, to), firstLine: doc.lineAt(from).number };
  }

  /** Adds a statement at the end, and selects it unless it is the only one. */
  append(sql: string): void {
    const end = this.state.doc.length;
    const insert = end === 0 ? sql : `\n\n${sql}`;
    const head = end + insert.length;
    const selection = { anchor: end === 0 ? head : end + 2, head };
    this.#view.dispatch({ changes: { from: end, insert }, selection, scrollIntoView: true });
  }
}

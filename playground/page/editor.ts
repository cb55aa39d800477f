import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  type CompletionContext,
  completionKeymap,
  currentCompletions,
  selectedCompletionIndex,
  setSelectedCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { schemaCompletionSource, SQLDialect, SQLite } from '@codemirror/lang-sql';
import { bracketMatching, syntaxHighlighting, syntaxTree } from '@codemirror/language';
import { EditorState, type Extension, Prec, StateEffect, StateField } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';

import { KEYWORDS } from '../worker/keywords';
import type { HelpEntry, Table } from '../worker/messages';
import { complete } from './completion';

const dialect = SQLDialect.define({
  ...SQLite.spec,
  keywords: KEYWORDS.join(' ').toLowerCase(),
  builtin: '',
  identifierQuotes: '"`',
  caseInsensitiveIdentifiers: true,
});

const markFault = StateEffect.define<{ from: number; to: number } | null>();

/** The token that SQLite refused, until the text changes. */
const fault = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const effect = effects.find((one) => one.is(markFault));
    if (!effect) return docChanged ? Decoration.none : marks;
    const range = effect.value;
    return Decoration.set(range ? [Decoration.mark({ class: 'fault' }).range(range.from, range.to)] : []);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Takes the chosen completion, or else the first. */
function acceptFirst(view: EditorView): boolean {
  if (currentCompletions(view.state).length === 0) return false;
  if (selectedCompletionIndex(view.state) === null) view.dispatch({ effects: setSelectedCompletion(0) });
  return acceptCompletion(view);
}

/** Some SQL, and where it stands in the editor. */
export interface Script {
  sql: string;
  from: number;
  firstLine: number;
}

/** The SQL editor. Tab leaves it, as it does any field, unless completions are shown. */
export class Editor {
  help: HelpEntry[] = [];
  tables: Table[] = [];
  readonly #view: EditorView;
  readonly #extensions: Extension;

  constructor(parent: HTMLElement, on: { run(): void; change(text: string): void }) {
    const fromSchema = (context: CompletionContext) => {
      const schema = Object.fromEntries(this.tables.map((table) => [table.name, table.columns]));
      return schemaCompletionSource({ dialect, schema })(context);
    };
    const fromHelp = (context: CompletionContext) => complete(context, this.help, this.tables);
    const runByKey = (view: EditorView) => {
      closeCompletion(view);
      on.run();
      return true;
    };
    this.#extensions = [
      Prec.highest(keymap.of([{ key: 'Tab', run: acceptFirst }, ...completionKeymap])),
      keymap.of([{ key: 'Mod-Enter', run: runByKey }, ...defaultKeymap, ...historyKeymap]),
      // Nothing is chosen until an arrow key does it, so Enter after a name of the user's own starts a new line.
      autocompletion({ override: [fromHelp, fromSchema], icons: false, selectOnOpen: false, defaultKeymap: false }),
      dialect,
      syntaxHighlighting(classHighlighter),
      bracketMatching(),
      fault,
      history(),
      lineNumbers(),
      placeholder('Open a CSV file or a database, or write some SQL.'),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) on.change(state.doc.toString());
      }),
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
  script(): Script {
    const { main } = this.state.selection;
    return main.empty ? this.#between(0) : this.#between(main.from, main.to);
  }

  /** Adds statements at the end. Empty lines set them apart, and a semicolon ends the last one before them. */
  append(sql: string): Script {
    const text = this.state.doc.toString();
    const code = text.replace(/--.*|\/\*[^]*?\*\/|('[^']*'|"[^"]*")/g, '$1').trim();
    const gap = text === '' ? '' : `${code === '' || code.endsWith(';') ? '' : '\n;'}\n\n`;
    const from = text.length + gap.length;
    this.#view.dispatch({
      changes: { from: text.length, insert: gap + sql },
      selection: { anchor: from },
      scrollIntoView: true,
    });
    return this.#between(from);
  }

  /** Makes a comment of the statement that begins a line with these words, if there is one. */
  commentOut(beginning: string): void {
    const text = this.state.doc.toString();
    const from = `\n${text}`.indexOf(`\n${beginning}`);
    const statement = from < 0 ? undefined : /^[^]*?;$/m.exec(text.slice(from))?.[0];
    if (statement === undefined) return;
    this.#view.dispatch({ changes: { from, to: from + statement.length, insert: statement.replace(/^/gm, '-- ') } });
  }

  /** Marks the token at this offset of a script that has run, unless the user has changed that since. */
  markFault({ sql, from: start }: Script, offset?: number): void {
    const from = start + (offset ?? 0);
    if (offset === undefined || offset >= sql.length || this.state.sliceDoc(start, start + sql.length) !== sql) {
      this.#view.dispatch({ effects: markFault.of(null) });
      return;
    }
    const token = syntaxTree(this.state).resolveInner(from, 1);
    const to = token.from === from && !token.firstChild ? token.to : (this.state.wordAt(from)?.to ?? from);
    const effects = [markFault.of({ from, to: Math.max(to, from + 1) }), EditorView.scrollIntoView(from)];
    this.#view.dispatch({ effects });
  }

  #between(from: number, to?: number): Script {
    const { doc } = this.state;
    return { sql: doc.sliceString(from, to), from, firstLine: doc.lineAt(from).number };
  }
}

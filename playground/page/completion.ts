// Completes keywords, the names that almanac_help lists, the values of options, and columns without their table's name.
import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { syntaxTree } from '@codemirror/language';

import { KEYWORDS } from '../worker/keywords';
import type { HelpEntry, Table } from '../worker/messages';
import { identifier, quoted } from '../worker/text';
import { valuesOf } from './option_values';

const TOKEN = /--.*|\/\*[^]*?\*\/|'[^']*'|"[^"]*"|(\w+)(?:\s*=)?\s*\(|\w+|[();]/g;
/** The options whose strings hold SQL over the input's columns. */
const SQL_OPTION = /(?:^|\.)(?:measures|dimensions|where|when|ends_when|value|by)$/;

/** The words before the brackets that are open at the end of `sql`, as in ['temporal_join', 'input']. */
function openCalls(sql: string): string[] {
  const calls: string[] = [];
  for (const [token, word] of sql.matchAll(TOKEN)) {
    if (token === ';') calls.length = 0;
    else if (token === ')') calls.pop();
    else if (word !== undefined || token === '(') calls.push(word?.toLowerCase() ?? '');
  }
  return calls;
}

/** Where the end of some SQL lies among the options of the innermost operator or function. */
class OptionPlace {
  readonly isOperator: boolean;
  readonly #options: HelpEntry[];
  /** The options whose brackets are open. */
  readonly #records: string[];

  constructor(sql: string, help: HelpEntry[]) {
    const calls = openCalls(sql);
    const at = calls.findLastIndex((call) => help.some(({ name, kind }) => name === call && kind === 'option'));
    this.isOperator = help.some(({ name, kind }) => name === calls[at] && kind === 'operator');
    this.#options = help.filter(({ name, kind }) => name === calls[at] && kind === 'option');
    this.#records = calls.slice(at + 1).filter(Boolean);
  }

  /** The options, or the fields of a record, that can be named here. */
  names(): Completion[] {
    const prefix = this.#records.map((record) => `${record}.`).join('');
    return this.#options
      .filter(({ option }) => option.startsWith(prefix) && !option.includes('.', prefix.length))
      .map(({ option, help }) => ({ label: option.slice(prefix.length), info: help }))
      .map((option) => ({ ...option, apply: `${option.label}=`, detail: 'option', boost: 3 }));
  }

  /** The option whose value, or an item of it, would follow `before`. */
  optionAfter(before: string): HelpEntry | undefined {
    const named = /(\w+)\s*=\s*$/.exec(before.slice(-80))?.[1]?.toLowerCase();
    const paths = [[...this.#records, named], this.#records].map((path) => path.join('.'));
    return paths.map((path) => this.#options.find(({ option }) => option === path)).find(Boolean);
  }
}

function columnsOf(tables: Table[], write: (name: string) => string): Completion[] {
  const columns = new Map(tables.flatMap((table) => table.columns.map((column) => [column, table.name] as const)));
  return [...columns].map(([label, detail]) => ({ label, detail, apply: write(label), boost: 2 }));
}

function namesOf(help: HelpEntry[], wanted: (kind: string) => boolean): Completion[] {
  return help
    .filter(({ kind }) => wanted(kind))
    .map(({ name, kind, help }) => ({ label: name, detail: kind, info: help || undefined, boost: 1 }));
}

const valuesAs = (option: HelpEntry | undefined, write: (value: string) => string): Completion[] =>
  option
    ? valuesOf(option).map((value) => ({ label: value.replaceAll("'", ''), apply: write(value), info: option.help }))
    : [];

const escaped = (sql: string) => sql.replaceAll("'", "''");

/** `outside` is the SQL before the string, and `inside` the string up to the word at the cursor. */
function inString(outside: string, inside: string, help: HelpEntry[], tables: Table[]): Completion[] {
  const place = new OptionPlace(outside, help);
  const option = place.optionAfter(outside);
  if (option && SQL_OPTION.test(option.option)) {
    const isQuoted = inside.split('"').length % 2 === 0;
    if (isQuoted) return columnsOf(tables, (name) => escaped(quoted(name).slice(1, -1)));
    return [...columnsOf(tables, (name) => escaped(identifier(name))), ...namesOf(help, (kind) => kind === 'function')];
  }
  if (option) return inside === '' ? valuesAs(option, (value) => value.replaceAll("'", '')) : [];
  // A function takes its options in a string, and so does an operator that is called as one.
  const within = new OptionPlace(outside + inside, help);
  const values = valuesAs(within.optionAfter(inside), escaped);
  return values.length > 0 || !/(?:^|[(,])\s*$/.test(inside) ? values : within.names();
}

export function complete(context: CompletionContext, help: HelpEntry[], tables: Table[]): CompletionResult | null {
  const { state, pos } = context;
  const node = syntaxTree(state).resolveInner(pos, -1);
  const word = context.matchBefore(/[\p{L}\p{N}_]*/u);
  if (!word || node.name.endsWith('Comment') || /^\d/.test(word.text)) return null;
  const before = state.sliceDoc(0, word.from);
  const isAsked = word.text !== '' || context.explicit;
  const result = (options: Completion[]) => ({ from: word.from, options });

  if (node.name === 'QuotedIdentifier') {
    const isClosed = state.sliceDoc(pos, pos + 1) === '"';
    const options = columnsOf(tables, (name) => quoted(name).slice(1, isClosed ? -1 : undefined));
    return isAsked ? { from: node.from + 1, options } : null;
  }
  if (node.name === 'String') {
    // The parser takes a doubled quote for the end of one string and the start of the next.
    let first = node;
    while (first.prevSibling?.name === 'String' && first.prevSibling.to === first.from) first = first.prevSibling;
    return isAsked ? result(inString(before.slice(0, first.from), before.slice(first.from + 1), help, tables)) : null;
  }

  const place = new OptionPlace(before, help);
  const last = before.trimEnd().at(-1) ?? '';
  const values = place.isOperator && '=(,'.includes(last) ? valuesAs(place.optionAfter(before), String) : [];
  if (values.length > 0 && (isAsked || last === '=')) return result(values);
  if (!isAsked || before.endsWith('.')) return null; // The language's own source knows the columns of an alias.
  return result([
    ...(place.isOperator && '(,'.includes(last) ? place.names() : []),
    ...columnsOf(tables, identifier),
    ...namesOf(help, (kind) => kind !== 'option'),
    ...KEYWORDS.map((label) => ({ label, boost: -1 })),
  ]);
}

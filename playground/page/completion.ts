// Completes the names that almanac_help lists, and columns without their table's name.
import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { syntaxTree } from '@codemirror/language';

import type { HelpEntry, Table } from '../worker/messages';
import { identifier, quoted } from '../worker/text';

/** The words before the brackets that are open at the end of `sql`, as in ['temporal_join', 'input']. */
function openCalls(sql: string): string[] {
  const calls: string[] = [];
  for (const [token, word] of sql.matchAll(/--.*|'[^']*'|"[^"]*"|(\w+)(?:\s*=)?\s*\(|\w+|[();]/g)) {
    if (token === ';') calls.length = 0;
    else if (token === ')') calls.pop();
    else if (word !== undefined || token === '(') calls.push(word?.toLowerCase() ?? '');
  }
  return calls;
}

/** The options of the innermost operator or function, or the fields of its option, that the cursor is in. */
function optionsAt(before: string, inString: boolean, help: HelpEntry[]): Completion[] {
  const calls = openCalls(before);
  const at = calls.findLastIndex((call) => help.some((entry) => entry.name === call));
  const isOperator = help.some((entry) => entry.name === calls[at] && entry.kind === 'operator');
  // An operator's options stand bare, and a function's in a string.
  if (at < 0 || isOperator === inString || !/[(,']\s*$/.test(before)) return [];
  const prefix = calls.slice(at + 1).reduce((path, option) => `${path}${option}.`, '');
  return help
    .filter((entry) => entry.kind === 'option' && entry.name === calls[at] && entry.option.startsWith(prefix))
    .map((entry) => ({ label: entry.option.slice(prefix.length), info: entry.help }))
    .filter(({ label }) => !label.includes('.'))
    .map((option) => ({ ...option, apply: `${option.label}=`, type: 'property', detail: 'option', boost: 3 }));
}

export function complete(context: CompletionContext, help: HelpEntry[], tables: Table[]): CompletionResult | null {
  const node = syntaxTree(context.state).resolveInner(context.pos, -1);
  const word = context.matchBefore(/[\p{L}\p{N}_]*/u);
  if (!word || node.name.endsWith('Comment') || (word.text === '' && !context.explicit)) return null;
  const before = context.state.sliceDoc(0, word.from);
  if (before.endsWith('.')) return null; // The language's own source knows the columns of a table or an alias.

  const columns = new Map(tables.flatMap((table) => table.columns.map((column) => [column, table.name] as const)));
  const columnsAs = (write: (name: string) => string): Completion[] =>
    [...columns].map(([label, detail]) => ({ label, detail, apply: write(label), type: 'variable', boost: 2 }));
  if (node.name === 'QuotedIdentifier') {
    const isClosed = context.state.sliceDoc(context.pos, context.pos + 1) === '"';
    return { from: node.from + 1, options: columnsAs((name) => quoted(name).slice(1, isClosed ? -1 : undefined)) };
  }
  const inString = node.name === 'String';
  const options = optionsAt(before, inString, help);
  if (inString) return { from: word.from, options };
  const names = help
    .filter((entry) => entry.kind !== 'option')
    .map((entry) => ({ label: entry.name, detail: entry.kind, info: entry.help, type: 'function', boost: 1 }));
  return { from: word.from, options: [...options, ...columnsAs(identifier), ...names] };
}

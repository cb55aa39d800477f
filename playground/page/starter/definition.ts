// Writes the SQL of a first model for a table that came from a file.
import type { Imported, ImportedColumn, Query } from '../../worker/messages';
import { identifier, literal, quoted } from '../../worker/text';
import { columnsOf } from '../chart/columns';
import { rolesOf } from '../chart/roles';
import { type Choose, fileColumn } from './column';
import { holdsAmounts, measuresOf, readingOptions } from './measures';
import { type SettledTime, settleTimes, type TimeColumn, timesIn } from './times';

export interface Starter {
  model: string;
  /** It can be run again. */
  sql: string;
}

/** Every model has these. */
const OWN_COLUMNS = `minute hour day week month quarter year fiscal_week fiscal_period fiscal_quarter fiscal_year
  row_id period_type grouping dimensions`.split(/\s+/);
const LINE_WIDTH = 100;

/** Gives out names that differ from each other and from the taken ones, in any letter case. */
function namer(taken: string[]): (wanted: string) => string {
  const known = new Set(taken.map((name) => name.toLowerCase()));
  return (wanted) => {
    let name = wanted;
    for (let copy = 2; known.has(name.toLowerCase()); copy++) name = `${wanted}_${String(copy)}`;
    known.add(name.toLowerCase());
    return name;
  };
}

/** An earlier starter's model and index give up their names, but nothing else does. */
async function tableNames(query: Query, table: string): Promise<{ model: string; index: string }> {
  const { rows } = await query(
    `SELECT name FROM (SELECT name, sql FROM sqlite_schema UNION ALL SELECT name, sql FROM sqlite_temp_schema)
     WHERE (instr(sql, ?1 || ',') OR instr(sql, ?1 || ')') OR instr(sql, ?2 || ',') OR instr(sql, ?2 || ')')) IS NOT TRUE`,
    [`USING model(\n  input=(table=${identifier(table)}`, `USING column_index(input=${identifier(table)}`],
  );
  const free = namer(rows.flat().map(String));
  return { model: free(`${table}_model`), index: free(`${table}_columns`) };
}

/** The columns that tell the rows of one time apart, as the numbers of stores do. */
async function keysAmong(query: Query, table: string, time: string, others: string[]): Promise<string[]> {
  // As a label, the time serves in any spelling.
  const selected = [`'at ' || ${quoted(time)}`, ...others.map(quoted)];
  const { columns, rows } = await query(`SELECT ${selected.join(', ')} FROM main.${quoted(table)} LIMIT 2000`);
  return rolesOf(columnsOf(columns, rows)).labels.map(({ name }) => name);
}

function listed(option: string, items: string[]): string[] {
  const lines = [`${option}=(`];
  for (const [at, item] of items.entries()) {
    const text = item + (at < items.length - 1 ? ', ' : ')');
    const last = lines.pop() ?? '';
    lines.push(...(at > 0 && last.length + text.length > LINE_WIDTH ? [last.trimEnd(), `  ${text}`] : [last + text]));
  }
  return items.length > 0 ? [lines.join('\n  ')] : [];
}

function inputOf(table: string, time: SettledTime | undefined): string {
  const fields = [`table=${identifier(table)}`];
  if (time) fields.push(`time=${identifier(time.column.name)}`);
  if (time?.unit) fields.push(`input_unit=${time.unit}`);
  if (time?.where !== undefined) fields.push(`where=${literal(time.where)}`);
  return `input=(${fields.join(', ')})`;
}

/** The options of the model, a line each. */
async function optionsFor(query: Query, { table, columns }: Imported, choose: Choose): Promise<string[]> {
  const names = columns.map(({ name }) => name);
  const times: TimeColumn[] = [];
  const varieties = new Map<string, number>();
  const amounts: ImportedColumn[] = [];
  for (const imported of columns) {
    const { name } = imported;
    const column = await fileColumn(query, table, name);
    varieties.set(name, new Set(column.sample).size || Infinity);
    const found = await timesIn(column);
    if (found) times.push(found);
    else if (holdsAmounts(imported, column.sample)) amounts.push(imported);
  }
  const firstTime = times.find(({ unit }) => unit === undefined) ?? times[0];
  const time = firstTime && (await settleTimes(firstTime, choose));

  const others = names.filter((name) => name !== time?.column.name);
  const keys = time ? await keysAmong(query, table, time.column.name, others) : [];
  const labels = others.filter((name) => keys.includes(name) || !amounts.some((amount) => amount.name === name));
  // Those with few values are the likeliest groups, and Explore opens on the first.
  labels.sort((a, b) => Number(varieties.get(a)) - Number(varieties.get(b)) || 0);
  // This shows the time of day among the rows behind a number.
  if (time?.column.sample.some((value) => /\d:\d\d/.test(String(value)))) labels.push(time.column.name);

  const free = namer([...OWN_COLUMNS, ...names]);
  const named = (name: string, sql: string) => `${identifier(free(name))}=${literal(sql)}`;
  const dimensions = labels.map((name) =>
    OWN_COLUMNS.includes(name.toLowerCase()) ? named(`${name}_in_file`, identifier(name)) : identifier(name),
  );
  const measures = measuresOf(amounts).map(([name, sql]) => named(name, sql));
  const reading = [...(time?.options ?? []), ...readingOptions(amounts)];
  return [
    inputOf(table, time),
    ...(reading.length > 0 ? [reading.join(', ')] : []),
    ...listed('dimensions', dimensions),
    ...listed('measures', measures),
  ];
}

export async function writeStarter(query: Query, file: Imported, choose: Choose): Promise<Starter> {
  // Operators read through a view, which cannot have a column of these two names.
  const columns = file.columns.filter(({ name }) => !/^(true|false)$/i.test(name));
  const isWhole = columns.length === file.columns.length;
  const indexed = isWhole ? '' : `, columns=(${columns.map(({ name }) => identifier(name)).join(', ')})`;
  const options = await optionsFor(query, { ...file, columns }, choose);
  const { model, index } = await tableNames(query, file.table);
  const lines = [
    '-- A first model of the file. Change it, and run it again.',
    ...(isWhole ? [] : ['-- A column that is named true or false is left out. Rename it to use it.']),
    `CREATE VIRTUAL TABLE IF NOT EXISTS ${identifier(index)} USING column_index(input=${identifier(file.table)}${indexed});`,
    `DROP TABLE IF EXISTS ${identifier(model)};`,
    `CREATE VIRTUAL TABLE ${identifier(model)} USING model(\n  ${options.join(',\n  ')});`,
  ];
  return { model, sql: lines.join('\n') };
}

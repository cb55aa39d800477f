// Writes the SQL of a first model for a table that came from a file.
import type { Query } from '../../worker/messages';
import { identifier, literal, quoted } from '../../worker/text';
import { columnsOf, namesCodes, wordsOf } from '../chart/columns';
import { rolesOf } from '../chart/roles';
import { UNITS } from '../explore/model';
import { type Choose, columnsIn, type FileColumn } from './column';
import { type DecimalMark, numberOptions, numbersIn, settleDecimalMark, type TextNumbers } from './numbers';
import { type SettledTime, settleTimes, type TimeColumn, timesIn } from './times';

export interface ImportedFile {
  table: string;
  separator: string;
  decimalMark?: DecimalMark | undefined;
}

export interface Starter {
  model: string;
  /** It can be run again. */
  sql: string;
}

const OWN_COLUMNS = [...UNITS, 'row_id', 'period_type', 'grouping', 'dimensions'];
/** Their sum means little, so they get a mean too. */
const NAMES_LEVELS =
  /price|percent|%|temperature|humidity|pressure|(^| )(rate|ratio|score|speed|level|age|value|temp)$/;
const LINE_WIDTH = 100;

const isNumber = (value: unknown) => typeof value === 'number' || typeof value === 'bigint';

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

/** The whole numbers that tell the rows of one time apart, as the numbers of stores do. */
async function keysAmong(query: Query, table: string, time: FileColumn, others: FileColumn[]): Promise<string[]> {
  const names = [time, ...others].map(({ name }) => quoted(name));
  const { columns, rows } = await query(`SELECT ${names.join(', ')} FROM main.${quoted(table)} LIMIT 2000`);
  const [times, ...rest] = columnsOf(columns, rows);
  // As a label, the time serves in any spelling.
  const labelled = times ? [{ ...times, values: times.values.map((value) => `at ${String(value)}`) }, ...rest] : [];
  return rolesOf(labelled).labels.map(({ name }) => name);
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

interface Sorted {
  times: TimeColumn[];
  amounts: FileColumn[];
  textNumbers: TextNumbers[];
  comments: string[];
}

async function sortColumns(columns: FileColumn[]): Promise<Sorted> {
  const sorted: Sorted = { times: [], amounts: [], textNumbers: [], comments: [] };
  for (const column of columns) {
    const time = await timesIn(column);
    if (time) sorted.times.push(time);
    const hasFractions = column.sample.some((value) => typeof value === 'number' && !Number.isInteger(value));
    if (time || column.sample.length === 0 || (namesCodes(column.name) && !hasFractions)) continue;
    const numbers = column.sample.every(isNumber) ? 'stored' : await numbersIn(column);
    if (numbers === 'stored' || typeof numbers === 'object') sorted.amounts.push(column);
    else if (numbers !== undefined) sorted.comments.push(`${column.name} is a label, since ${numbers}.`);
    if (typeof numbers === 'object') sorted.textNumbers.push(numbers);
  }
  return sorted;
}

export async function writeStarter(query: Query, file: ImportedFile, choose: Choose): Promise<Starter> {
  // A view, through which the model reads, cannot have a column of these two names.
  const all = await columnsIn(query, file.table);
  const columns = all.filter(({ name }) => !/^(true|false)$/i.test(name));
  const { times, amounts, textNumbers, comments } = await sortColumns(columns);
  const isWhole = columns.length === all.length;
  if (!isWhole) comments.push('A column that is named true or false is left out. Rename it to use it.');
  const firstTime = times.find(({ unit }) => unit === undefined) ?? times[0];
  const time = firstTime && (await settleTimes(firstTime, choose));
  const mark = await settleDecimalMark(textNumbers, file, choose);

  // The time is a dimension only to show the time of day among the rows behind a number.
  const others = columns.filter((column) => column !== time?.column);
  const keys = time ? await keysAmong(query, file.table, time.column, others) : [];
  const labels = others.filter((column) => !amounts.includes(column) || keys.includes(column.name));
  if (time?.column.sample.some((value) => /\d:\d\d/.test(String(value)))) labels.push(time.column);

  const free = namer([...OWN_COLUMNS, ...columns.map(({ name }) => name)]);
  const named = (name: string, sql: string) => `${identifier(name)}=${literal(sql)}`;
  const dimensions = labels.map(({ name }) =>
    OWN_COLUMNS.includes(name.toLowerCase()) ? named(free(`${name}_in_file`), identifier(name)) : identifier(name),
  );
  const measures = amounts.flatMap((column) => {
    const { name } = column;
    const own = textNumbers.find((each) => each.column === column && mark && !each.marks.includes(mark));
    const options = own && literal(numberOptions(own.marks[0], [own.unit]).join(', '));
    const cell = options === undefined ? identifier(name) : `almanac_number(${identifier(name)}, ${options})`;
    const measure = (word: string, sql: string) => ({
      name: free(word + (name.includes(' ') ? ' ' : '_') + name),
      sql,
    });
    const mean = NAMES_LEVELS.test(wordsOf(name)) ? [measure('average', `avg(${cell})`)] : [];
    return [...mean, measure('total', `sum(${cell})`)];
  });
  measures.push({ name: free('row_count'), sql: 'count(*)' });

  const units = textNumbers.map(({ unit }) => unit);
  const reading = [
    ...(time?.options ?? []),
    ...numberOptions(mark, units),
    ...(time?.isLenient ? ['checks=lenient'] : []),
  ];
  const options = [
    inputOf(file.table, time),
    ...(reading.length > 0 ? [reading.join(', ')] : []),
    ...listed('dimensions', dimensions),
    ...listed(
      'measures',
      measures.map(({ name, sql }) => named(name, sql)),
    ),
  ];
  const { model, index } = await tableNames(query, file.table);
  const indexed = isWhole ? '' : `, columns=(${columns.map(({ name }) => identifier(name)).join(', ')})`;
  const lines = [
    ...[`A first model of ${file.table}. Change it, and run it again.`, ...comments].map(
      (comment) => `-- ${comment.replace(/\s+/g, ' ')}`,
    ),
    `CREATE VIRTUAL TABLE IF NOT EXISTS ${identifier(index)} USING column_index(input=${identifier(file.table)}${indexed});`,
    `DROP TABLE IF EXISTS ${identifier(model)};`,
    `CREATE VIRTUAL TABLE ${identifier(model)} USING model(\n  ${options.join(',\n  ')});`,
  ];
  return { model, sql: lines.join('\n') };
}

// What each model of a database can be asked.
import type { Query } from '../../worker/messages';
import { identifier } from '../../worker/text';

export interface Field {
  name: string;
  sql: string;
  /** The model lists the rows of its first input only. */
  readsFirstInput: boolean;
  inputs: string;
}

export interface Measure extends Field {
  /** With `AT`, it or a measure that it names looks beyond its own group or window. */
  looksBeyond: boolean;
  /** With `AT (ALL)`, at other groups. */
  liftsGroups: boolean;
}

export interface Model {
  /** With its schema, unless that goes without saying. */
  name: string;
  /** Its name in warnings, and in SQL. */
  operator: string;
  table: string;
  firstInput: string;
  /** The units of time that some input has, from the shortest. */
  units: string[];
  dimensions: (Field & { isTree: boolean })[];
  measures: Measure[];
}

function measureOf(field: Field, earlier: Measure[]): Measure {
  const words = field.sql.toLowerCase().match(/"(?:[^"]|"")*"|\[.*?\]|`.*?`|[\p{L}\p{N}_]+/gu) ?? [];
  const names = words.map((word) => (/^["[`]/.test(word) ? word.slice(1, -1).replaceAll('""', '"') : word));
  const named = earlier.filter(({ name }) => names.includes(name.toLowerCase()));
  return {
    ...field,
    looksBeyond: /\bAT\s*\(/i.test(field.sql) || named.some(({ looksBeyond }) => looksBeyond),
    liftsGroups: /\bAT\s*\(\s*ALL\b/i.test(field.sql) || named.some(({ liftsGroups }) => liftsGroups),
  };
}

function modelOf(path: string[], entries: Record<'name' | 'kind' | 'sql' | 'inputs', string>[]): Model {
  const firstInput = entries.find(({ kind }) => kind === 'row')?.inputs ?? '';
  const fields = entries.map((entry) => ({
    ...entry,
    readsFirstInput: `, ${entry.inputs}, `.includes(`, ${firstInput}, `),
  }));
  const measures: Measure[] = [];
  for (const field of fields.filter(({ kind }) => kind === 'measure')) measures.push(measureOf(field, measures));
  return {
    name: path.join('.'),
    operator: path.at(-1) ?? '',
    table: path.map(identifier).join('.'),
    firstInput,
    units: fields.filter(({ kind, inputs }) => kind === 'time' && inputs !== '').map(({ name }) => name),
    dimensions: fields
      .filter(({ kind }) => kind === 'dimension' || kind === 'tree')
      .map((field) => ({ ...field, isTree: field.kind === 'tree' })),
    measures,
  };
}

export async function modelsIn(query: Query): Promise<Model[]> {
  const { rows } = await query(
    "SELECT model_schema, model, name, kind, coalesce(sql, ''), inputs FROM temp.almanac_fields",
  );
  const entries = rows.map((row) => {
    const [schema = '', model = '', name = '', kind = '', sql = '', inputs = ''] = row.map(String);
    return { schema, model, name, kind, sql, inputs };
  });
  const heads = entries.filter(({ kind }) => kind === 'row');
  return heads.map(({ schema, model }) => {
    const isPlain = schema === 'main' && heads.filter((head) => head.model === model).length === 1;
    const own = entries.filter((entry) => entry.schema === schema && entry.model === model);
    return modelOf(isPlain ? [model] : [schema, model], own);
  });
}

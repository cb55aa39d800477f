// A column of an imported file, which can be asked about its values.
import type { Query, Value } from '../../worker/messages';
import { quoted } from '../../worker/text';

type Ask = (sql: string) => Promise<Value[][]>;

export interface FileColumn {
  name: string;
  /** Its first values that are not blank. */
  sample: Value[];
  /** Runs SQL that names the column's values as `cell` of `cells`. */
  ask: Ask;
  /** The same, on the sample alone. */
  askSample: Ask;
}

/** Lets the user pick one of the answers, and gives its position. */
export type Choose = (question: string, answers: string[]) => Promise<number>;

const SAMPLE_SIZE = 500;

export async function fileColumn(query: Query, table: string, name: string): Promise<FileColumn> {
  const all = `SELECT ${quoted(name)} AS cell FROM main.${quoted(table)}`;
  const on = (cells: string) => async (sql: string) =>
    (await query(`WITH cells AS NOT MATERIALIZED (${cells}) ${sql}`)).rows;
  const askSample = on(`SELECT cell FROM (${all}) WHERE trim(cell) <> '' LIMIT ${String(SAMPLE_SIZE)}`);
  return { name, sample: (await askSample('SELECT cell FROM cells')).flat(), ask: on(all), askSample };
}

// What the starter model is worked out from.
import type { Query, Value } from '../../worker/messages';
import { literal, quoted } from '../../worker/text';

export interface FileColumn {
  name: string;
  /** Its first values that are not blank. */
  sample: Value[];
  /** Runs SQL that names the column's values as `cell` of `cells`. */
  ask: (sql: string, values?: Value[]) => Promise<Value[][]>;
  /** The same, on the sample alone. */
  askSample: (sql: string, values?: Value[]) => Promise<Value[][]>;
}

/** Lets the user pick one of the answers, and gives its position. */
export type Choose = (question: string, answers: string[]) => Promise<number>;

const SAMPLE_SIZE = 500;

export async function columnsIn(query: Query, table: string): Promise<FileColumn[]> {
  const columns: FileColumn[] = [];
  for (const [name] of (await query(`SELECT name FROM pragma_table_info(${literal(table)}, 'main')`)).rows) {
    const filled = `SELECT ${quoted(String(name))} AS cell FROM main.${quoted(table)} AS file`;
    const on = (cells: string) => async (sql: string, values?: Value[]) =>
      (await query(`WITH cells AS NOT MATERIALIZED (${cells}) ${sql}`, values)).rows;
    const askSample = on(`SELECT cell FROM (${filled}) WHERE trim(cell) <> '' LIMIT ${String(SAMPLE_SIZE)}`);
    const sample = (await askSample('SELECT cell FROM cells')).flat();
    columns.push({ name: String(name), sample, ask: on(filled), askSample });
  }
  return columns;
}

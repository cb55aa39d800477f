// What the modules that ask a model share.
import { STOPPED } from '../../worker/errors';
import type { Query, Rows, Value } from '../../worker/messages';
import { messageOf } from '../../worker/text';

export const MOST_ROWS = 20_000;

export interface FirstRows extends Rows {
  /** Of all the rows. */
  sql: string;
  hasMore: boolean;
}

export async function firstRows(query: Query, sql: string, most = MOST_ROWS): Promise<FirstRows> {
  const { columns, rows } = await query(`${sql} LIMIT ${String(most + 1)}`);
  return { sql, columns, rows: rows.slice(0, most), hasMore: rows.length > most };
}

export const wasStopped = (error: unknown): boolean => messageOf(error) === STOPPED;

/** Nothing if the model refuses the question. */
export async function unlessRefused<Answer>(asked: Promise<Answer>): Promise<Answer | undefined> {
  try {
    return await asked;
  } catch (error) {
    if (wasStopped(error)) throw error;
    return undefined;
  }
}

/** Equal for the values that SQL takes as equal under the binary collation. */
export const keyOf = (value: Value): string => (typeof value === 'string' ? `'${value}` : String(value));

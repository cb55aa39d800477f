import type { SqliteError } from '../library/almanac';

const INTERRUPT = 9;
export const STOPPED = 'it was interrupted';

/** Ends work that the user stopped between two statements. */
export class Stopped extends Error {
  override message = STOPPED;
}

/** By name, so that only worker.ts needs the built module. */
export function isSqliteError(error: unknown): error is SqliteError {
  return error instanceof Error && error.name === 'SqliteError';
}

export function isStop(error: unknown): boolean {
  return error instanceof Stopped || (isSqliteError(error) && error.code === INTERRUPT);
}

import type { Problem, Value } from './messages';
import { spelled } from './text';

/** The schema is named so that a table of the user's cannot stand in for almanac's. */
export const WARNINGS = `
  SELECT operator || ': ' || kind, message || iif(occurrences > 1, format(' (%,d in all)', occurrences), '')
  FROM temp.almanac_warnings WHERE kind <> 'suppressed'`;

/** Of a row of WARNINGS. */
export function warningOf([title = '', text = '']: Value[]): Problem {
  return { level: 'warning', title: spelled(title), text: spelled(text) };
}

// The values of the options that take one of a few. almanac_help gives them only in prose.
import type { HelpEntry } from '../worker/messages';

const BOOLEAN = 'true false';
const UNITS = 'day week month quarter year fiscal_week fiscal_period fiscal_quarter fiscal_year';
const PERIOD_TYPES = `PERIOD MONTH PP WTD MTD QTD YTD FQTD FYTD ITD R3 R12 R28D LY FLY PWTD PMTD PQTD PR3 PR28D
  SPLY SMLY PPLY WTDLY MTDLY QTDLY LYTD FQTDLY FLYTD ITDLY R3LY R12LY R28DLY`;

/** By an option's name without the records around it, after its operator's where they differ. */
export const OPTION_VALUES: Record<string, string> = {
  algorithm: 'xxh128 xxh64 md5 sha1 sha256',
  autosort: BOOLEAN,
  backdate_first: BOOLEAN,
  bounds: 'closed half_open',
  checks: 'normal strict lenient',
  column_names: 'spaced snake',
  data_type: 'bigint int smallint tinyint',
  date_order: 'dmy mdy',
  day: 'first last',
  decimal_mark: "'.' ','",
  deletes: 'keep close',
  direction: 'backward forward nearest',
  fill: 'null none previous linear',
  fiscal_year_name: 'end start',
  ignore_case: BOOLEAN,
  input_unit: UNITS,
  'asof_join join': 'left inner',
  'temporal_join join': 'inner left full anti',
  keep_blank_rows: 'false true selected',
  key_type: 'auto_increment database_unique guid',
  label: 'end start',
  method: 'previous linear',
  operator: 'top sum count max min avg',
  partial_rows: BOOLEAN,
  partial_windows: 'keep null',
  period_types: PERIOD_TYPES,
  require_all_fields: BOOLEAN,
  snapshots: BOOLEAN,
  subtotals: 'rollup cube',
  take: 'first_value first_non_empty',
  time_format: 'text unixepoch unixepoch_ms julianday excel number',
  'timeseries as_of': 'last today',
  'timeseries end': 'first last today',
  'timeseries start': 'first last today',
  'timeseries type': 'month_range ytd year',
  'timeseries unit': `hour ${UNITS}`,
  'temporal_split unit': `hour ${UNITS}`,
  trim: BOOLEAN,
  unit: UNITS,
  wait_for: 'hour end',
  week_start: 'monday tuesday wednesday thursday friday saturday sunday',
  weeks: "'4-4-5' '4-5-4' '5-4-4' '13x4'",
};

/** As they are written in SQL. */
export function valuesOf({ name, option, help }: HelpEntry): string[] {
  const field = option.slice(option.lastIndexOf('.') + 1);
  if (field.endsWith('time_zone')) return Intl.supportedValuesOf('timeZone').map((zone) => `'${zone}'`);
  const listed = OPTION_VALUES[`${name} ${field}`] ?? OPTION_VALUES[field];
  return (listed ?? (/^(?:Whether|true:)/.test(help) ? BOOLEAN : undefined))?.split(/\s+/) ?? [];
}

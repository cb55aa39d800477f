// The period types that the page offers by name, and where each makes sense.
import type { Question } from './question';

type Timing = Pick<Question, 'grain' | 'from' | 'to'>;

const LENGTHS = ['minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'];

const always = () => true;
const hasGrain = ({ grain }: Timing) => grain !== '';
const within = (unit: string) => (timing: Timing) =>
  LENGTHS.indexOf(timing.grain.replace('fiscal_', '').replace('period', 'month')) < LENGTHS.indexOf(unit);
const ofDaysWithin = (unit: string) => (timing: Timing) =>
  !['minute', 'hour'].includes(timing.grain) && within(unit)(timing);

export const PERIOD_TYPES: { name: string; label: string; suits: (timing: Timing) => boolean }[] = [
  { name: 'PERIOD', label: 'The period', suits: always },
  { name: 'PP', label: 'The period before', suits: (each) => hasGrain(each) || (each.from !== '' && each.to !== '') },
  { name: 'SPLY', label: 'A year earlier', suits: (each) => hasGrain(each) || each.to !== '' },
  { name: 'WTD', label: 'Week to date', suits: within('week') },
  { name: 'MTD', label: 'Month to date', suits: within('month') },
  { name: 'QTD', label: 'Quarter to date', suits: within('quarter') },
  { name: 'YTD', label: 'Year to date', suits: within('year') },
  { name: 'LYTD', label: 'Last year to date', suits: within('year') },
  { name: 'FYTD', label: 'Fiscal year to date', suits: within('year') },
  { name: 'ITD', label: 'Everything so far', suits: always },
  { name: 'R3', label: 'The last 3 periods', suits: hasGrain },
  { name: 'R12', label: 'The last 12 periods', suits: hasGrain },
  { name: 'R7D', label: 'The last 7 days', suits: ofDaysWithin('week') },
  { name: 'R28D', label: 'The last 28 days', suits: ofDaysWithin('month') },
];

export function periodTypeLabel(type: string): string {
  return PERIOD_TYPES.find(({ name }) => name === type)?.label ?? type;
}

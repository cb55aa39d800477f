// The range and the labels of an axis of numbers.
import { extent, max, nice, ticks } from 'd3-array';

export interface NumberAxis {
  domain: [number, number];
  ticks: number[];
  /** Exact, so no two are alike. */
  label: (tick: number) => string;
}

const DIGITS = 15;
const LONGEST_IN_FULL = '-900,000'.length;
const LONGEST_WITHOUT_EXPONENT = 20;

const labelIn = (notation: Intl.NumberFormatOptions['notation']) => {
  const format = new Intl.NumberFormat('en', { notation, maximumSignificantDigits: DIGITS, signDisplay: 'negative' });
  return (tick: number) => format.format(tick);
};
const [inFull, compact, scientific] = [labelIn('standard'), labelIn('compact'), labelIn('scientific')];

/** Whole values get whole ticks. */
export function numberAxisOf(values: number[], count: number): NumberAxis {
  let [least = 0, greatest = 0] = extent(values);
  if (greatest - least <= Math.abs(greatest) * 10 ** (2 - DIGITS)) {
    [least, greatest] = [Math.min(least, 0), Math.max(greatest, least === 0 ? 1 : 0)];
  }
  const wanted = values.every(Number.isInteger) ? Math.min(count, greatest - least) : count;
  const domain = nice(least, greatest, wanted);
  const all = ticks(...domain, wanted);
  const longest = (label: NumberAxis['label']) => max(all, (tick) => label(tick).length) ?? 0;
  const plain = longest(inFull) <= Math.max(LONGEST_IN_FULL, longest(compact)) ? inFull : compact;
  return { domain, ticks: all, label: longest(plain) <= LONGEST_WITHOUT_EXPONENT ? plain : scientific };
}

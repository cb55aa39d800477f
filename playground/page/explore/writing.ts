// How Explore writes labels and numbers.
import { max } from 'd3-array';

import type { Value } from '../../worker/messages';
import { spelled } from '../../worker/text';

const MOST_DECIMALS = 4;

const briefly = new Intl.NumberFormat('en', { maximumSignificantDigits: 3, notation: 'scientific' });

export function labelOf(value: Value): string {
  if (value === null) return '(none)';
  return typeof value === 'string' && value.trim() === '' ? '(blank)' : spelled(value);
}

/** One column's numbers get the same decimals: as many as they have, or if those are many, two or four. */
export function writerFor(column: Value[]): (value: Value) => string {
  const reals = column.filter((value) => typeof value === 'number');
  const isExactAt = (decimals: number) => reals.every((real) => Number(real.toFixed(decimals)) === real);
  const decimals = [0, 2, 3, MOST_DECIMALS].find(isExactAt) ?? ((max(reals, Math.abs) ?? 0) < 10 ? MOST_DECIMALS : 2);
  const format = new Intl.NumberFormat('en', {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    signDisplay: 'negative',
  });
  return (value) => {
    if (typeof value !== 'number' && typeof value !== 'bigint') return value === null ? '' : spelled(value);
    const wouldVanish = value !== 0 && typeof value === 'number' && Math.abs(value) < 10 ** -decimals;
    return (wouldVanish ? briefly : format).format(value);
  };
}

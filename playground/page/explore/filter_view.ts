// One filter: a field, and a list of its values to search and tick.
import type { Value } from '../../worker/messages';
import { messageOf } from '../../worker/text';
import { element } from '../dom';
import { type FirstRows, keyOf } from './asking';
import type { Filter } from './question';
import { labelOf } from './writing';

export interface FilterActions {
  search: (text: string) => Promise<FirstRows>;
  changed: () => void;
  remove: () => void;
}

function summaryOf({ field, values, isNegated }: Filter): string {
  if (values.length === 0) return `${field}: all`;
  const more = values.length > 3 ? ` and ${String(values.length - 3)} more` : '';
  return `${field}: ${isNegated ? 'not ' : ''}${values.slice(0, 3).map(labelOf).join(', ')}${more}`;
}

/** It changes `filter` in place. */
export function filterView(filter: Filter, actions: FilterActions): HTMLDetailsElement {
  const summary = element('summary', {}, summaryOf(filter));
  const mode = element('select', { ariaLabel: 'Keep or leave out' }, new Option('Keep'), new Option('Leave out'));
  const search = element('input', { type: 'search', placeholder: 'Search', ariaLabel: `Search ${filter.field}` });
  const list = element('div', { className: 'values', role: 'group', ariaLabel: `Values of ${filter.field}` });
  const remove = element('button', { onclick: actions.remove }, 'Remove filter');
  const view = element('details', { className: 'filter' }, summary, element('header', {}, mode, search), list, remove);
  let boxes: { value: Value; box: HTMLInputElement }[] = [];

  // As in SQL, to leave out any value is to leave out NULL too.
  const tick = () => {
    const ticked = new Set(filter.values.map(keyOf));
    for (const { value, box } of boxes) {
      box.disabled = filter.isNegated && value === null;
      box.checked = box.disabled ? ticked.size > 0 : ticked.has(keyOf(value));
    }
  };
  const change = (values: Value[]) => {
    filter.values = values;
    summary.textContent = summaryOf(filter);
    tick();
    actions.changed();
  };
  const boxOf = (value: Value) => {
    const box = element('input', { type: 'checkbox' });
    box.onchange = () => {
      const others = filter.values.filter((each) => each !== null && value !== null && keyOf(each) !== keyOf(value));
      change(box.checked ? [...others, value] : others);
    };
    return { value, box };
  };
  const fill = async (): Promise<void> => {
    if (list.ariaBusy === 'true') return;
    list.ariaBusy = 'true';
    const text = search.value;
    const note = (words: string) => element('p', { className: 'muted' }, words);
    try {
      const { rows, hasMore } = await actions.search(text);
      // What is ticked stays in reach, also if it is not among the first values.
      const values = [...(text === '' ? filter.values : []), ...rows.map(([value = null]) => value)];
      boxes = [...new Map(values.map((value) => [keyOf(value), value])).values()].map(boxOf);
      list.replaceChildren(...boxes.map(({ value, box }) => element('label', {}, box, labelOf(value))));
      if (hasMore || boxes.length === 0) list.append(note(hasMore ? 'Search for more.' : 'Nothing was found.'));
      tick();
    } catch (error) {
      list.replaceChildren(note(messageOf(error)));
    }
    list.ariaBusy = 'false';
    if (search.value !== text) await fill();
  };

  mode.selectedIndex = Number(filter.isNegated);
  mode.onchange = () => {
    filter.isNegated = mode.selectedIndex === 1;
    change(filter.values.filter((value) => value !== null));
  };
  search.oninput = fill;
  view.ontoggle = () => (view.open ? fill() : undefined);
  return view;
}

// The controls that make a question. They change it in place.
import type { Query } from '../../worker/messages';
import { element } from '../dom';
import { valuesOf } from './field_values';
import { filterView } from './filter_view';
import type { Field, Model } from './model';
import { PERIOD_TYPES } from './period_types';
import type { Filter, Question } from './question';

const OTHER = 'Another…';

function section(title: string, className: string, ...children: Node[]): HTMLElement {
  return element('fieldset', {}, element('legend', {}, title), element('div', { className }, ...children));
}

const labelled = (text: string, control: HTMLElement) =>
  element('label', {}, element('span', { className: 'muted' }, text), Object.assign(control, { ariaLabel: text }));

/** `picked` keeps the order in which they were ticked. */
function chips(title: string, fields: Field[], picked: string[], changed: () => void): HTMLElement[] {
  const all = fields.map(({ name, sql }) => {
    const box = element('input', { type: 'checkbox', checked: picked.includes(name) });
    box.onchange = () => {
      if (box.checked) picked.push(name);
      else picked.splice(picked.indexOf(name), 1);
      changed();
    };
    return element('label', { title: sql }, box, name);
  });
  return all.length > 0 ? [section(title, 'chips', ...all)] : [];
}

function timeControls(model: Model, question: Question, changed: () => void): HTMLElement {
  const units = model.units.map(
    (unit) => new Option(unit.charAt(0).toUpperCase() + unit.slice(1).replace('_', ' '), unit),
  );
  const grain = element('select', {}, new Option('All time', ''), ...units);
  const types = PERIOD_TYPES.map(({ name, label, suits }) => ({ option: new Option(label, name), suits }));
  const type = element('select', {}, ...types.map(({ option }) => option), new Option(OTHER));
  const typed = element('input', { placeholder: 'R6, PQTD or your own', spellcheck: false });
  const other = labelled('Its name', typed);
  const from = element('input', { type: 'date', value: question.from, max: '9999-12-31' });
  const to = element('input', { type: 'date', value: question.to, max: '9999-12-31' });
  const isNamed = PERIOD_TYPES.some(({ name }) => name === question.periodType);
  grain.value = question.grain;
  type.value = isNamed ? question.periodType : OTHER;
  typed.value = isNamed ? '' : question.periodType;

  const read = () => {
    Object.assign(question, { grain: grain.value, from: from.value, to: to.value });
    for (const { option, suits } of types) option.disabled = !suits(question);
    if (type.selectedOptions[0]?.disabled) type.value = 'PERIOD';
    other.hidden = type.value !== OTHER;
    question.periodType = other.hidden ? type.value : typed.value.trim() || 'PERIOD';
  };
  read();
  const controls = [labelled('Grain', grain), labelled('Period type', type), other];
  const all = section('Time', 'pairs', ...controls, labelled('From', from), labelled('To', to));
  all.onchange = () => {
    read();
    changed();
  };
  return all;
}

function filterControls(query: Query, model: Model, { filters }: Question, changed: () => void): HTMLElement {
  const field = element(
    'select',
    { ariaLabel: 'Field to filter' },
    ...model.dimensions.map(({ name }) => new Option(name)),
  );
  const add = element('button', {}, 'Add filter');
  const adder = element('div', { className: 'adder' }, field, add);
  const viewOf = (filter: Filter) => {
    const remove = () => {
      filters.splice(filters.indexOf(filter), 1);
      view.remove();
      add.focus();
      changed();
    };
    const view = filterView(filter, { search: (text) => valuesOf(query, model, filter.field, text), changed, remove });
    return view;
  };
  add.onclick = () => {
    const filter = { field: model.dimensions[field.selectedIndex]?.name ?? '', values: [], isNegated: false };
    const view = Object.assign(viewOf(filter), { open: true });
    filters.push(filter);
    adder.before(view);
    view.querySelector('summary')?.focus();
  };
  return section('Filters', 'filters', ...filters.map(viewOf), adder);
}

export function controlsFor(query: Query, model: Model, question: Question, changed: () => void): HTMLElement[] {
  return [
    ...chips('Measures', model.measures, question.measures, changed),
    ...chips('Group by', model.dimensions, question.groups, changed),
    ...(model.units.length > 0 ? [timeControls(model, question, changed)] : []),
    ...(model.dimensions.length > 0 ? [filterControls(query, model, question, changed)] : []),
  ];
}

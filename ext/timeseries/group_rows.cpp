#include "timeseries/group_rows.h"

#include <algorithm>

#include "timeseries/comparison.h"

namespace almanac::timeseries {
namespace {

// Bounds a block's memory to about 100 MB. A group with more starts its windows afresh in each block.
constexpr std::size_t kMostValuesInBlock = std::size_t{1} << 22;

}  // namespace

GroupRows::GroupRows(const ReportDefinition& definition, ReportLayout& layout, const ReportGroups& groups,
                     ExecutionContext& context)
    : definition_(definition),
      layout_(layout),
      groups_(groups),
      interrupts_(context.interrupts()),
      inputs_(definition.inputs.size()),
      next_period_(layout.periods.size()),
      calls_(definition.measures.calls().size() * definition.types.size()),
      formulas_(definition.measures.measures().size() * definition.types.size()),
      changes_(definition.columns.size()),
      columns_(definition.columns.size()),
      evaluator_(definition.measures, context,
                 [this](std::size_t call) { return call_values(call, evaluated_type_)[evaluated_row_]; }) {
  most_rows_ = kMostValuesInBlock / (std::max(columns_.size(), calls_.size()) + 1) + 1;
  for (std::size_t type = 0; type < definition.types.size(); ++type) {
    for (std::size_t input = 0; input < inputs_.size(); ++input) cursors_.push_back({type, input});
  }
  std::vector<bool> is_wanted(definition.types.size());
  const auto is_shown = [&](std::size_t column) { return context.uses(definition.values_position() + column); };
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const bool keeps_row =
        definition.blank_rows == BlankRows::kDrop ||
        (definition.blank_rows == BlankRows::kSelected && context.named(definition.values_position() + i));
    if (is_shown(i)) shown_.push_back(i);
    if (keeps_row) keepers_.push_back(i);
    for (const std::size_t type : {definition.columns[i].type, definition.columns[i].base_type}) {
      if (is_shown(i) || keeps_row) is_wanted[type] = true;
      for (std::size_t input = 0; input < inputs_.size(); ++input) cursor_of(type, input).keeps_row |= keeps_row;
    }
  }
  std::stable_partition(keepers_.begin(), keepers_.end(), is_shown);
  for (TypeCursor& cursor : cursors_) {
    if (is_wanted[cursor.type]) moving_.push_back(&cursor);
  }
}

void GroupRows::open(std::uint32_t group, Row dimensions) {
  dimensions_ = dimensions;
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    inputs_[input].cells = groups_.cells(group, input);
    if (definition_.inputs[input].is_plan) days_reached(inputs_[input].cells, inputs_[input].reached);
  }
  for (TypeCursor* cursor : moving_) {
    const std::optional<std::size_t> column = definition_.types[cursor->type].fiscal.column;
    if (column || cursor->windows.empty()) {
      const int fiscal_end = column ? groups_.fiscal_end(group, *column) : 0;
      cursor->windows = layout_.windows[cursor->input].of(cursor->type, fiscal_end, interrupts_);
    }
    cursor->run = {};
  }
  next_period_ = 0;
  periods_.clear();
}

bool GroupRows::next() {
  do {
    if (++row_ >= periods_.size() && !fill()) return false;
  } while (kept_[row_] == 0);
  return true;
}

bool GroupRows::fill() {
  choose_rows();
  if (periods_.empty()) return false;
  row_ = 0;
  for (std::vector<std::vector<Value>>* lists : {&calls_, &formulas_, &changes_}) {
    for (std::vector<Value>& values : *lists) values.clear();
  }
  bytes_.clear();
  for (const std::size_t column : shown_) columns_[column] = column_values(column);
  mark_rows_to_keep();
  return true;
}

// Those in which some window that could keep the row holds a cell.
void GroupRows::choose_rows() {
  periods_.clear();
  const std::size_t end = layout_.periods.size();
  if (next_period_ >= end) return;
  for (TypeCursor* cursor : moving_) {
    cursor->runs.clear();
    cursor->plan.reset();
  }
  while (next_period_ < end && periods_.size() < most_rows_) {
    interrupts_.poll();
    bool may_stay = keepers_.empty();
    for (TypeCursor* cursor : moving_) {
      const StateRun run = cursor->runs.emplace_back(advance(*cursor, next_period_));
      may_stay |= cursor->keeps_row && !run.empty();
    }
    if (may_stay) {
      periods_.push_back(next_period_++);
    } else {
      for (TypeCursor* cursor : moving_) cursor->runs.pop_back();
      next_period_ = next_period_with_cells(next_period_);
    }
  }
}

StateRun GroupRows::advance(TypeCursor& cursor, std::size_t period) const {
  const DayWindow window = cursor.windows[period];
  if (window.empty()) return {};
  const std::span<const Bucket> buckets = inputs_[cursor.input].cells.buckets;
  const std::span<const Day> reached = inputs_[cursor.input].reached;
  const auto seek = [&](std::uint32_t& position, Day day, const auto& day_at) {
    while (position > 0 && day_at(position - 1) >= day) --position;
    while (position < buckets.size() && day_at(position) < day) ++position;
  };
  const auto first_day = [&](std::uint32_t position) { return buckets[position].first_day(); };
  if (reached.empty()) {
    seek(cursor.run.from, window.from, first_day);
  } else {
    seek(cursor.run.from, window.from, [&](std::uint32_t position) { return reached[position]; });
  }
  seek(cursor.run.to, window.to, first_day);
  return cursor.run.empty() ? StateRun{} : cursor.run;
}

// No window can hold a cell before its end has passed the first cell that no window has left behind.
std::size_t GroupRows::next_period_with_cells(std::size_t after) const {
  std::size_t earliest = layout_.periods.size();
  for (const TypeCursor* cursor : moving_) {
    const std::span<const Bucket> buckets = inputs_[cursor->input].cells.buckets;
    if (!cursor->keeps_row || cursor->run.from == buckets.size()) continue;
    const auto later = cursor->windows.subspan(after + 1, earliest - after - 1);
    const auto first = std::ranges::upper_bound(later, buckets[cursor->run.from].first_day(), {}, &DayWindow::to);
    earliest = after + 1 + static_cast<std::size_t>(first - later.begin());
  }
  return earliest;
}

Row GroupRows::call_values(std::size_t call, std::size_t type) {
  std::vector<Value>& values = calls_[call * definition_.types.size() + type];
  if (!values.empty()) return values;
  values.resize(periods_.size());
  const AggregateCall& aggregate = definition_.measures.calls()[call];
  TypeCursor& cursor = cursor_of(type, aggregate.input);
  const GroupCells cells = inputs_[aggregate.input].cells;
  if (const std::optional<BalanceEdge> edge = definition_.snapshot_edges[call]) {
    for (std::size_t row = 0; row < values.size(); ++row)
      values[row] = balance_in_snapshot(call, *edge, cursor.windows[periods_[row]]);
    return values;
  }
  if (!definition_.inputs[aggregate.input].is_plan) {
    groups_.states(call).evaluate(cells.numbers, cursor.runs, values, bytes_, interrupts_);
    return values;
  }
  if (!cursor.plan) {
    std::vector<DayWindow> windows;
    windows.reserve(periods_.size());
    for (const std::size_t period : periods_) windows.push_back(cursor.windows[period]);
    cursor.plan.emplace(cells, cursor.runs, windows, interrupts_);
  }
  cursor.plan->evaluate(*aggregate.function, groups_.states(call), values, bytes_, interrupts_);
  return values;
}

// A cell holds the balance of its own first or last time, which counts only if that is the whole input's.
Value GroupRows::balance_in_snapshot(std::size_t call, BalanceEdge edge, DayWindow window) const {
  const std::size_t input = definition_.measures.calls()[call].input;
  const std::optional<Snapshot> snapshot =
      layout_.times[input].snapshots.at(edge, window, definition_.inputs[input].is_plan);
  if (!snapshot) return {};
  const GroupCells cells = inputs_[input].cells;
  const auto found = std::ranges::lower_bound(cells.buckets, snapshot->bucket.code, {}, &Bucket::code);
  if (found == cells.buckets.end()) return {};
  const StateId cell = cells.numbers[static_cast<std::size_t>(found - cells.buckets.begin())];
  return groups_.states(call).time_of(cell) == snapshot->time ? groups_.states(call).finalize(cell) : Value{};
}

Row GroupRows::measure_values(std::size_t measure, std::size_t type) {
  if (const std::optional<std::size_t> call = definition_.measures.measures()[measure].call)
    return call_values(*call, type);
  std::vector<Value>& values = formulas_[measure * definition_.types.size() + type];
  evaluated_type_ = type;
  for (evaluated_row_ = values.size(); evaluated_row_ < periods_.size(); ++evaluated_row_) {
    interrupts_.poll();
    evaluator_.start(dimensions_);
    values.push_back(bytes_.keep(evaluator_.measure(measure)));
  }
  return values;
}

Row GroupRows::column_values(std::size_t column) {
  const ReportColumn& definition = definition_.columns[column];
  const Row now = measure_values(definition.measure, definition.type);
  if (definition.kind == ReportColumn::Kind::kValue) return now;
  const Row base = measure_values(definition.measure, definition.base_type);
  std::vector<Value>& values = changes_[column];
  for (std::size_t row = values.size(); row < now.size(); ++row)
    values.push_back(compared(definition, now[row], base[row]));
  return values;
}

// A first or last value may be text, which counts if it reads as a number.
Value GroupRows::compared(const ReportColumn& column, Value value, Value base) const {
  if (value.is_null() && base.is_null()) return {};
  const Measure& measure = definition_.measures.measures()[column.measure];
  for (Value* side : {&value, &base}) {
    if (side->is_null() && definition_.blank_as_zero) *side = Value::of_integer(0);
    if (side->has_bytes()) {
      const std::size_t input = measure.call ? definition_.measures.calls()[*measure.call].input : 0;
      *side = parse_number(*side, definition_.inputs[input].numbers).number;
    }
    if (side->is_null()) return {};
  }
  if (column.kind == ReportColumn::Kind::kPercent) return percent_change(value, base);
  return difference(value, base, measure.column.name);
}

bool GroupRows::has_cells(std::size_t type, std::size_t row) {
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    if (!cursor_of(type, input).runs[row].empty()) return true;
  }
  return false;
}

// A column that the query does not show is worked out only while some row is still in doubt. What a formula makes of an
// empty window keeps no row.
void GroupRows::mark_rows_to_keep() {
  kept_.assign(periods_.size(), keepers_.empty() ? 1 : 0);
  for (const std::size_t position : keepers_) {
    const ReportColumn& column = definition_.columns[position];
    const Row values = column_values(position);
    bool all_kept = true;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (kept_[row] != 0) continue;
      if (!values[row].is_null() && (has_cells(column.type, row) || has_cells(column.base_type, row))) kept_[row] = 1;
      all_kept &= kept_[row] != 0;
    }
    if (all_kept) return;
  }
}

}  // namespace almanac::timeseries

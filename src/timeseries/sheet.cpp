#include "timeseries/sheet.h"

#include <algorithm>
#include <cmath>

#include "values/error.h"

namespace almanac::timeseries {
namespace {

// Bounds a block's memory to about 100 MB. A group with more starts its windows afresh in each block.
constexpr std::size_t kMostValuesInBlock = std::size_t{1} << 22;

long double exactly(Value number) {
  return number.is_integer() ? static_cast<long double>(number.integer()) : number.real();
}

Value real_unless_nan(long double x) { return std::isnan(x) ? Value{} : Value::of_real(static_cast<double>(x)); }

Value difference(Value value, Value base) {
  if (!value.is_integer() || !base.is_integer()) return real_unless_nan(value.number() - base.number());
  std::int64_t result = 0;
  if (__builtin_sub_overflow(value.integer(), base.integer(), &result)) {
    throw Error("integer overflow: a difference needs more than 64 bits; cast the column to REAL for a rounded one");
  }
  return Value::of_integer(result);
}

Value compared(Series::Kind kind, Value value, Value base) {
  if (value.is_null() || base.is_null()) return {};
  if (kind == Series::Kind::kDifference) return difference(value, base);
  if (base.number() == 0) return {};
  return real_unless_nan(100 * (exactly(value) - exactly(base)) / std::abs(exactly(base)));
}

}  // namespace

Sheet::Sheet(Windows& windows, Cells& cells, std::span<const Series> series, std::span<const Demand> demands,
             InterruptCheck& interrupts)
    : windows_(windows),
      cells_(cells),
      series_(series),
      interrupts_(interrupts),
      most_rows_(kMostValuesInBlock / (series.size() + 1)),
      next_period_(windows.frame().size()),
      runs_(windows.types().size()),
      columns_(series.size()) {
  std::vector<Demand> by_type(runs_.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (demands[i].shown) shown_.push_back(i);
    if (demands[i].keeps_row) keepers_.push_back(i);
    by_type[series[i].type].shown |= demands[i].shown;
    by_type[series[i].type].keeps_row |= demands[i].keeps_row;
    if (series[i].kind != Series::Kind::kValue)
      by_type[series[i].base_type].shown |= demands[i].shown || demands[i].keeps_row;
  }
  std::stable_partition(keepers_.begin(), keepers_.end(), [&](std::size_t i) { return demands[i].shown; });
  for (std::size_t type = 0; type < by_type.size(); ++type) {
    if (by_type[type].shown || by_type[type].keeps_row) cursors_.push_back({type, by_type[type].keeps_row});
  }
}

void Sheet::open(std::uint32_t group, std::span<const std::uint8_t> fiscal_ends) {
  buckets_ = cells_.buckets(group);
  numbers_ = cells_.numbers(group);
  for (Cursor& cursor : cursors_) {
    const std::optional<std::size_t> column = windows_.types()[cursor.type].fiscal.column;
    if (column || cursor.windows.empty())
      cursor.windows = windows_.of(cursor.type, column ? fiscal_ends[*column] : 0, interrupts_);
    cursor.run = {};
  }
  next_period_ = 0;
  periods_.clear();
}

bool Sheet::next() {
  do {
    if (++row_ >= periods_.size() && !fill()) return false;
  } while (kept_[row_] == 0);
  return true;
}

bool Sheet::fill() {
  choose_rows();
  if (periods_.empty()) return false;
  row_ = 0;
  for (std::vector<Value>& values : columns_) values.clear();
  for (const std::size_t series : shown_) column(series);
  mark_rows_to_keep();
  return true;
}

// Those in which some window that could keep the row holds a cell.
void Sheet::choose_rows() {
  periods_.clear();
  if (next_period_ >= windows_.frame().size()) return;
  for (const Cursor& cursor : cursors_) runs_[cursor.type].clear();
  while (next_period_ < windows_.frame().size() && periods_.size() < most_rows_) {
    interrupts_.poll();
    bool may_stay = keepers_.empty();
    for (Cursor& cursor : cursors_) {
      const Run run = runs_[cursor.type].emplace_back(advance(cursor, next_period_));
      may_stay |= cursor.keeps_row && !run.empty();
    }
    if (may_stay) {
      periods_.push_back(next_period_++);
    } else {
      for (const Cursor& cursor : cursors_) runs_[cursor.type].pop_back();
      next_period_ = next_period_with_cells(next_period_);
    }
  }
}

Run Sheet::advance(Cursor& cursor, std::size_t period) const {
  const Window window = cursor.windows[period];
  if (window.empty()) return {};
  const auto seek = [&](std::uint32_t& position, Period bucket) {
    while (position > 0 && buckets_[position - 1] >= bucket) --position;
    while (position < buckets_.size() && buckets_[position] < bucket) ++position;
  };
  seek(cursor.run.from, window.from);
  seek(cursor.run.to, window.to);
  return cursor.run;
}

// No window can hold a cell before its end has passed the first cell that no window has left behind.
std::size_t Sheet::next_period_with_cells(std::size_t after) const {
  std::size_t earliest = windows_.frame().size();
  for (const Cursor& cursor : cursors_) {
    if (!cursor.keeps_row || cursor.run.from == buckets_.size()) continue;
    const auto later = cursor.windows.subspan(after + 1, earliest - after - 1);
    earliest =
        after + 1 + (std::ranges::upper_bound(later, buckets_[cursor.run.from], {}, &Window::to) - later.begin());
  }
  return earliest;
}

std::span<const Value> Sheet::column(std::size_t series) {
  std::vector<Value>& values = columns_[series];
  if (!values.empty()) return values;
  values.resize(periods_.size());
  const auto& [kind, measure, type, base_type] = series_[series];
  if (kind == Series::Kind::kValue) {
    cells_.track(measure).evaluate(numbers_, runs_[type], values, interrupts_);
    return values;
  }
  const std::span<const Value> now = column(measure * runs_.size() + type);
  const std::span<const Value> base = column(measure * runs_.size() + base_type);
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = compared(kind, now[row], base[row]);
  return values;
}

// A series that the query does not show is worked out only while some row is still in doubt.
void Sheet::mark_rows_to_keep() {
  kept_.assign(periods_.size(), keepers_.empty() ? 1 : 0);
  for (const std::size_t series : keepers_) {
    const std::span<const Value> values = column(series);
    bool all_kept = true;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (!values[row].is_null()) kept_[row] = 1;
      all_kept &= kept_[row] != 0;
    }
    if (all_kept) return;
  }
}

}  // namespace almanac::timeseries

#include "engine/filter/result_index.h"

#include <algorithm>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

bool is_looked_up(const Filter& filter) {
  return filter.comparison == Comparison::kEqual || filter.comparison == Comparison::kIs;
}

}  // namespace

void ResultIndex::columns_of(std::span<const Filter> filters, std::vector<std::size_t>& columns) {
  columns.clear();
  for (const Filter& filter : filters) {
    if (is_looked_up(filter)) columns.push_back(filter.column);
  }
}

bool ResultIndex::add_to_key(std::size_t position, Value value) {
  if (!value.is_text()) {
    key_.add(value);
    return false;
  }
  if (is_label_[position]) value = Value::of_text(labels_.fold(value.bytes()));
  const Value number = with_numeric_affinity(value);
  key_.add(number.is_integer() ? number : Value::of_text(rtrim(value.bytes())), Collation::kNoCase);
  return number.is_real();
}

ResultIndex::ResultIndex(const Schema& schema, const RowStore& rows, RowRange range, std::vector<std::size_t> columns,
                         InterruptCheck& interrupts)
    : columns_(std::move(columns)), has_odd_numerals_(columns_.size()) {
  for (const std::size_t column : columns_) {
    is_text_.push_back(schema.columns[column].affinity() == Affinity::kText);
    is_label_.push_back(schema.columns[column].collation == Collation::kLabel);
  }
  std::vector<IntervalEntry> entries;
  entries.reserve(range.last - range.first);
  std::vector<Value> row(schema.row_width());
  for (std::uint32_t number = range.first; number < range.last; ++number) {
    interrupts.poll();
    rows.get(number, row);
    key_.clear();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (add_to_key(i, row[columns_[i]])) has_odd_numerals_[i] = true;
    }
    entries.push_back({schema.validity ? schema.validity_of(row) : Interval{}, keys_.insert(key_.bytes()).id, number});
  }
  index_ = IntervalIndex(std::move(entries), interrupts);
}

bool ResultIndex::find(std::span<const Filter> filters, const TimeSet& times, std::vector<std::uint32_t>& rows) {
  key_.clear();
  rows.clear();
  std::size_t i = 0;
  for (const Filter& filter : filters) {
    if (!is_looked_up(filter)) continue;
    const Value value = filter.values[0].get();
    if (value.is_null() && filter.comparison == Comparison::kEqual) return true;
    if ((has_odd_numerals_[i] && value.is_number()) || (is_text_[i] && value.is_real())) return false;
    add_to_key(i++, value);
  }
  const std::optional<std::uint32_t> key = keys_.find(key_.bytes());
  if (!key) return true;
  const auto collect = [&](const IntervalEntry& entry) { rows.push_back(entry.row); };
  if (times.pieces().size() == 1 && times.pieces()[0] == Interval{}) {
    std::ranges::for_each(index_.of_key(*key), collect);
  } else {
    for (const Interval piece : times.pieces()) index_.overlapping(*key, piece, collect);
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return true;
}

}  // namespace almanac

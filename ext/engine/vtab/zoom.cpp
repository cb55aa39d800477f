#include "engine/vtab/zoom.h"

#include <algorithm>
#include <string>

#include "engine/catalog/input.h"
#include "values/number.h"

namespace almanac {
namespace {

bool meets(const Filter& range, Value cell, Value limit) {
  const int order = compare(cell, limit, range.collation);
  if (order == 0)
    return range.comparison == Comparison::kLessOrEqual || range.comparison == Comparison::kGreaterOrEqual;
  return (order < 0) == (range.comparison == Comparison::kLess || range.comparison == Comparison::kLessOrEqual);
}

// The order of other text depends on the database's encoding, and SQLite has its own way to write a real as text.
bool is_predictable(Value limit, Affinity affinity) {
  if (limit.is_real()) return affinity != Affinity::kText;
  return !limit.is_text() ||
         std::ranges::all_of(limit.bytes(), [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

}  // namespace

bool zooms(const Filter& filter) {
  if (!is_equality(filter.comparison)) return filter.comparison != Comparison::kNotEqual;
  return filter.constant || filter.bound || filter.comparison == Comparison::kIn;
}

Zoom::Zoom(std::span<const Filter> filters, const Schema& schema, const Input& input, std::vector<std::size_t> columns,
           std::size_t position)
    : equalities_(filters, schema, input, columns),
      position_(position),
      affinity_(input[columns[position]].affinity()) {
  for (const Filter& filter : filters) {
    if (!is_equality(filter.comparison) && is_predictable(filter.values[0].get(), affinity_)) ranges_.push_back(filter);
  }
}

bool Zoom::admits(Row row) const {
  return equalities_.admits(row) &&
         std::ranges::all_of(ranges_, [&](const Filter& range) { return is_within(range, row[position_]); });
}

bool Zoom::is_within(const Filter& range, Value cell) const {
  const Value limit = range.values[0].get();
  if (cell.is_null() || limit.is_null()) return false;
  const bool becomes_text = affinity_ == Affinity::kText && limit.is_number();
  if (becomes_text ? meets(range, cell, Value::of_text(literal(limit))) : meets(range, cell, limit)) return true;
  // The other side may have numeric affinity, which SQLite does not tell.
  const bool is_plain_text = limit.is_text() && (range.constant || range.bound);
  return !is_plain_text && meets(range, with_numeric_affinity(cell), with_numeric_affinity(limit));
}

}  // namespace almanac

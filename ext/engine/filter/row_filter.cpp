#include "engine/filter/row_filter.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "values/number.h"

namespace almanac {
namespace {

bool is_inexact(const OwnedValue& owned) {
  constexpr double kExactInText = 1e15;
  const Value value = owned.get();
  return value.is_real() && (std::abs(value.real()) >= kExactInText || value.real() != std::trunc(value.real()));
}

bool can_test(const Filter& filter, const Column& column) {
  return is_equality(filter.comparison) &&
         (filter.collation == column.collation || filter.collation == Collation::kBinary ||
          filter.collation == Collation::kLabel || column.collation == Collation::kBinary);
}

}  // namespace

RowFilter::RowFilter(std::span<const Filter> filters, const Schema& schema) {
  for (const Filter& filter : filters) {
    if (can_test(filter, schema.columns[filter.column])) add(filter, schema.columns[filter.column]);
  }
}

RowFilter::RowFilter(std::span<const Filter> filters, const Schema& schema, const Input& input,
                     std::vector<std::size_t>& columns) {
  for (const Filter& filter : filters) {
    const Column& column = schema.columns[filter.column];
    if (!can_test(filter, column)) continue;
    // An input that lacks a dimension counts only in the totals over it.
    admits_none_ |= column.null_in_totals && std::ranges::count(column.filters, &input, &InputColumn::input) == 0;
    for (const InputColumn source : column.filters) {
      if (source.input != &input) continue;
      Filter term = filter;
      term.column = static_cast<std::size_t>(std::ranges::find(columns, source.column) - columns.begin());
      if (term.column == columns.size()) columns.push_back(source.column);
      add(std::move(term), column);
    }
  }
}

void RowFilter::add(Filter term, const Column& column) {
  if (term.collation == Collation::kBinary) term.collation = column.collation;
  std::ranges::sort(term.values, [&](const OwnedValue& a, const OwnedValue& b) {
    return compare(a.get(), b.get(), term.collation) < 0;
  });
  text_affinity_.push_back(column.affinity() == Affinity::kText);
  inexact_.push_back(std::ranges::any_of(term.values, is_inexact));
  terms_.push_back(std::move(term));
}

// SQLite does not tell the affinity of the other side, under which a numeral may equal a number.
bool RowFilter::meets(std::size_t term, Value cell) const {
  const Filter& filter = terms_[term];
  if (cell.is_null() && filter.comparison != Comparison::kIs) return false;
  const auto is_listed = [&](Value wanted) {
    const auto before = [&](Value a, Value b) { return compare(a, b, filter.collation) < 0; };
    return std::ranges::binary_search(filter.values, wanted, before, &OwnedValue::get);
  };
  if (is_listed(cell)) return true;
  if (!cell.is_text()) return cell.is_number() && text_affinity_[term];
  const Value number = with_numeric_affinity(cell);
  return inexact_[term] || (number.is_number() && is_listed(number));
}

bool RowFilter::admits(Row row) const {
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    if (!meets(term, row[terms_[term].column])) return false;
  }
  return !admits_none_;
}

// SQL has mostly left one value by now, so a row is tested only if it differs from the one before.
void RowFilter::select(const Batch& batch, std::vector<std::uint32_t>& rows) const {
  if (admits_none_) rows.clear();
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    const Vector& cells = batch.vector(terms_[term].column);
    const bool is_coded = cells.kind() == Vector::Kind::kCodes;
    const bool can_repeat = is_coded || (cells.has_numbers() && cells.types() == nullptr);
    std::optional<std::int64_t> last;
    bool is_met = false;
    keep_rows_if(rows, [&](std::uint32_t row) {
      if (!can_repeat) return meets(term, cells.value(row));
      const std::int64_t number = is_coded ? cells.codes()[row] : cells.numbers()[row];
      if (std::exchange(last, number) != number) is_met = meets(term, cells.value(row));
      return is_met;
    });
  }
}

bool RowFilter::admits(const Batch& batch, std::size_t row) const {
  for (std::size_t term = 0; term < terms_.size(); ++term) {
    if (!meets(term, batch.column(terms_[term].column)[row])) return false;
  }
  return !admits_none_;
}

}  // namespace almanac

// SQLite does not tell the affinity of a comparison's other side, under which a numeral may count as a number.
#include "engine/stored/cell_filter.h"

#include <algorithm>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

bool may_hold_numerals(const ZoneMap& zone) { return zone.may_hold_between(Value::of_text(""), Value::of_text(":")); }

// Could RowFilter find a value in the zone equal to `wanted`?
bool may_equal(const ZoneMap& zone, Value wanted, bool has_text_affinity) {
  if (wanted.is_null() || zone.may_hold(wanted) || (has_text_affinity && zone.least.is_number())) return true;
  return wanted.is_real() ? zone.may_hold_at_least(Value::of_text("")) : wanted.is_integer() && may_hold_numerals(zone);
}

// For a bound that no affinity can change.
bool may_meet_range(const ZoneMap& zone, const Filter& range) {
  const Value bound = range.values[0].get();
  // A number may be compared as text, if neither side has an affinity of its own.
  if (bound.is_text() && zone.least.is_number()) return true;
  if (range.comparison == Comparison::kGreater || range.comparison == Comparison::kGreaterOrEqual)
    return zone.may_hold_at_least(bound);
  if (zone.may_hold_at_most(bound)) return true;
  if (zone.least.is_text() && compare(zone.least, zone.greatest) == 0)
    return bound.is_number() || with_numeric_affinity(zone.least).is_number();
  return bound.is_number() ? zone.may_hold_at_least(Value::of_text("")) : !range.constant && may_hold_numerals(zone);
}

}  // namespace

Value fold_for_zone(Value value, Collation collation, std::string& buffer) {
  if (!value.is_text()) return value;
  if (collation == Collation::kNoCase) return Value::of_text(buffer = to_lower(value.bytes()));
  return collation == Collation::kRTrim ? Value::of_text(rtrim(value.bytes())) : value;
}

CellFilter::CellFilter(RowFilter equalities, std::vector<Filter> ranges)
    : equalities_(std::move(equalities)), ranges_(std::move(ranges)) {
  std::erase_if(ranges_, [](const Filter& range) {
    const Value bound = range.values[0].get();
    return bound.is_text() ? range.collation != Collation::kBinary || with_numeric_affinity(bound).is_number()
                           : !bound.is_number();
  });
}

bool CellFilter::admits(Row key) const {
  return equalities_.admits(key) && std::ranges::all_of(ranges_, [&](const Filter& range) {
           return may_meet_range({key[range.column], key[range.column]}, range);
         });
}

bool CellFilter::may_admit(std::span<const ChunkEntry> key, const ZoneMap& folded, Collation leading) const {
  std::string buffer;
  for (std::size_t i = 0; i < equalities_.terms().size(); ++i) {
    const Filter& term = equalities_.terms()[i];
    const bool is_binary = term.collation == Collation::kBinary;
    if (!is_binary && (term.column > 0 || term.collation != leading || leading == Collation::kLabel)) continue;
    const auto may_be_there = [&](const OwnedValue& value) {
      return may_equal(is_binary ? key[term.column].zone : folded, fold_for_zone(value.get(), term.collation, buffer),
                       equalities_.has_text_affinity(i));
    };
    if (std::ranges::none_of(term.values, may_be_there)) return false;
  }
  return std::ranges::all_of(ranges_,
                             [&](const Filter& range) { return may_meet_range(key[range.column].zone, range); });
}

}  // namespace almanac

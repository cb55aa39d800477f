#include "model/field_test.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/columns/key_matcher.h"
#include "values/number.h"

namespace almanac::model {
namespace {

void sort_values(FieldCondition& condition) {
  std::ranges::sort(condition.values, [&](const OwnedValue& a, const OwnedValue& b) {
    return compare(a.get(), b.get(), condition.collation) < 0;
  });
}

bool compares_true(const FieldCondition& condition, Value cell, Collation collation) {
  using enum FieldCondition::Kind;
  if (condition.kind == kIn) {
    const auto is_before = [&](Value a, Value b) { return compare(a, b, collation) < 0; };
    return !cell.is_null() && std::ranges::binary_search(condition.values, cell, is_before, &OwnedValue::get);
  }
  const Value value = condition.values[0].get();
  const int order = compare(cell, value, collation);
  if (condition.kind == kIs || condition.kind == kIsNot) return (order == 0) == (condition.kind == kIs);
  if (cell.is_null() || value.is_null()) return false;
  if (order < 0) return condition.kind == kLess || condition.kind == kLessOrEqual || condition.kind == kNotEqual;
  if (order > 0) return condition.kind == kGreater || condition.kind == kGreaterOrEqual || condition.kind == kNotEqual;
  return condition.kind == kEqual || condition.kind == kLessOrEqual || condition.kind == kGreaterOrEqual;
}

std::optional<Comparison> filter_comparison(FieldCondition::Kind kind) {
  switch (kind) {
    using enum FieldCondition::Kind;
    case kEqual:
      return Comparison::kEqual;
    case kIs:
      return Comparison::kIs;
    case kIn:
      return Comparison::kIn;
    case kLess:
      return Comparison::kLess;
    case kLessOrEqual:
      return Comparison::kLessOrEqual;
    case kGreater:
      return Comparison::kGreater;
    case kGreaterOrEqual:
      return Comparison::kGreaterOrEqual;
    default:
      return std::nullopt;
  }
}

}  // namespace

FieldTest::FieldTest(sqlite::Database db, Column field, std::span<const FieldCondition> conditions)
    : db_(db), field_(std::move(field)), given_(conditions.begin(), conditions.end()), converted_(given_) {
  SqlCast as_text(db, "TEXT");
  for (FieldCondition& condition : converted_) {
    for (OwnedValue& value : condition.values) {
      if (condition.is_pattern()) continue;
      if (field_.affinity() == Affinity::kNumeric) value = OwnedValue(with_numeric_affinity(value.get()));
      if (field_.affinity() == Affinity::kText && value.get().is_number()) value.assign(as_text(value.get()));
    }
    sort_values(condition);
  }
  std::ranges::for_each(given_, sort_values);
}

bool FieldTest::matches(const FieldCondition& pattern, Value cell) {
  const bool is_like = pattern.kind == FieldCondition::Kind::kLike;
  sqlite::Statement& test = is_like ? like_ : glob_;
  if (!test) test = db_.prepare(is_like ? "SELECT 1 WHERE ?1 LIKE ?2" : "SELECT 1 WHERE ?1 GLOB ?2");
  const bool found = test.with({cell, pattern.values[0].get()}).step();
  test.reset();
  return found;
}

bool FieldTest::meets(std::size_t position, Value cell) {
  const FieldCondition& condition = converted_[position];
  if (condition.is_pattern()) return matches(condition, cell);
  const bool truth = compares_true(condition, cell, condition.collation);
  if (!cell.is_text()) return truth;

  const FieldCondition& given = given_[position];
  const Value number = given.may_be_of_numbers ? with_numeric_affinity(cell) : cell;
  if (number.is_number() && std::ranges::any_of(given.values, &Value::is_number, &OwnedValue::get) &&
      compares_true(given, number, given.collation) != truth) {
    throw Error(field_.name + " holds the text " + describe(cell) +
                ", and its comparison with a number depends on whether that counts as one; " +
                (given.is_range() ? "" : "compare it with text, or ") + "define the dimension as CAST(... AS NUMERIC)");
  }
  for (const Collation other : {Collation::kBinary, Collation::kNoCase, Collation::kRTrim}) {
    if (!condition.may_have_collation || compares_true(condition, cell, other) == truth) continue;
    throw Error("SQLite does not tell under which collation " + field_.name + " must differ from " +
                describe(condition.values[0].get()) + ", and that matters for " + describe(cell) +
                "; compare with a plain literal, or list the values to keep with IN");
  }
  return truth;
}

// One input may hold as text what another holds as a number.
bool FieldTest::passes(Value cell) {
  if (field_.affinity() == Affinity::kNumeric) cell = with_numeric_affinity(cell);
  for (std::size_t position = 0; position < converted_.size(); ++position) {
    if (!meets(position, cell)) return false;
  }
  note_passed(cell);
  return true;
}

void FieldTest::note_passed(Value cell) {
  if (!first_) first_.emplace(cell);
  has_other_spellings_ |= cell.type() != first_->get().type() || compare(cell, first_->get()) != 0;
}

void FieldTest::absorb(const FieldTest& other) {
  if (other.first_) note_passed(other.first_->get());
  has_other_spellings_ |= other.has_other_spellings_;
}

bool FieldTest::runs_sql() const { return std::ranges::any_of(converted_, &FieldCondition::is_pattern); }

void FieldTest::select(const Vector& cells, std::vector<std::uint32_t>& rows) {
  const Vector* coded = encoder_.encode(cells, encoded_);
  if (coded == nullptr) return keep_rows_if(rows, [&](std::uint32_t row) { return passes(cells.value(row)); });
  const std::span<Verdict> known = verdicts_.of(coded->dictionary());
  keep_rows_if(rows, [&, codes = coded->codes()](std::uint32_t row) {
    Verdict& verdict = known[codes[row]];
    if (verdict == Verdict::kUnknown) verdict = passes(coded->value(row)) ? Verdict::kPasses : Verdict::kFails;
    return verdict == Verdict::kPasses;
  });
}

std::vector<Filter> FieldTest::filters(std::size_t column) const {
  std::vector<Filter> all;
  for (const FieldCondition& condition : converted_) {
    const std::optional<Comparison> comparison = filter_comparison(condition.kind);
    if (comparison && !condition.values.empty() && condition.collation != Collation::kLabel)
      all.push_back({column, *comparison, condition.collation, !condition.may_be_of_numbers, condition.values});
  }
  // The text that a number has become says nothing of the other numerals that may equal it.
  const auto may_match_numerals = [](const FieldCondition& condition) {
    return condition.may_be_of_numbers && std::ranges::any_of(condition.values, &Value::is_number, &OwnedValue::get);
  };
  if (field_.affinity() == Affinity::kText && std::ranges::any_of(given_, may_match_numerals)) all.clear();
  return all;
}

std::optional<Value> FieldTest::only_value() const {
  const auto fixed = std::ranges::find_if(converted_, &FieldCondition::fixes_value);
  if (fixed == converted_.end() || has_other_spellings_) return std::nullopt;
  return first_ ? first_->get() : fixed->values[0].get();
}

}  // namespace almanac::model

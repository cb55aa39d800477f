// A query's conditions on one field. SQLite does not test them again, so they give exactly what it would, or an error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/catalog/schema.h"
#include "engine/filter/filter.h"
#include "sqlite/database.h"
#include "vector/encoder.h"

namespace almanac::model {

struct FieldCondition {
  enum class Kind : std::uint8_t {
    kEqual,
    kIs,
    kIn,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kNotEqual,
    kIsNot,
    kLike,
    kGlob,
  };

  Kind kind;
  Collation collation = Collation::kBinary;
  std::vector<OwnedValue> values = {};  // one, except for kIn
  // Then it is an error where the answer depends on whether the field's text counts as a number. SQLite does not tell
  // the affinity of a value that comes from a column.
  bool may_be_of_numbers = false;
  bool may_have_collation = false;  // nor does it tell that of <>

  bool fixes_value() const { return kind == Kind::kEqual || kind == Kind::kIs; }
  bool is_range() const { return kind >= Kind::kLess && kind <= Kind::kGreaterOrEqual; }
  bool is_pattern() const { return kind == Kind::kLike || kind == Kind::kGlob; }
};

class FieldTest {
 public:
  FieldTest(sqlite::Database db, Column field, std::span<const FieldCondition> conditions);

  // Another that has seen no cell.
  FieldTest fresh() const { return {db_, field_, given_}; }
  // Counts in the cells that such another has seen.
  void absorb(const FieldTest& other);
  bool runs_sql() const;
  bool passes(Value cell);
  // Keeps those of the rows whose cell passes.
  void select(const Vector& cells, std::vector<std::uint32_t>& rows);

  // With the values as the field's affinity converts them, in order.
  std::span<const FieldCondition> conditions() const { return converted_; }
  // Those that an index could serve, for `column`.
  std::vector<Filter> filters(std::size_t column) const;
  // Under = or IS: the field's value in all that has passed, unless that spells it in several ways.
  std::optional<Value> only_value() const;
  // A value that meets the conditions, if one is known.
  std::optional<Value> example() const { return first_ ? std::optional(first_->get()) : std::nullopt; }

 private:
  void note_passed(Value cell);
  bool meets(std::size_t position, Value cell);
  bool matches(const FieldCondition& pattern, Value cell);

  sqlite::Database db_;
  Column field_;
  std::vector<FieldCondition> given_;
  std::vector<FieldCondition> converted_;
  sqlite::Statement like_;
  sqlite::Statement glob_;

  std::optional<OwnedValue> first_;
  bool has_other_spellings_ = false;
  DictionaryEncoder encoder_;
  Vector encoded_;
  enum class Verdict : std::uint8_t { kUnknown, kFails, kPasses };
  EntryMemo<Verdict> verdicts_;
};

}  // namespace almanac::model

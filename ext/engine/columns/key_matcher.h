// Keys that match exactly when `a.k = b.k` holds in SQL, but for what BlankKeys says.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/schema.h"
#include "intervals/timed_rows.h"
#include "sqlite/database.h"
#include "values/key.h"
#include "values/number.h"
#include "values/numbering.h"
#include "vector/value_memo.h"
#include "vector/vector.h"

namespace almanac {

// What SQL does to compare two columns. A literal is a column that is an expression.
struct MatchRule {
  MatchRule(const Column& left, const Column& right);

  Affinity conversion = Affinity::kNone;  // of both values
  Collation collation;
  // Are values that match alike to every filter, so that one on either column may be put on the other?
  bool shares_filters;
};

// CAST(value AS type), by SQLite itself. A result lasts until the next call.
class SqlCast {
 public:
  SqlCast(sqlite::Database db, std::string type) : db_(db), type_(std::move(type)) {}
  Value operator()(Value value);

 private:
  sqlite::Database db_;
  std::string type_;
  sqlite::Statement statement_;
  OwnedValue result_;
};

// The value as the rule compares it. `as_text` casts to TEXT.
inline Value converted(Value value, const MatchRule& rule, SqlCast& as_text) {
  if (rule.conversion == Affinity::kNumeric && value.is_text()) return with_numeric_affinity(value);
  return rule.conversion == Affinity::kText && value.is_number() ? as_text(value) : value;
}

// What a key with a NULL or with blank text in it matches.
enum class BlankKeys : std::uint8_t {
  kMatchNothing,
  kMatchEachOther,
  kAsInSql,  // NULL matches nothing, and blank text is text like any other
};

// Columns of the same rows.
using Vectors = std::span<const Vector* const>;

// What one thread keeps while it goes through the keys of a KeyMatcher.
struct KeyMemory {
  ValueMemo known;  // the ids of keys of one column

  // The keys at hand.
  KeyBuilder key;
  KeyList listed;  // those that are no integers
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> all_rows;
  std::vector<std::int64_t> integers;
};

// Numbers the keys of one side 0, 1, 2, ..., and then finds those of the other. kNoKey stands for a key that matches
// nothing. `cell(i)` gives the value for the i-th rule.
class KeyMatcher {
 public:
  KeyMatcher(sqlite::Database db, std::vector<MatchRule> rules, BlankKeys blanks)
      : rules_(std::move(rules)), blanks_(blanks), as_text_(db, "TEXT") {}

  template <class Cell>
  std::uint32_t insert(const Cell& cell) {
    inserting_.key.clear();
    std::int64_t integer = 0;
    const KeyForm form = build(cell, integer, inserting_.key);
    if (form == KeyForm::kNothing) return kNoKey;
    if (form == KeyForm::kInteger) return numbers_.number(static_cast<std::uint64_t>(integer));
    return id_of_other(others_.insert(inserting_.key.bytes()).id);
  }
  template <class Cell>
  std::uint32_t find(const Cell& cell) {
    finding_.key.clear();
    std::int64_t integer = 0;
    const KeyForm form = build(cell, integer, finding_.key);
    if (form == KeyForm::kNothing) return kNoKey;
    if (form == KeyForm::kInteger) return numbers_.find(static_cast<std::uint64_t>(integer));
    const std::optional<std::uint32_t> number = others_.find(finding_.key.bytes());
    return number ? other_ids_[*number] : kNoKey;
  }
  // The same for many rows, with a vector for each rule.
  void insert_all(Vectors keys, std::span<std::uint32_t> ids);
  void find_all(Vectors keys, std::span<std::uint32_t> ids) { find_all(keys, ids, finding_); }
  // Unless it runs SQL, threads may do this at once, each with a memory of its own.
  void find_all(Vectors keys, std::span<std::uint32_t> ids, KeyMemory& memory) const;

  std::uint32_t size() const { return numbers_.size(); }
  bool runs_sql() const { return std::ranges::count(rules_, Affinity::kText, &MatchRule::conversion) > 0; }

 private:
  // Most keys are one integer, which is looked up in an array.
  enum class KeyForm : std::uint8_t { kNothing, kInteger, kBytes };

  // For any form but kBytes, what it has added to `bytes` is of no use.
  template <class Cell>
  KeyForm build(const Cell& cell, std::int64_t& integer, KeyBuilder& bytes) const {
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      Value value = cell(i);
      const bool blank = blanks_ == BlankKeys::kAsInSql ? value.is_null() : value.is_blank();
      if (blank && blanks_ != BlankKeys::kMatchEachOther) return KeyForm::kNothing;
      value = blank ? Value{} : converted(value, rules_[i], as_text_);
      if (rules_.size() == 1 && value.is_integer()) {
        integer = value.integer();
        return KeyForm::kInteger;
      }
      if (rules_.size() == 1 && value.is_real() && whole_number(value.real(), integer)) return KeyForm::kInteger;
      bytes.add(value, rules_[i].collation);
    }
    return KeyForm::kBytes;
  }

  // These three take cell(key, i), for as many keys as there are `ids`.
  template <class Cell>
  void list_keys(const Cell& cell, std::span<std::uint32_t> forms, KeyMemory& memory) const;
  template <class Cell>
  void insert_each(const Cell& cell, std::span<std::uint32_t> ids);
  template <class Cell>
  void find_each(const Cell& cell, std::span<std::uint32_t> ids, KeyMemory& memory) const;

  std::uint32_t id_of_other(std::uint32_t number);
  bool are_integers(Vectors keys) const;

  std::vector<MatchRule> rules_;
  BlankKeys blanks_;
  mutable SqlCast as_text_;
  Numbering numbers_;
  KeyTable others_;                       // the keys that are no integers
  std::vector<std::uint32_t> other_ids_;  // their numbers
  KeyMemory inserting_;
  KeyMemory finding_;
};

}  // namespace almanac

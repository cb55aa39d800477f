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
  static constexpr std::uint32_t kUnknown = kNoKey - 1;
  struct CountedTexts {
    std::string spelling;
    Numbering counts = {};
    std::vector<std::uint32_t> ids = {};
  };

  // The key at hand.
  std::int64_t integer = 0;
  KeyBuilder key;
  // What has been found before: for a dictionary's entries, and for the texts that numbers stand for.
  EntryMemo<std::uint32_t> entry_ids{kUnknown};
  CountedTexts texts;
};

// Numbers the keys of one side 0, 1, 2, ..., and then finds those of the other. kNoKey stands for a key that matches
// nothing. `cell(i)` gives the value for the i-th rule.
class KeyMatcher {
 public:
  KeyMatcher(sqlite::Database db, std::vector<MatchRule> rules, BlankKeys blanks)
      : rules_(std::move(rules)), blanks_(blanks), as_text_(db, "TEXT") {}

  template <class Cell>
  std::uint32_t insert(const Cell& cell) {
    const KeyForm form = build(cell, inserting_);
    if (form == KeyForm::kNothing) return kNoKey;
    return form == KeyForm::kInteger ? numbers_.number(static_cast<std::uint64_t>(inserting_.integer)) : insert_bytes();
  }
  template <class Cell>
  std::uint32_t find(const Cell& cell) {
    return find(cell, finding_);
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

  template <class Cell>
  KeyForm build(const Cell& cell, KeyMemory& out) const {
    out.key.clear();
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      Value value = cell(i);
      const bool blank = blanks_ == BlankKeys::kAsInSql ? value.is_null() : value.is_blank();
      if (blank && blanks_ != BlankKeys::kMatchEachOther) return KeyForm::kNothing;
      value = blank ? Value{} : converted(value, rules_[i], as_text_);
      if (rules_.size() == 1 && value.is_integer()) {
        out.integer = value.integer();
        return KeyForm::kInteger;
      }
      if (rules_.size() == 1 && value.is_real() && whole_number(value.real(), out.integer)) return KeyForm::kInteger;
      out.key.add(value, rules_[i].collation);
    }
    return KeyForm::kBytes;
  }

  template <class Cell>
  std::uint32_t find(const Cell& cell, KeyMemory& memory) const {
    const KeyForm form = build(cell, memory);
    if (form == KeyForm::kNothing) return kNoKey;
    return form == KeyForm::kInteger ? numbers_.find(static_cast<std::uint64_t>(memory.integer))
                                     : find_bytes(memory.key);
  }

  std::uint32_t insert_bytes();
  std::uint32_t find_bytes(const KeyBuilder& key) const;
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

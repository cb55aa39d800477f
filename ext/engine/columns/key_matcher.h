// Keys that match exactly when `a.k = b.k` holds in SQL, except that a blank matches nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/bind/schema.h"
#include "intervals/timed_rows.h"
#include "sqlite/database.h"
#include "values/key.h"
#include "values/number.h"
#include "values/packing.h"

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

// Numbers the keys of one side, and finds those of the other. `cell(i)` gives the value for the i-th rule.
class KeyMatcher {
 public:
  KeyMatcher(sqlite::Database db, std::vector<MatchRule> rules, bool blanks_match)
      : rules_(std::move(rules)), blanks_match_(blanks_match), as_text_(db, "TEXT") {}

  template <class Cell>
  std::uint32_t insert(const Cell& cell) {
    return number(cell, [&] {
      const std::uint32_t id = numbers_.insert(key_.bytes()).id;
      if (id >= recent_.size() && recent_.size() < kMostRecent) recent_.assign(2 * recent_.size(), {});
      return id;
    });
  }
  template <class Cell>
  std::uint32_t find(const Cell& cell) {
    return number(cell, [&] { return numbers_.find(key_.bytes()).value_or(kNoKey); });
  }
  bool runs_sql() const { return std::ranges::count(rules_, Affinity::kText, &MatchRule::conversion) > 0; }

 private:
  // Most keys are one small integer. This cache of them is dense enough to stay near the processor, as no hash table
  // is.
  struct RecentKey {
    std::int32_t integer = 0;
    std::uint32_t id = kNoKey;
  };
  static constexpr std::size_t kMostRecent = 1 << 20;

  template <class Cell, class Ask>
  std::uint32_t number(const Cell& cell, const Ask& ask) {
    const Value only = rules_.size() == 1 ? cell(0) : Value{};
    if (!packing::fits_32_bits(only)) return build(cell) ? ask() : kNoKey;
    const auto integer = static_cast<std::int32_t>(only.integer());
    const auto slot = [&]() -> RecentKey& {
      return recent_[static_cast<std::uint32_t>(integer) & (recent_.size() - 1)];
    };
    if (slot().integer == integer && slot().id != kNoKey) return slot().id;
    const std::uint32_t id = build(cell) ? ask() : kNoKey;
    slot() = {integer, id};
    return id;
  }

  template <class Cell>
  bool build(const Cell& cell) {
    key_.clear();
    for (std::size_t i = 0; i < rules_.size(); ++i) {
      const Value value = cell(i);
      const bool blank = value.is_blank();
      if (blank && !blanks_match_) return false;
      key_.add(blank ? Value{} : converted(value, rules_[i], as_text_), rules_[i].collation);
    }
    return true;
  }

  std::vector<MatchRule> rules_;
  bool blanks_match_;
  SqlCast as_text_;
  KeyBuilder key_;
  KeyTable numbers_;
  std::vector<RecentKey> recent_ = std::vector<RecentKey>(1);
};

}  // namespace almanac

// Comparisons with times, for the evaluators by row and by column.
#pragma once

#include <cstdint>
#include <string_view>

#include "measures/formulas.h"
#include "values/time_format.h"

namespace almanac {

// Does it begin with digits and hyphens as 2024-01-31 does?
bool starts_as_iso_date(std::string_view text);
// Does the value spell a whole date or timestamp in ISO form? 20240105 and 2024-005 could as well be codes.
bool spells_iso_time(Value value);

inline bool is_fixed(const FormulaNode& side) { return (side.detail & FormulaNode::kFixed) != 0; }

// One side of a kCompareTimes, as it was read.
struct ComparedTime {
  enum class Kind : std::uint8_t {
    kTime,
    kBlank,
    kWord,     // text with no digit
    kOther,    // anything else that is no time
    kUnclear,  // a time, once an option says how to read it
  };
  Time time = {};
  Kind kind = Kind::kTime;
  bool is_iso = false;  // known only of a literal or a parameter
};

// What a kCompareTimes comes to for one row.
struct TimeVerdict {
  enum class Kind : std::uint8_t {
    kTruth,
    kAsOtherValues,  // no times are compared: the node's third operand holds the answer
    kLeftUnreadable,
    kRightUnreadable,
  };
  Kind kind;
  Value truth = {};
};

class TimeComparer {
 public:
  explicit TimeComparer(const TimeFormat& format);

  const TimeFormat& format() const { return cells_; }
  // Do two numbers compare as the times that they stand for?
  bool counts_time() const { return cells_.encoding != TimeEncoding::kText; }

  // `side` is the kTime whose operand has this value.
  ComparedTime read(const FormulaNode& side, Value value) const;
  // Do the literals and parameters among the sides, null for any other, make it a comparison of times?
  static bool applies(const FormulaNode& comparison, const ComparedTime* left, const ComparedTime* right);

  // Precondition: it applies.
  static TimeVerdict compare(const FormulaNode& comparison, bool left_is_fixed, const ComparedTime& left,
                             bool right_is_fixed, const ComparedTime& right);

 private:
  TimeFormat cells_;
  TimeFormat iso_;  // with only the zones, so that no pattern and no missing_values bear on it
  TimeFormat utc_;  // the same, with no input_time_zone
};

}  // namespace almanac

// How a window's readings become its values.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "derive/curve.h"

namespace almanac::derive {

// An aggregate of the readings that is computed here rather than by SQL.
struct Measure {
  enum class Kind : std::uint8_t {
    kRows,
    kCount,
    kSum,
    kTotal,
    kAverage,
    kMin,
    kMax,
    kFirst,
    kLast,
    kWeightedAverage,
    kIntegral,
    kCounterDelta,
  };
  Kind kind;
  Method method = Method::kPrevious;
  double dip = 0;

  bool is_weighted() const { return kind == Kind::kWeightedAverage || kind == Kind::kIntegral; }
  bool operator==(const Measure&) const = default;
};

enum class Fill : std::uint8_t { kNull, kNone, kConstant, kPrevious, kLinear };

struct Recipe {
  std::vector<Measure> measures;
  // For each value: does it use a time-weighted measure, and so exist between readings too?
  std::vector<bool> weighted;
  Fill fill = Fill::kNull;
  Value constant;  // for Fill::kConstant
  GapLimit gap;

  bool fills() const { return fill >= Fill::kConstant; }
  // Does a window's value depend on other windows' values?
  bool borrows() const { return fill >= Fill::kPrevious; }
  bool is_weighted() const { return std::ranges::any_of(measures, &Measure::is_weighted); }
  // Does it matter which of two readings at one time comes first?
  bool minds_ties() const {
    return std::ranges::any_of(measures, [](const Measure& measure) { return measure.kind >= Measure::Kind::kFirst; });
  }
  // Does it depend on the readings on either side of the window?
  bool looks_around() const {
    return is_weighted() || (fills() && gap.longest) ||
           std::ranges::count(measures, Measure::Kind::kCounterDelta, &Measure::kind) > 0;
  }
};

}  // namespace almanac::derive

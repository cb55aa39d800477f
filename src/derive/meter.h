// The growth of a meter. A reading at or above the high so far adds the difference. One below it is, in this order:
//
//   a dip      at most `dip` below the high: it adds nothing
//   a glitch   one of the next `glitches` readings is back at the high, give or take `dip`: it adds nothing
//   a restart  the meter has counted up from zero, and under `wrap` first up to that modulus
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "aggregate/sliding_aggregates.h"
#include "derive/reading.h"
#include "options/options.h"
#include "values/time_parser.h"

namespace almanac::derive {

struct MeterRules {
  double dip = 0;
  std::size_t glitches = 0;
  double wrap = 0;
  bool falls = false;  // for delta: a drop is growth below zero

  bool operator==(const MeterRules&) const = default;
};

const OptionList& meter_options();
MeterRules meter_rules(const Options& options);
// From a number, which is the dip, or from text such as 'glitches=1, wrap=65536, dip=2'.
MeterRules meter_rules(Value setting);

// Here and below, `known` holds the readings of one source, and no blank one.
class Meter {
 public:
  // A meter has not come back from a drop that is more than `patience` ago.
  explicit Meter(MeterRules rules, std::optional<CalendarDuration> patience = {})
      : rules_(rules), patience_(patience) {}

  // What the readings from `begin` up to `end` add to a meter that was first read at known[origin]. Readings may be
  // appended to `known` between calls. Precondition: origin <= begin.
  Value growth(Readings known, std::size_t origin, std::size_t begin, std::size_t end);

  // Could a reading after `horizon` still turn a restart among those readings into a glitch?
  bool is_undecided(Readings known, std::size_t begin, std::size_t end, Instant horizon);

 private:
  bool is_restart(Readings known, std::size_t position, Value high) const;
  Value step(Readings known, std::size_t position, Value& high) const;
  void note_highs(Readings known, std::size_t end);

  MeterRules rules_;
  std::optional<CalendarDuration> patience_;
  std::vector<Value> highs_;  // after each reading, counted from the first, as far as later readings cannot change it
  std::vector<Value> steps_;  // what each of those readings adds
  RangeAggregate total_{*find_aggregate("sum"), {}};
};

// The first reading after which the high is the same whatever came before `known`.
std::optional<std::size_t> settling_point(Readings known, const MeterRules& rules);

}  // namespace almanac::derive

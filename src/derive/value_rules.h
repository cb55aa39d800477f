// How a window's readings become its values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "derive/curve.h"
#include "derive/meter.h"
#include "measures/aggregate_call.h"

namespace almanac::derive {

// An aggregate of the readings that is computed here rather than by SQL. All but kAggregate look beyond the window.
struct WindowMeasure {
  enum class Kind : std::uint8_t { kAggregate, kWeightedAverage, kIntegral, kMeter };
  Kind kind = Kind::kAggregate;
  Interpolation method = Interpolation::kPrevious;
  MeterRules meter = {};
  AggregateCall call = {};
  // For the other kinds: the formula that they follow in place of the readings' values, and is blank where those are.
  std::optional<NodeId> expression = {};

  bool is_weighted() const { return kind == Kind::kWeightedAverage || kind == Kind::kIntegral; }
};

// Sets the method, or the meter's rules, from the call's last argument.
inline WindowMeasure with_setting(WindowMeasure measure, Value setting) {
  if (measure.is_weighted()) {
    measure.method = method_named(setting.is_text() ? std::string(setting.bytes()) : literal(setting));
  } else {
    measure.meter = meter_rules(setting);
  }
  return measure;
}

enum class FillKind : std::uint8_t { kNull, kConstant, kPrevious, kLinear };

struct ValueRule {
  bool weighted = false;  // does it use a time-weighted measure, and so exist between readings too?
  bool is_count = false;
  FillKind fill = FillKind::kNull;
  Value constant = {};
};

struct ValueRules {
  std::vector<WindowMeasure> measures;
  std::vector<ValueRule> values;
  bool keeps_empty = true;  // false under fill=none
  bool filters = false;     // is there an option where?
  GapLimit gap;
  std::optional<CalendarDuration> max_wait;
  std::uint16_t sources = 1;

  bool has_fill(FillKind kind) const { return std::ranges::count(values, kind, &ValueRule::fill) > 0; }
  // Does a window's value depend on other windows' values?
  bool borrows() const { return has_fill(FillKind::kPrevious) || has_fill(FillKind::kLinear); }
  bool fills() const { return borrows() || has_fill(FillKind::kConstant); }
  bool is_weighted() const { return std::ranges::any_of(measures, &WindowMeasure::is_weighted); }
  bool has_meters() const {
    return std::ranges::count(measures, WindowMeasure::Kind::kMeter, &WindowMeasure::kind) > 0;
  }
  std::size_t most_glitches() const {
    std::size_t most = 0;
    for (const WindowMeasure& measure : measures) most = std::max(most, measure.meter.glitches);
    return most;
  }
  // Does it matter which of two readings at one time comes first?
  bool minds_ties() const {
    return std::ranges::any_of(measures, [](const WindowMeasure& measure) {
      return measure.kind != WindowMeasure::Kind::kAggregate || measure.call.function->ordered;
    });
  }
  // Does the curve after a reading depend on the next one?
  bool curve_looks_ahead() const {
    return std::ranges::any_of(measures, [&](const WindowMeasure& measure) {
      return measure.is_weighted() && (measure.method == Interpolation::kLinear || gap.longest);
    });
  }
  // Does a window depend on the readings on either side of it?
  bool looks_around() const { return is_weighted() || has_meters() || (fills() && gap.longest); }
  // On later ones?
  bool looks_ahead() const {
    return curve_looks_ahead() || most_glitches() > 0 || has_fill(FillKind::kLinear) || (fills() && gap.longest);
  }
};

}  // namespace almanac::derive

// The measures of one window after another, over one stretch of readings.
#pragma once

#include <deque>
#include <variant>
#include <vector>

#include "aggregate/sliding_aggregates.h"
#include "derive/value_rules.h"
#include "derive/windows.h"

namespace almanac::derive {

// Readings, in the selections that the measures need.
class ReadingStretch {
 public:
  ReadingStretch(const ValueRules& rules, Readings readings, Instant until);
  ReadingStretch(const ReadingStretch&) = delete;
  ReadingStretch& operator=(const ReadingStretch&) = delete;

  Readings all;
  Readings known;                 // those with a value
  Readings points;                // those, and the outages
  std::vector<Readings> sources;  // the known ones of each source, where there is a meter
  Instant horizon;                // until which the last reading holds

 private:
  std::vector<TimedReading> known_;
  std::vector<TimedReading> points_;
  std::vector<std::vector<TimedReading>> sources_;
};

struct MeasuredWindow {
  Readings readings;       // in the window
  bool has_value = false;  // is one of them not blank?
  bool covered = false;    // does the curve of a time-weighted measure pass through the window?
  bool undecided = false;  // may a meter's drop yet turn out to be a glitch?
  Row measures = {};
};

class WindowAggregator {
 public:
  // `arguments` holds those of each kAggregate, and each other measure's expression, for stretch.all. All three must
  // outlive this object.
  WindowAggregator(const ValueRules& rules, const ReadingStretch& stretch, std::span<const AggregateInput> arguments);

  // Cheapest for windows in order. The result lasts until the next call.
  MeasuredWindow measure(const TimeWindow& window);

 private:
  // Positions in a list of readings.
  struct ReadingEdges {
    std::size_t begin = 0;
    std::size_t end = 0;

    void move_to(Readings readings, Interval span);
  };

  const ReadingStretch& follow(const WindowMeasure& measure, Row values);
  Value weigh(const WindowMeasure& measure, const ReadingStretch& stretch, Curve& curve, const TimeWindow& window,
              MeasuredWindow& measured);
  Value add_meters(const ReadingStretch& stretch, std::deque<Meter>& meters, MeasuredWindow& measured);

  const ValueRules& rules_;
  const ReadingStretch& stretch_;
  std::span<const AggregateInput> arguments_;
  std::deque<std::vector<TimedReading>> computed_;  // the readings with an expression's values
  std::deque<ReadingStretch> computed_stretches_;
  std::vector<const ReadingStretch*> followed_;  // by measure
  ReadingEdges in_all_;
  ReadingEdges in_known_;
  std::vector<ReadingEdges> in_sources_;
  std::deque<std::variant<RangeAggregate, Curve, std::deque<Meter>>> states_;  // by measure
  std::vector<Value> results_;
};

}  // namespace almanac::derive

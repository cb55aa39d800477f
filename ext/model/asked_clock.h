// What a question's conditions on hour and minute leave of the time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/bind/front_end.h"
#include "engine/scan/execution_context.h"
#include "model/field_test.h"

namespace almanac::model {

// Throws for a value that, compared as text with the names of periods, would silently lose some.
void check_clock_condition(const std::string& name, const ClockPeriods& periods, const FieldCondition& condition);

// A condition on `day` that keeps all the days that this one keeps a part of.
FieldCondition condition_on_days(FieldCondition condition);

class AskedClock : public std::enable_shared_from_this<AskedClock> {
 public:
  // `shortest` is the length of the shortest unit that is grouped or has a condition.
  AskedClock(sqlite::Database db, TimeFormat format, Duration shortest, std::optional<Duration> grouped);

  // Keeps the periods of that length whose names pass.
  void restrict(Duration length, std::shared_ptr<FieldTest> test);
  // Once all conditions are there: narrows and cuts the periods that those on the days have left. This object must be
  // owned by a shared_ptr.
  void apply(AskedPeriods& asked, bool is_grouped);

 private:
  struct ClockTest {
    Duration length;
    ClockPeriods periods;
    std::shared_ptr<FieldTest> test;
  };

  bool admits(Instant start);
  Interval trimmed(Interval part, bool at_start = true, bool at_end = true);
  bool has_gaps(Interval times, DayWindow days);
  std::vector<Interval> split(const std::vector<DayWindow>& days, Interval within, std::size_t most);

  HostInterruptCheck interrupts_;
  TimeFormat format_;
  ClockPeriods shortest_;
  std::optional<Duration> grouped_;
  std::vector<ClockTest> tests_;
};

}  // namespace almanac::model

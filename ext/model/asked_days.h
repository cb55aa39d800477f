// What a question's conditions on the units of a day or more leave of the calendar, and the output periods that follow.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "calendar/calendar.h"
#include "engine/bind/front_end.h"
#include "model/field_test.h"

namespace almanac::model {

// Throws for a value that, compared as text with the names of periods, would silently lose some.
void check_unit_condition(Unit unit, const FieldCondition& condition);

class AskedDays : public std::enable_shared_from_this<AskedDays> {
 public:
  AskedDays(Calendar calendar, std::span<const Unit> grouped);

  // Keeps the days whose period of that unit has a name that passes.
  void restrict(Unit unit, std::shared_ptr<FieldTest> test);

  // Does it keep the day?
  bool admits(Day day);
  // Once all conditions are there; it has no `admits`. This object must be owned by a shared_ptr.
  AskedPeriods periods();

 private:
  struct UnitTest {
    Periods periods;
    std::shared_ptr<FieldTest> test;
    bool may_leave_gaps = false;
    DayWindow latest = {};  // the period last tested
    bool latest_passes = false;

    bool admits(Day day);
  };

  void narrow(UnitTest& unit, const FieldCondition& condition);
  bool lies_within(Unit inner, Unit outer) const;
  bool is_whole_in_groups(const UnitTest& unit) const;
  // The shortest unit that is grouped, else the shortest with an =. Nothing for a stretch of days.
  std::optional<Unit> grain() const;
  bool has_gaps_in_periods();
  std::vector<DayWindow> split(DayWindow within, bool has_gaps);

  Calendar calendar_;
  std::vector<Periods> grouped_;
  std::vector<UnitTest> tests_;
  DayWindow days_ = kAllDays;
  bool ends_with_months_ = false;
  bool asks_for_undated_ = false;
};

}  // namespace almanac::model

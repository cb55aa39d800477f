// What one run of a question asks of time: the units that it groups by, and its conditions on them.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "engine/bind/front_end.h"
#include "model/asked_days.h"
#include "model/fact_table.h"

namespace almanac::model {

// One that is grouped, has a condition, or both.
struct AskedUnit {
  const Field* field;
  bool is_grouped;
  std::shared_ptr<FieldTest> test;  // or null
  bool is_lifted;                   // does an AT (ALL ...) name it?
};

class AskedTime : public std::enable_shared_from_this<AskedTime> {
 public:
  // `format` has the question's zone. Throws for a condition that would silently lose periods.
  AskedTime(sqlite::Database db, Calendar calendar, TimeFormat format, std::vector<AskedUnit> units);

  const std::vector<AskedUnit>& units() const { return units_; }
  // The length of the driver's unit, if that is under a day.
  std::optional<Duration> clock() const { return asks_for_undated() ? std::nullopt : shortest(units_); }
  // Do the conditions ask for the facts that have no time?
  bool asks_for_undated() const;
  // This object must be owned by a shared_ptr. Its `admits` leaves out the conditions on lifted units, and those under
  // a day.
  AskedPeriods periods() const;

 private:
  static std::optional<Duration> shortest(const std::vector<AskedUnit>& units);
  std::shared_ptr<AskedDays> days_of(const std::vector<AskedUnit>& units) const;
  AskedPeriods periods_of(const std::vector<AskedUnit>& units) const;
  bool has_gaps(const std::vector<AskedUnit>& units, std::size_t first) const;

  sqlite::Database db_;
  Calendar calendar_;
  TimeFormat format_;
  std::vector<AskedUnit> units_;
};

}  // namespace almanac::model

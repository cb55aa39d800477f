// When facts are, for the joins that have versions and for the units of time as columns. A driver reads the times for
// its windows itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "calendar/day_window.h"
#include "engine/scan/execution_context.h"
#include "model/definition.h"
#include "values/row_zones.h"

namespace almanac::model {

struct FactTime {
  KeyDates dates = KeyDates::blank();
  DayWindow days = {};                 // empty for a fact with no time; kLastDay stands for the end of time
  const TimeFormat* format = nullptr;  // with the fact's zone
};

void write_nulls(std::size_t size, Vector& out);

// Thrown on another thread for a batch that only the calling one can go through.
struct NeedsItsTurn {};

class FactTimes {
 public:
  FactTimes(const ModelDefinition& model, std::size_t fact, const Options& values, ExecutionContext& context);

  // From now on it throws NeedsItsTurn in place of a warning. Precondition: there is no zone column or input_unit.
  void keep_quiet() { is_quiet_ = true; }

  // With the zone that a cell of time_zone_column names, or else with time_zone. It lasts as long as this object.
  const TimeFormat& format_in(Value zone);
  // A period counts as its first day. `zones` are the cells of time_zone_column, if there is one.
  void read(const Vector& cells, Row zones, std::vector<FactTime>& out);

  // Throws if a time stands for days of two periods.
  void name_periods(Grain grain, std::span<const FactTime> times, Vector& out);

 private:
  struct PeriodNames {
    Grain grain;
    Periods periods;
    std::shared_ptr<Dictionary> names = std::make_shared<Dictionary>(std::vector<Value>(1));
    std::map<std::pair<Instant, const TimeFormat*>, Code> codes = {};  // by the start, and under a day its clock
    Interval latest = {kForever, kBeginning};
    const TimeFormat* latest_format = nullptr;
    Code latest_code = 0;
  };

  FactTime read(Value cell, const TimeFormat& format);
  Code code_of(PeriodNames& names, const FactTime& time) const;

  const ModelDefinition& model_;
  const Fact& fact_;
  const FactTable& table_;
  ExecutionContext& context_;
  bool is_quiet_ = false;
  ZonedFormats formats_;
  std::optional<Periods> input_unit_;
  DictionaryEncoder encoder_;
  Vector encoded_;
  EntryMemo<FactTime> known_;
  std::vector<PeriodNames> names_;
};

}  // namespace almanac::model

// When facts are, for the joins that have versions and for the units of time as columns. A driver reads the times for
// its windows itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "calendar/day_window.h"
#include "engine/scan/execution_context.h"
#include "model/definition.h"

namespace almanac::model {

struct FactTime {
  KeyDates dates = KeyDates::blank();
  DayWindow days = {};  // empty for a fact with no time
};

void write_nulls(std::size_t size, Vector& out);

// A day as RowLists holds it.
inline std::uint32_t day_code(Day day) { return static_cast<std::uint32_t>((day - kFirstDay).count()); }
inline Day coded_day(std::uint32_t code) { return kFirstDay + kOneDay * static_cast<int>(code); }

class FactTimes {
 public:
  FactTimes(const ModelDefinition& model, const Fact& fact, const Options& values, ExecutionContext& context);

  // A period counts as its first day.
  void read(const Vector& cells, std::vector<FactTime>& out);
  void at_ends_of(std::span<const std::uint32_t> days, std::vector<FactTime>& out) const;
  // kLastDay stands for the end of time.
  Instant last_instant(Day day) const;

  // Throws if a time stands for days of two periods.
  void name_periods(Unit unit, std::span<const FactTime> times, Vector& out);
  // As dates, and NULL for the end of time.
  void spell_days(std::span<const std::uint32_t> days, Vector& out);

 private:
  struct PeriodNames {
    Periods periods;
    std::shared_ptr<Dictionary> names = std::make_shared<Dictionary>(std::vector<Value>(1));
    std::map<Period, Code> codes = {};
    DayWindow latest = {};
    Code latest_code = 0;
  };

  FactTime read(Value cell);
  PeriodNames& names_of(Unit unit);
  Code code_of(PeriodNames& names, DayWindow days) const;

  const ModelDefinition& model_;
  const Fact& fact_;
  ExecutionContext& context_;
  TimeFormat format_;
  std::optional<Periods> input_unit_;
  DictionaryEncoder encoder_;
  Vector encoded_;
  EntryMemo<FactTime> known_;
  std::map<Unit, PeriodNames> names_;
};

}  // namespace almanac::model

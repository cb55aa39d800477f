// The times that a history is given: those of a load, of its rows, and of a version that is inserted.
#pragma once

#include <optional>
#include <string_view>

#include "engine/core/diagnostics.h"
#include "history/definition.h"

namespace almanac::history {

// Each time comes out as it will be read back once stored. All throw for one that lies past max_future.
class TimeReader {
 public:
  // Takes the present time. `definition` must outlive it.
  explicit TimeReader(const HistoryDefinition& definition);

  // Without an argument, the present time.
  Time of_load(std::optional<Value> argument) const;
  // Nothing where the time of the load stands in.
  std::optional<Time> of_row(Row row, RowKey key, Diagnostics& diagnostics) const;
  // valid_from or valid_to, which is `open` where it is blank.
  Time bound(Value written, std::string_view column, Instant open) const;

 private:
  std::optional<Time> read(Value written, const TimeFormat& format, std::string_view what) const;
  Time storable(Time time) const;
  void require_near(Time time, Value written, std::string_view what, RowKey key = {}) const;

  const HistoryDefinition& definition_;
  TimeFormat bound_format_;
  Instant now_;
  Instant horizon_ = kForever;
};

}  // namespace almanac::history

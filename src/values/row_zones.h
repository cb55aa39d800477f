// Zones that are not known until a query runs: the value of a parameter, or a cell of time_zone_column.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "values/time_format.h"
#include "values/value.h"

namespace almanac {

// `format`, with that zone for its time_zone.
TimeFormat on_clock(const TimeFormat& format, const std::optional<TimeZone>& zone);

// For time_zone=:name. Nothing for a blank; throws unless the value names a zone.
std::optional<TimeZone> zone_of_parameter(Value value);

// A cell of time_zone_column in one spelling: a name, a number of hours, or empty for a blank.
std::string zone_name(Value cell);
// Throws unless that is a zone.
TimeZone zone_from(const std::string& name);

// One format on the clock of each cell of time_zone_column.
class ZonedFormats {
 public:
  explicit ZonedFormats(TimeFormat format) : format_(std::move(format)) {}

  // The one for a blank cell.
  const TimeFormat& plain() const { return format_; }
  // Null if the cell is no zone. The result lasts as long as this object.
  const TimeFormat* of(Value cell) { return cell.is_null() ? &format_ : look_up(cell); }

 private:
  const TimeFormat* look_up(Value cell);

  TimeFormat format_;
  std::map<std::string, std::optional<TimeFormat>, std::less<>> by_text_;
  std::map<double, std::optional<TimeFormat>> by_hours_;
};

}  // namespace almanac

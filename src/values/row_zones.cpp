#include "values/row_zones.h"

#include <chrono>
#include <cmath>
#include <utility>

#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac {

TimeFormat on_clock(const TimeFormat& format, const std::optional<TimeZone>& zone) {
  TimeRules rules = rules_of(format);
  rules.local_zone = zone;
  return with_rules(format, std::move(rules));
}

std::optional<TimeZone> zone_of_parameter(Value value) {
  if (value.is_blank()) return std::nullopt;
  try {
    return TimeZone::named(value.is_text() ? std::string(value.bytes()) : literal(value));
  } catch (const Error& error) {
    throw Error(std::string("time_zone: ") + error.what());
  }
}

std::string zone_name(Value cell) {
  if (cell.is_blank()) return {};
  const Value hours = parse_number(cell, {}).number;
  if (hours.is_number()) return literal(Value::of_real(hours.number()));
  return std::string(trim(cell.bytes()));
}

TimeZone zone_from(const std::string& name) {
  const Value hours = parse_number(Value::of_text(name), {}).number;
  try {
    if (hours.is_null()) return TimeZone::named(name);
    if (std::abs(hours.number()) > 24) throw Error(name + " is no offset; give at most 24 hours either way");
  } catch (const Error& error) {
    throw Error(std::string("time_zone_column: ") + error.what());
  }
  return TimeZone(
      std::chrono::round<std::chrono::seconds>(std::chrono::duration<double, std::ratio<3600>>(hours.number())));
}

const TimeFormat* ZonedFormats::look_up(Value cell) {
  if (cell.is_blank()) return &format_;
  const auto read = [&]() -> std::optional<TimeFormat> {
    try {
      return on_clock(format_, zone_from(zone_name(cell)));
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  const auto find_in = [&](auto& known, auto key) {
    auto found = known.find(key);
    if (found == known.end()) found = known.emplace(key, read()).first;
    return found->second ? &*found->second : nullptr;
  };
  return cell.is_number() ? find_in(by_hours_, cell.number()) : find_in(by_text_, cell.bytes());
}

}  // namespace almanac

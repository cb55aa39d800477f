#include "derive/series_expressions.h"

#include <utility>

namespace almanac::derive {

std::vector<std::string> SeriesExpressions::views() const {
  std::vector<std::string> suffixes;
  while (suffixes.size() < subqueries.size()) suffixes.push_back(SeriesSubquery::suffix(suffixes.size()));
  return suffixes;
}

TimeFormat on_clock(const TimeFormat& format, const TimeZone& zone) {
  TimeRules rules = rules_of(format);
  rules.local_zone = zone;
  return with_rules(format, std::move(rules));
}

}  // namespace almanac::derive

#include "zones/time_zone.h"

#include <date/tz.h>

// ptz.h opens both date and std::chrono, which share this name since C++20.
namespace Posix {
using date::hh_mm_ss;
}
#include <date/ptz.h>

#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

// date reads no negative hour in a rule, and Greenland has one. So rules are put off by this much, and asked as late.
constexpr std::chrono::hours kRuleDelay{24};

// "M3.5.0/-1" gives "M3.5.0/23".
std::string delayed(const std::string& change) {
  const std::size_t slash = change.find('/');
  const std::string time = slash == std::string::npos ? "2" : change.substr(slash + 1);
  std::size_t digits = 0;
  const int hour = std::stoi(time, &digits);
  return change.substr(0, slash) + "/" + std::to_string(hour + kRuleDelay.count()) + time.substr(digits);
}

// A zone's file lists changes up to 2037 at most. Its last line is the rule for the years after, which date ignores.
std::optional<Posix::time_zone> lasting_rule(const std::string& name) {
  std::ifstream file("/usr/share/zoneinfo/" + name, std::ios::binary);
  if (!file) throw Error("the time zone " + name + " has no file in /usr/share/zoneinfo; install tzdata");
  file.exceptions(std::ios::badbit);  // or a failure would look like the end of the file
  std::string rule;
  for (std::string line; std::getline(file, line);) rule = line;
  const std::size_t start = rule.find(',');
  const std::size_t end = rule.rfind(',');
  if (start == end) return std::nullopt;
  return Posix::time_zone(rule.substr(0, start + 1) + delayed(rule.substr(start + 1, end - start - 1)) + "," +
                          delayed(rule.substr(end + 1)));
}

const date::time_zone& find_zone(std::string_view name) {
  std::vector<std::string> similar;
  for (const date::time_zone& zone : date::get_tzdb().zones) {
    if (same_name(zone.name(), name)) return zone;
    if (to_lower(zone.name()).ends_with("/" + to_lower(name))) similar.push_back(zone.name());
  }
  throw Error("unknown time zone " + describe(Value::of_text(name)) + "; " +
              (similar.empty() ? "give a name from the system's tzdata, such as 'Europe/Berlin'"
                               : "did you mean '" + similar.front() + "'?"));
}

}  // namespace

struct TimeZone::Rules {
  const date::time_zone* listed;
  std::optional<Posix::time_zone> lasting;
};

TimeZone TimeZone::named(std::string_view name) {
  TimeZone zone;
  if (same_name(trim(name), "UTC")) return zone;
  const date::time_zone& listed = find_zone(trim(name));
  zone.rules_ = std::make_shared<Rules>(Rules{&listed, lasting_rule(listed.name())});
  zone.in_force_ = {Instant{}, Instant{}};
  return zone;
}

bool TimeZone::operator==(const TimeZone& other) const {
  if (rules_ && other.rules_) return rules_->listed == other.rules_->listed;
  return !rules_ && !other.rules_ && offset_ == other.offset_;
}

void TimeZone::look_up(Instant utc) const {
  if (!rules_) return;
  const auto second = std::chrono::floor<std::chrono::seconds>(utc);
  const date::sys_info listed = rules_->listed->get_info(second);
  in_force_ = {listed.begin, listed.end};
  offset_ = listed.offset;
  if (!rules_->lasting || listed.end <= kLastDay) return;
  const date::sys_info lasting = rules_->lasting->get_info(second + kRuleDelay);
  in_force_ = in_force_.shared_with({lasting.begin - kRuleDelay, lasting.end - kRuleDelay});
  offset_ = lasting.offset;
}

Instant TimeZone::to_utc(Instant local) const {
  constexpr std::chrono::days kReach{1};  // more than any offset
  const Duration before = offset_at(local - kReach);
  const Duration after = offset_at(local - before);
  return local - (offset_at(local - after) == after ? after : before);
}

}  // namespace almanac

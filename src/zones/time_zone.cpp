// Zones are read by CCTZ, in the copy that Abseil keeps. Hinnant's date will not do: it ignores the rule at the end of
// a zone's file, and so drops daylight saving after the last listed change, which in a slim file is years ago.
#include "zones/time_zone.h"

#include <absl/time/internal/cctz/include/cctz/time_zone.h>
#include <absl/time/internal/cctz/include/cctz/zone_info_source.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "values/error.h"
#include "values/text.h"
#include "zones/zone_files.h"

namespace almanac {
namespace {

namespace cctz = absl::time_internal::cctz;
namespace cctz_extension = absl::time_internal::cctz_extension;

// CCTZ lists the changes of 400 years after a file's last. It knows later offsets, but not when they change.
constexpr Instant kListedUntil = Day{std::chrono::year{2300} / 1 / 1};
// Marks the names that are ours, in a program that uses Abseil itself.
constexpr std::string_view kNamePrefix = "almanac:";

class ZoneBytes final : public cctz::ZoneInfoSource {
 public:
  explicit ZoneBytes(std::string bytes) : bytes_(std::move(bytes)) {}

  std::size_t Read(void* into, std::size_t size) override {
    const std::size_t copied = bytes_.copy(static_cast<char*>(into), size, at_);
    at_ += copied;
    return copied;
  }
  int Skip(std::size_t size) override {
    at_ += std::min(size, bytes_.size() - at_);
    return 0;
  }

 private:
  std::string bytes_;
  std::size_t at_ = 0;
};

// CCTZ takes a zone's bytes only through one global hook. Whoever had it before still serves all other names.
void hook_into_cctz() {
  static cctz_extension::ZoneInfoSourceFactory earlier = nullptr;
  if (earlier != nullptr) return;
  earlier = cctz_extension::zone_info_source_factory;
  cctz_extension::zone_info_source_factory = [](const std::string& name,
                                                const auto& fallback) -> std::unique_ptr<cctz::ZoneInfoSource> {
    if (!name.starts_with(kNamePrefix)) return earlier(name, fallback);
    return std::make_unique<ZoneBytes>(read_zone_file(name.substr(kNamePrefix.size())));
  };
}

Instant instant_of(cctz::civil_second local, Duration offset) {
  return Instant{std::chrono::seconds{local - cctz::civil_second{}}} - offset;
}

// CCTZ counts whole seconds, so the caller adds the fraction.
cctz::time_zone::civil_lookup instants_of(const cctz::time_zone& zone, Instant local) {
  const Day day = day_of(local);
  const CivilDate date = civil_date(day);
  const std::chrono::hh_mm_ss clock(local - day);
  return zone.lookup(cctz::civil_second(date.year, date.month, date.day, clock.hours().count(), clock.minutes().count(),
                                        clock.seconds().count()));
}

Duration fraction_of(Instant instant) { return instant - std::chrono::floor<std::chrono::seconds>(instant); }

struct ZoneSetting {
  Interval in_force;
  Duration offset;
  std::string_view abbreviation;
};

ZoneSetting setting_at(const cctz::time_zone& zone, Instant utc) {
  const auto second = std::chrono::floor<cctz::seconds>(utc);
  const cctz::time_zone::absolute_lookup found = zone.lookup(second);
  ZoneSetting setting{{}, std::chrono::seconds{found.offset}, found.abbr};
  cctz::time_zone::civil_transition change;
  const bool began = zone.prev_transition(second + cctz::seconds{1}, &change);
  setting.in_force.from = began ? instant_of(change.to, setting.offset) : kBeginning;
  const bool ends = zone.next_transition(second, &change);
  setting.in_force.to = ends ? instant_of(change.from, setting.offset) : kListedUntil;
  return setting;
}

// One entry for each stretch of years in which an abbreviation meant one offset.
std::vector<ZoneSetting> abbreviations_of(const cctz::time_zone& zone) {
  std::vector<ZoneSetting> uses;
  for (Instant utc = kFirstDay; utc < kListedUntil;) {
    const ZoneSetting setting = setting_at(zone, utc);
    const auto last = std::ranges::find(uses.rbegin(), uses.rend(), setting.abbreviation, &ZoneSetting::abbreviation);
    if (last != uses.rend() && last->offset == setting.offset) {
      last->in_force.to = setting.in_force.to;
    } else {
      uses.push_back(setting);
    }
    utc = setting.in_force.to;
  }
  return uses;
}

}  // namespace

struct TimeZone::ZoneRules {
  cctz::time_zone zone;
  std::vector<ZoneSetting> abbreviations;
};

TimeZone TimeZone::named(std::string_view name) {
  TimeZone made;
  if (same_name(trim(name), "UTC")) return made;
  const std::string path = find_zone_file(trim(name));

  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, ZoneRules>;  // never freed, like CCTZ's own
  const std::scoped_lock lock(mutex);
  auto found = loaded.find(path);
  if (found == loaded.end()) {
    hook_into_cctz();
    cctz::time_zone zone;
    if (!cctz::load_time_zone(std::string(kNamePrefix) + path, &zone)) {
      throw Error("the time zone file " + path +
                  " is damaged or counts leap seconds; install tzdata again, or check TZDIR");
    }
    found = loaded.emplace(path, ZoneRules{zone, abbreviations_of(zone)}).first;
  }
  made.rules_ = &found->second;
  return made;
}

Duration TimeZone::look_up(Instant utc) const {
  return std::chrono::seconds{rules_->zone.lookup(std::chrono::floor<cctz::seconds>(utc)).offset};
}

Instant TimeZone::to_utc(Instant local) const {
  if (rules_ == nullptr) return local - offset_;
  return instants_of(rules_->zone, local).pre + fraction_of(local);
}

Instant TimeZone::first_reaching(Instant local) const {
  if (rules_ == nullptr) return local - offset_;
  const auto found = instants_of(rules_->zone, local);
  return found.kind == cctz::time_zone::civil_lookup::SKIPPED ? Instant{found.trans} : found.pre + fraction_of(local);
}

Interval TimeZone::repeated_at(Instant utc) const {
  if (rules_ == nullptr) return {utc, utc};
  const auto found = instants_of(rules_->zone, to_local(utc));
  if (found.kind != cctz::time_zone::civil_lookup::REPEATED) return {utc, utc};
  const Duration length = found.post - found.pre;
  return {found.trans - length, found.trans + length};
}

std::optional<Duration> TimeZone::offset_named(std::string_view abbreviation, Instant local) const {
  std::optional<Duration> offset;
  if (rules_ == nullptr) return offset;
  Duration nearest = Duration::max();
  for (const ZoneSetting& use : rules_->abbreviations) {
    if (!same_name(use.abbreviation, abbreviation)) continue;
    const Instant utc = local - use.offset;
    const Duration distance = std::chrono::abs(std::clamp(utc, use.in_force.from, use.in_force.to - Duration{1}) - utc);
    if (distance < nearest) offset = use.offset;
    nearest = std::min(nearest, distance);
  }
  return offset;
}

}  // namespace almanac

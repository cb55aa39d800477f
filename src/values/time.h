// Days and instants, and how they are written.
#pragma once

#include <array>
#include <cassert>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "values/value.h"

namespace almanac {

using Duration = std::chrono::microseconds;
using Day = std::chrono::sys_days;
// UTC. Under time_format=number the count is the user's plain integer.
using Instant = std::chrono::sys_time<Duration>;

inline constexpr Day kFirstDay{std::chrono::days{-719162}};  // 0001-01-01
inline constexpr Day kLastDay{std::chrono::days{2932896}};   // 9999-12-31

inline constexpr Instant kJulianEpoch = Day{std::chrono::days{-2440588}} + std::chrono::hours{12};
// Excel counts days from 1899-12-30, but only after its day 60, a 29 February 1900 that never was.
inline constexpr Instant kExcelEpoch = Day{std::chrono::days{-25569}};
inline constexpr int kExcelPhantomDay = 60;

struct CivilDate {
  int year;
  int month;
  int day;
};

inline Day day_of(Instant instant) { return std::chrono::floor<std::chrono::days>(instant); }
inline CivilDate civil_date(Day day) {
  const std::chrono::year_month_day civil{day};
  return {static_cast<int>(civil.year()), static_cast<int>(static_cast<unsigned>(civil.month())),
          static_cast<int>(static_cast<unsigned>(civil.day()))};
}
inline std::chrono::year_month_day chrono_date(CivilDate date) {
  return std::chrono::year{date.year} / date.month / date.day;
}
// Precondition: the month has that day.
inline Day day_of(CivilDate date) {
  assert(chrono_date(date).ok());
  return chrono_date(date);
}
inline bool is_valid(CivilDate date) {
  return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         (date.day <= 28 || (date.day <= 31 && chrono_date(date).ok()));
}
// For digits that could as well be something else than a year.
inline bool is_likely_year(int year) { return year >= 1900 && year < 2200; }
int days_in_month(int year, int month);
// Stops at the month's end: 31 August and one month is 30 September. Throws far outside the years 1 to 9999.
Day add_months(Day day, std::int64_t months);

// The stretch of time that a written value stands for.
enum class Precision : std::uint8_t {
  kYear,   // only where the caller allows years
  kMonth,  // only where the caller allows months
  kDay,
  kSecond,
  kTick,  // a microsecond, a millisecond where times count those, or one under time_format=number
};

// A time as it was read.
struct Time {
  Instant instant;
  std::int32_t offset_seconds = 0;  // of the clock that gives it its day: time_zone's, else the one it was written by
  Precision precision = Precision::kDay;
  bool has_offset = false;        // the cell fixes the instant by itself, as Unix and Julian times do too
  std::uint16_t nanoseconds = 0;  // past `instant`, below 1000; they only order times

  Instant clock() const { return instant + std::chrono::seconds{offset_seconds}; }
  // The date that decides the calendar period.
  Day written_day() const { return day_of(clock()); }
};

// An integer that orders times: to the nanosecond in the years 1700 to 2240, and to the microsecond in the others.
std::int64_t order_key(Time time);

enum class DateOrder : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };
enum class CountUnit : std::uint8_t { kNanosecond, kMicrosecond, kMillisecond, kSecond, kMinute, kHour, kDay };
std::chrono::nanoseconds length_of(CountUnit unit);

// The option time_format: how numbers stand for times.
struct TimeEncoding {
  enum Kind : std::uint8_t { kText, kUnixSeconds, kUnixMilliseconds, kJulianDay, kExcel, kNumber, kSince };

  // NOLINTNEXTLINE(google-explicit-constructor): each kind but kSince is a whole encoding
  constexpr TimeEncoding(Kind named = kText) : kind(named) {
    if (kind == kUnixSeconds) unit = CountUnit::kSecond;
    if (kind == kUnixMilliseconds) unit = CountUnit::kMillisecond;
    if (kind == kJulianDay || kind == kExcel) unit = CountUnit::kDay;
    if (kind == kJulianDay) epoch = kJulianEpoch;
    if (kind == kExcel) epoch = kExcelEpoch;
    counts_local_time = kind == kExcel;
  }
  explicit constexpr TimeEncoding(int code) : TimeEncoding(static_cast<Kind>(code)) {}
  TimeEncoding(CountUnit counted, Time since)
      : kind(kSince), unit(counted), counts_local_time(!since.has_offset), epoch(since.instant) {}

  bool operator==(const TimeEncoding&) const = default;
  // Can a value stand for a whole day?
  bool has_dates() const { return kind == kText || unit == CountUnit::kDay; }
  // And is that a day of any zone, unlike a Julian day?
  bool has_local_dates() const { return kind == kText || (has_dates() && counts_local_time); }

  Kind kind;
  CountUnit unit = CountUnit::kMicrosecond;
  bool counts_local_time = false;  // a count is a time with no offset
  Instant epoch = {};
};

struct TimeRules;

// The options that say how times are spelled; see time_format.h. Pass it by reference where it is used for each row.
struct TimeFormat {
  DateOrder date_order = DateOrder::kUnknown;
  TimeEncoding encoding = TimeEncoding::kText;
  std::shared_ptr<const TimeRules> rules = {};  // null where all are at their defaults
};

// The length of a day in UTC, a second or a tick.
Duration length_of(Precision precision, TimeEncoding encoding);

// Writes times into its own buffer: a result lasts until the next call. Throws outside the years 1 to 9999.
class TimeWriter {
 public:
  std::string_view date(Day day);
  // YYYY-MM-DD HH:MM:SS, with a fraction of three or six digits where there is one.
  std::string_view timestamp(Instant instant);
  // The time on its own clock, and that clock's offset: 2024-02-01 00:30:00+01:00.
  std::string_view local_timestamp(Time time);
  // A number in a numeric encoding; else a date if the precision is a day and the instant a midnight; else a timestamp.
  Value write(Instant instant, Precision precision, TimeEncoding encoding);

 private:
  std::array<char, 40> buffer_{};
};

}  // namespace almanac

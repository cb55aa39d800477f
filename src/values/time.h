// Days and instants, and how they are written.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>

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
// Precondition: is_valid(date).
inline Day day_of(CivilDate date) { return chrono_date(date); }
inline bool is_valid(CivilDate date) {
  return date.year >= 1 && date.year <= 9999 && date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         (date.day <= 28 || (date.day <= 31 && chrono_date(date).ok()));
}
int days_in_month(int year, int month);
// Stops at the month's end: 31 August and one month is 30 September. Throws far outside the years 1 to 9999.
Day add_months(Day day, std::int64_t months);

// The stretch of time that a written value stands for.
enum class Precision : std::uint8_t {
  kMonth,  // only where the caller allows months
  kDay,
  kSecond,
  kTick,  // a microsecond, a millisecond under unixepoch_ms, or one under time_format=number
};

// A time as it was read.
struct Time {
  Instant instant;
  std::int32_t offset_seconds = 0;
  Precision precision = Precision::kDay;
  bool has_offset = false;  // also true for Unix and Julian times, which are instants by definition

  // The date as written, which decides the calendar period.
  Day written_day() const { return day_of(instant + std::chrono::seconds{offset_seconds}); }
};

enum class DateOrder : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };
enum class TimeEncoding : std::uint8_t { kText, kUnixSeconds, kUnixMilliseconds, kJulianDay, kExcel, kNumber };

// The options date_order and time_format.
struct TimeFormat {
  DateOrder date_order = DateOrder::kUnknown;
  TimeEncoding encoding = TimeEncoding::kText;
};

// The first instant after the stretch that `time` stands for: the half-open form of a closed `to`.
Instant end_of(Time time, TimeEncoding encoding);
// The length of a day, a second or a tick.
Duration length_of(Precision precision, TimeEncoding encoding);

// Writes times into its own buffer: a result lasts until the next call. Throws outside the years 1 to 9999.
class TimeWriter {
 public:
  std::string_view date(Day day);
  // YYYY-MM-DD HH:MM:SS, with a fraction of three or six digits where there is one.
  std::string_view timestamp(Instant instant);
  // A number in a numeric encoding; else a date if the precision is a day and the instant a midnight; else a timestamp.
  Value write(Instant instant, Precision precision, TimeEncoding encoding);

 private:
  std::array<char, 32> buffer_{};
};

}  // namespace almanac

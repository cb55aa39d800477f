#include "values/time.h"

#include <date/date.h>

#include <algorithm>
#include <cstring>

#include "values/error.h"

namespace almanac {
namespace {

constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i) pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  return pairs;
}();

template <int kEvenWidth>
void put_digits(char* out, unsigned number) {
  if constexpr (kEvenWidth > 2) put_digits<kEvenWidth - 2>(out, number / 100);
  std::memcpy(out + kEvenWidth - 2, kDigitPairs[kEvenWidth > 2 ? number % 100 : number].data(), 2);
}

// Whole units are integers.
Value count_of(Duration since_epoch, Duration unit) {
  if (since_epoch % unit == Duration::zero()) return Value::of_integer(since_epoch / unit);
  return Value::of_real(static_cast<double>(since_epoch.count()) / static_cast<double>(unit.count()));
}

[[noreturn]] void out_of_years() { throw Error("a time falls outside the years 0001 to 9999; use a smaller offset"); }

}  // namespace

int days_in_month(int year, int month) {
  return static_cast<int>(static_cast<unsigned>((date::year{year} / month / date::last).day()));
}

Day add_months(Day day, std::int64_t months) {
  constexpr std::int64_t kMostMonths = 12 * std::int64_t{11'000};
  constexpr std::chrono::days kMargin{366 * 10'000};
  if (months < -kMostMonths || months > kMostMonths || day < kFirstDay - kMargin || day > kLastDay + kMargin)
    out_of_years();
  const date::year_month_day moved = date::year_month_day{date::sys_days{day}} + date::months{months};
  return moved.ok() ? date::sys_days{moved} : date::sys_days{moved.year() / moved.month() / date::last};
}

Duration length_of(Precision precision, TimeEncoding encoding) {
  if (precision == Precision::kSecond) return std::chrono::seconds{1};
  if (precision != Precision::kTick) return std::chrono::days{1};
  return encoding == TimeEncoding::kUnixMilliseconds ? Duration{1000} : Duration{1};
}

Instant end_of(Time time, TimeEncoding encoding) {
  if (time.precision == Precision::kMonth) return add_months(day_of(time.instant), 1);
  return time.instant + length_of(time.precision, encoding);
}

std::string_view TimeWriter::date(Day day) {
  if (day < kFirstDay || day > kLastDay) out_of_years();
  const CivilDate civil = civil_date(day);
  put_digits<4>(buffer_.data(), civil.year);
  put_digits<2>(&buffer_[5], civil.month);
  put_digits<2>(&buffer_[8], civil.day);
  buffer_[4] = buffer_[7] = '-';
  return {buffer_.data(), 10};
}

std::string_view TimeWriter::timestamp(Instant instant) {
  const Day day = day_of(instant);
  date(day);
  const date::hh_mm_ss<Duration> clock{instant - day};
  buffer_[10] = ' ';
  buffer_[13] = buffer_[16] = ':';
  put_digits<2>(&buffer_[11], static_cast<unsigned>(clock.hours().count()));
  put_digits<2>(&buffer_[14], static_cast<unsigned>(clock.minutes().count()));
  put_digits<2>(&buffer_[17], static_cast<unsigned>(clock.seconds().count()));
  const auto fraction = static_cast<unsigned>(clock.subseconds().count());
  if (fraction == 0) return {buffer_.data(), 19};
  buffer_[19] = '.';
  put_digits<6>(&buffer_[20], fraction);
  return {buffer_.data(), fraction % 1000 == 0 ? 23U : 26U};
}

Value TimeWriter::write(Instant instant, Precision precision, TimeEncoding encoding) {
  const Duration since_1970 = instant.time_since_epoch();
  switch (encoding) {
    case TimeEncoding::kNumber:
      return Value::of_integer(since_1970.count());
    case TimeEncoding::kUnixSeconds:
      return count_of(since_1970, std::chrono::seconds{1});
    case TimeEncoding::kUnixMilliseconds:
      return count_of(since_1970, std::chrono::milliseconds{1});
    case TimeEncoding::kJulianDay:
      return Value::of_real(count_of(instant - kJulianEpoch, std::chrono::days{1}).number());
    case TimeEncoding::kExcel: {
      const bool before_phantom = instant < kExcelEpoch + std::chrono::days{kExcelPhantomDay + 1};
      return count_of(instant - kExcelEpoch - std::chrono::days{before_phantom ? 1 : 0}, std::chrono::days{1});
    }
    case TimeEncoding::kText:
      break;
  }
  const Day day = day_of(instant);
  return Value::of_text(precision <= Precision::kDay && instant == day ? date(day) : timestamp(instant));
}

}  // namespace almanac

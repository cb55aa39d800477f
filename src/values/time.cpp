#include "values/time.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "values/date_library.h"
#include "values/error.h"
#include "values/time_format.h"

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
Value count_of(Duration since_epoch, CountUnit counted) {
  const std::int64_t count = since_epoch.count();
  if (counted == CountUnit::kNanosecond) {
    return std::abs(count) < INT64_MAX / 1000 ? Value::of_integer(count * 1000)
                                              : Value::of_real(static_cast<double>(count) * 1000);
  }
  const std::int64_t unit = length_of(counted).count() / 1000;
  if (count % unit == 0) return Value::of_integer(count / unit);
  return Value::of_real(static_cast<double>(count) / static_cast<double>(unit));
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

std::int64_t order_key(Time time) {
  constexpr std::int64_t kReach = 8'700'000'000'000'000;  // microseconds from 1970 whose nanoseconds leave room
  const std::int64_t count = time.instant.time_since_epoch().count();
  const std::int64_t near = std::clamp(count, -kReach, kReach);
  return near * 1000 + (count - near) + (std::abs(count) < kReach ? time.nanoseconds : 0);
}

std::chrono::nanoseconds length_of(CountUnit unit) {
  using namespace std::chrono_literals;
  constexpr std::array<std::chrono::nanoseconds, 7> kLengths{1ns, 1us, 1ms, 1s, 1min, 1h, 24h};
  return kLengths[static_cast<std::size_t>(unit)];
}

Duration length_of(Precision precision, TimeEncoding encoding) {
  assert(precision >= Precision::kDay);
  if (precision == Precision::kSecond) return std::chrono::seconds{1};
  if (precision != Precision::kTick) return std::chrono::days{1};
  return encoding.unit == CountUnit::kMillisecond ? Duration{1000} : Duration{1};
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

std::string_view TimeWriter::local_timestamp(Time time) {
  std::size_t size = timestamp(time.clock()).size();
  const auto seconds = static_cast<unsigned>(std::abs(time.offset_seconds));
  const auto put = [&](char mark, unsigned number) {
    buffer_[size] = mark;
    put_digits<2>(&buffer_[size + 1], number);
    size += 3;
  };
  put(time.offset_seconds < 0 ? '-' : '+', seconds / 3600);
  put(':', seconds / 60 % 60);
  if (seconds % 60 != 0) put(':', seconds % 60);
  return {buffer_.data(), size};
}

Value TimeWriter::write(Instant instant, Precision precision, TimeEncoding encoding) {
  if (encoding.kind == TimeEncoding::kText) {
    const Day day = day_of(instant);
    return Value::of_text(precision <= Precision::kDay && instant == day ? date(day) : timestamp(instant));
  }
  if (encoding.kind == TimeEncoding::kNumber) return Value::of_integer(instant.time_since_epoch().count());
  if (encoding.kind == TimeEncoding::kExcel && instant < kExcelEpoch + std::chrono::days{kExcelPhantomDay + 1}) {
    instant -= std::chrono::days{1};
  }
  const Value count = count_of(instant - encoding.epoch, encoding.unit);
  return encoding.kind == TimeEncoding::kJulianDay ? Value::of_real(count.number()) : count;
}

}  // namespace almanac

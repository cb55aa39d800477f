#include "values/written_time.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kDayNames{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

// The position, from 1, of the name that `word` is or abbreviates; else 0.
int named_by(std::string_view word, std::span<const std::string_view> names) {
  if (word.size() < 3) return 0;
  const auto found =
      std::ranges::find_if(names, [&](auto name) { return same_name(name.substr(0, word.size()), word); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

int decimal(std::string_view digits) {
  int number = 0;
  for (const char c : digits) number = number * 10 + (c - '0');
  return number;
}

// Reads two digits at a time from fixed places, and leaves the question whether they were digits for the end.
class DigitPairs {
 public:
  explicit DigitPairs(std::string_view text) : text_(text) {}

  int operator()(std::size_t at) { return digit(at) * 10 + digit(at + 1); }
  bool all_digits() const { return greatest_ <= 9; }

 private:
  int digit(std::size_t at) {
    const auto value = static_cast<std::uint8_t>(text_[at] - '0');
    greatest_ = std::max(greatest_, value);
    return value;
  }

  std::string_view text_;
  std::uint8_t greatest_ = 0;
};

class TimeScanner {
 public:
  TimeScanner(std::string_view text, DateConventions conventions) : rest_(text), conventions_(conventions) {}

  std::optional<WrittenTime> read() {
    if (!date()) return std::nullopt;
    if (date_.day == kNoDay) {
      date_.day = 1;
      if (!rest_.empty() || !is_valid(date_)) return std::nullopt;
      return WrittenTime{{.instant = day_of(date_), .precision = without_day_}};
    }
    if (!rest_.empty() && !(clock() && zone() && after_zone() && rest_.empty())) return std::nullopt;
    if (!is_valid(date_)) return std::nullopt;
    Time time{.instant = day_of(date_)};
    if (clock_ && !add_clock(time, *clock_, has_fraction_)) return std::nullopt;
    if (offset_ && !set_offset(time, *offset_)) return std::nullopt;
    return WrittenTime{time, std::string(abbreviation_)};
  }

 private:
  static constexpr int kNoDay = -1;

  bool date() {
    const std::string_view start = rest_;
    if (named_by(letters(), kDayNames) == 0) rest_ = start;
    if (rest_.size() != start.size()) skip(" ,.");
    if (!rest_.empty() && is_letter(rest_.front())) return month_name_first();
    const std::string_view first = digits();
    if (first.size() >= 6 && first.size() <= 8) return packed(decimal(first.substr(0, 4)), first.substr(4));
    if (first.size() == 4) return year_first(decimal(first));
    return (first.size() == 1 || first.size() == 2) && year_last(decimal(first));
  }

  // 20240305, 2024065 and 202403
  bool packed(int year, std::string_view rest) {
    date_.year = year;
    // Seven digits with another year are sooner a Julian day, or a date that has lost a zero.
    if (rest.size() == 3) return is_likely_year(year) && day_of_year(decimal(rest));
    date_ = {year, decimal(rest.substr(0, 2)), rest.size() == 4 ? decimal(rest.substr(2)) : kNoDay};
    // 092004 is sooner September 2004 than April 920.
    return rest.size() == 4 || year < 100 || year >= 1300;
  }

  // January 5, 2024 and Jan 2024
  bool month_name_first() {
    date_.month = named_by(letters(), kMonthNames);
    skip(" ,.-/'");
    if (rest_.size() == 2) return year();
    if (field(date_.year, 4, 4)) return true;
    if (!field(date_.day, 1, 2)) return false;
    ordinal_ending();
    year_follows_clock_ = rest_.substr(0, 4).find(':') != std::string_view::npos;
    if (year_follows_clock_) return true;
    skip(" ,.-/");
    return year();
  }

  // 2024-03-05, 2024/3/5, 2024-Mar-05, 2024-W10-2, 2024-065, 2024-03 and 2024
  bool year_first(int year) {
    date_.year = year;
    if (rest_.empty()) {
      date_.month = 1;
      without_day_ = Precision::kYear;
      return true;
    }
    if (word("-W") || word("W")) return day_of_week();
    const char separator = one_of("-/.");
    if (separator == 0) return false;
    if (int number = 0; separator == '-' && field(number, 3, 3)) return day_of_year(number);
    if (!field(date_.month, 1, 2)) date_.month = named_by(letters(), kMonthNames);
    if (rest_.empty()) return separator != '.';  // 2024.1 may be October, as a number
    return one_of({&separator, 1}) != 0 && field(date_.day, 1, 2);
  }

  bool day_of_year(int number) {
    const int year =
        std::exchange(date_, civil_date(day_of(CivilDate{date_.year, 1, 1}) + std::chrono::days{number - 1})).year;
    return date_.year == year;
  }

  // An ISO week is in the year of its Thursday, and the first holds 4 January.
  bool day_of_week() {
    int week = 0;
    int weekday = 0;
    if (field(week, 3, 3)) {
      weekday = week % 10;
      week /= 10;
    } else if (!field(week, 2, 2) || one_of("-") == 0 || !field(weekday, 1, 1)) {
      return false;
    }
    const Day fourth = day_of(CivilDate{date_.year, 1, 4});
    const Day thursday =
        fourth + std::chrono::days{7 * (week - 1) + 4} - std::chrono::days{std::chrono::weekday{fourth}.iso_encoding()};
    const bool exists = weekday >= 1 && weekday <= 7 && civil_date(thursday).year == date_.year;
    date_ = civil_date(thursday + std::chrono::days{weekday - 4});
    return exists;
  }

  // 05.03.2024, 03/05/2024, 5 Mar 2024 and 03.2024
  bool year_last(int first) {
    ordinal_ending();
    const char separator = one_of("-/.");
    skip(" ");
    if (const std::string_view name = letters(); !name.empty()) {
      date_ = {0, named_by(name, kMonthNames), first};
      skip(" ,.-/");
      return year();
    }
    if (separator == 0) return false;
    date_.month = first;
    if (field(date_.year, 4, 4)) return true;
    if (!field(date_.day, 1, 2) || one_of({&separator, 1}) == 0) return false;
    skip(" ");
    if (conventions_.order == DateOrder::kUnknown && !(separator == '.' && conventions_.points_day_first)) return false;
    if (conventions_.order != DateOrder::kMonthFirst) std::swap(date_.day, date_.month);
    return year();
  }

  bool year() {
    if (field(date_.year, 4, 4)) return true;
    if (conventions_.first_year == 0 || !field(date_.year, 2, 2)) return false;
    date_.year = full_year(date_.year, conventions_.first_year);
    return true;
  }

  bool clock() {
    const bool after_t = one_of("Tt") != 0;
    if (!after_t && !skip(" ,\t")) return false;
    word("at ");
    ClockTime& clock = clock_.emplace();
    bool is_whole = after_t;  // an hour alone needs the T before it, or AM or PM after it
    if (int packed = 0; after_t && field(packed, 6, 6)) {
      clock = {packed / 10000, packed / 100 % 100, packed % 100, fraction()};
    } else if (after_t && field(packed, 4, 4)) {
      clock = {packed / 100, packed % 100};
    } else if (!field(clock.hour, 1, 2)) {
      return false;
    } else if (one_of(":") != 0) {
      is_whole = true;
      if (!field(clock.minute, 1, 2)) return false;
      if (one_of(":") != 0) {
        if (!field(clock.second, 1, 2)) return false;
        clock.nanosecond = fraction();
      }
    }
    skip_space();
    const char half = half_of_day();
    if (half == 0) return is_whole;
    return std::exchange(clock.hour, clock.hour % 12 + (half == 'p' ? 12 : 0)) <= 12;
  }

  // In nanoseconds. Further digits are dropped.
  int fraction() {
    if (rest_.size() < 2 || !is_digit(rest_[1]) || one_of(".,") == 0) return 0;
    const std::string_view places = digits().substr(0, 9);
    int nanoseconds = decimal(places);
    for (std::size_t i = places.size(); i < 9; ++i) nanoseconds *= 10;
    has_fraction_ = true;
    return nanoseconds;
  }

  char half_of_day() {
    const std::string_view before = rest_;
    for (const std::string_view half : {"am", "pm", "a.m.", "p.m."}) {
      if (word(half) && (next_letters().empty() || is_utc_name(next_letters()))) return half.front();
      rest_ = before;  // AMT is a zone
    }
    return 0;
  }

  bool zone() {
    skip_space();
    const std::string_view name = letters();
    if (!name.empty() && !is_utc_name(name)) {
      abbreviation_ = name;
      return name.size() >= 3 && name.size() <= 5;
    }
    if (!name.empty()) offset_.emplace(0);
    const char sign = one_of("+-");
    if (sign == 0) return true;
    int hours = 0;
    int minutes = 0;
    int odd_seconds = 0;
    if (field(hours, 4, 4)) {
      minutes = hours % 100;
      hours /= 100;
    } else if (!field(hours, 1, 2) || (one_of(":") != 0 && !field(minutes, 2, 2)) ||
               (one_of(":") != 0 && !field(odd_seconds, 2, 2))) {
      return false;
    }
    offset_.emplace((sign == '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + odd_seconds));
    return minutes < 60 && odd_seconds < 60;
  }

  // The year of Fri Jan 05 14:30:00 UTC 2024. Or what adds nothing to an offset: Java's [Europe/Paris], JavaScript's
  // (Central European Time), and Go's CET m=+0.001, whose name may be a number such as +0545.
  bool after_zone() {
    skip_space();
    if (year_follows_clock_) return field(date_.year, 4, 4);
    if (!offset_ || rest_.empty()) return true;
    if ((rest_.front() == '[' && rest_.back() == ']') || (rest_.front() == '(' && rest_.back() == ')')) {
      rest_ = {};
      return true;
    }
    if (one_of("+-") != 0) return repeats_offset() && monotonic_clock();
    const std::size_t size = letters().size();
    return size >= 3 && size <= 5 && monotonic_clock();
  }

  bool repeats_offset() {
    const std::string_view name = digits();
    const std::int64_t minutes = std::chrono::abs(offset_.value_or(std::chrono::seconds{0})).count() / 60;
    return (name.size() == 2 || name.size() == 4) &&
           decimal(name) * (name.size() == 2 ? 100 : 1) == minutes / 60 * 100 + minutes % 60;
  }

  bool monotonic_clock() { return !word(" m=") || skip("+-0123456789."); }

  void ordinal_ending() {
    for (const std::string_view ending : {"st", "nd", "rd", "th"}) {
      if (word(ending)) return;
    }
  }

  // A whole run of digits, if it has that many.
  bool field(int& number, std::size_t fewest, std::size_t most) {
    const std::string_view before = rest_;
    const std::string_view found = digits();
    const bool fits = found.size() >= fewest && found.size() <= most;
    if (fits) number = decimal(found);
    if (!fits) rest_ = before;
    return fits;
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view digits() { return take(std::ranges::find_if_not(rest_, is_digit) - rest_.begin()); }
  std::string_view next_letters() const { return {rest_.begin(), std::ranges::find_if_not(rest_, is_letter)}; }
  std::string_view letters() { return take(next_letters().size()); }
  bool skip(std::string_view characters) { return !take(rest_.find_first_not_of(characters)).empty(); }
  void skip_space() {
    while (const std::size_t size = leading_space(rest_)) take(size);
  }
  bool word(std::string_view text) {
    return same_name(rest_.substr(0, text.size()), text) && !take(text.size()).empty();
  }
  char one_of(std::string_view characters) {
    return !rest_.empty() && std::ranges::count(characters, rest_.front()) > 0 ? take(1).front() : '\0';
  }

  std::string_view rest_;
  DateConventions conventions_;
  CivilDate date_{0, 0, kNoDay};
  Precision without_day_ = Precision::kMonth;
  bool year_follows_clock_ = false;
  std::optional<ClockTime> clock_;
  bool has_fraction_ = false;
  std::optional<std::chrono::seconds> offset_;
  std::string_view abbreviation_;
};

}  // namespace

std::optional<WrittenTime> parse_written_time(std::string_view text, DateConventions conventions) {
  return TimeScanner(text, conventions).read();
}

bool add_clock(Time& time, ClockTime clock, bool has_fraction) {
  const bool ends_day = clock.hour == 24 && clock.minute == 0 && clock.second == 0 && clock.nanosecond == 0;
  if ((clock.hour > 23 && !ends_day) || clock.minute > 59 || clock.second > 60) return false;
  const bool leaps = clock.second == 60;
  if (leaps) clock = {clock.hour, clock.minute, 59, 999'999'999};
  time.instant += std::chrono::seconds{clock.hour * 3600 + clock.minute * 60 + clock.second};
  time.instant += Duration{clock.nanosecond / 1000};
  time.nanoseconds = static_cast<std::uint16_t>(clock.nanosecond % 1000);
  time.precision = has_fraction || leaps ? Precision::kTick : Precision::kSecond;
  return true;
}

bool set_offset(Time& time, std::chrono::seconds offset) {
  time.has_offset = true;
  time.offset_seconds = static_cast<std::int32_t>(offset.count());
  time.instant -= offset;
  time.precision = std::max(time.precision, Precision::kSecond);
  return std::chrono::abs(offset) < std::chrono::days{1};
}

bool is_utc_name(std::string_view abbreviation) {
  return same_name(abbreviation, "z") || same_name(abbreviation, "utc") || same_name(abbreviation, "gmt");
}

Day parse_canonical_date(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return kNoDate;
  DigitPairs pair{text};
  const CivilDate date{pair(0) * 100 + pair(2), pair(5), pair(8)};
  return pair.all_digits() && is_valid(date) ? day_of(date) : kNoDate;
}

std::optional<Time> parse_canonical_timestamp(std::string_view text) {
  if (text.size() != 19) return std::nullopt;
  if ((text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':') return std::nullopt;
  const Day day = parse_canonical_date(text.substr(0, 10));
  DigitPairs pair{text};
  const int hour = pair(11);
  const int minute = pair(14);
  const int second = pair(17);
  if (day == kNoDate || !pair.all_digits() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return Time{.instant = day + std::chrono::seconds{hour * 3600 + minute * 60 + second},
              .precision = Precision::kSecond};
}

}  // namespace almanac

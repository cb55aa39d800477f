#include "values/written_time.h"

#include <algorithm>
#include <array>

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
  TimeScanner(std::string_view text, DateOrder order) : rest_(text), order_(order) {}

  std::optional<Time> read(Months months) {
    if (!date()) return std::nullopt;
    if (date_.day == kNoDay) {
      date_.day = 1;
      if (months == Months::kRefused || !rest_.empty() || !is_valid(date_)) return std::nullopt;
      return Time{.instant = day_of(date_), .precision = Precision::kMonth};
    }
    if (!is_valid(date_)) return std::nullopt;
    time_.instant = day_of(date_);
    if (!rest_.empty() && !(clock() && zone() && rest_.empty())) return std::nullopt;
    return time_;
  }

 private:
  static constexpr int kNoDay = -1;

  bool date() {
    const std::string_view start = rest_;
    if (named_by(letters(), kDayNames) == 0) rest_ = start;
    if (rest_.size() != start.size()) skip(" ,.");
    if (!rest_.empty() && is_letter(rest_.front())) return month_name_first();
    const std::string_view first = digits();
    if (first.size() == 8 || first.size() == 6) {
      date_ = {decimal(first.substr(0, 4)), decimal(first.substr(4, 2)),
               first.size() == 8 ? decimal(first.substr(6)) : kNoDay};
      // 092004 is sooner September 2004 than April 920.
      return first.size() == 8 || date_.year < 100 || date_.year >= 1300;
    }
    if (first.size() == 4) return year_first(decimal(first));
    return (first.size() == 1 || first.size() == 2) && year_last(decimal(first));
  }

  // January 5, 2024 and Jan 2024
  bool month_name_first() {
    date_.month = named_by(letters(), kMonthNames);
    skip(" ,.-/");
    if (field(date_.year, 4, 4)) return true;
    if (!field(date_.day, 1, 2)) return false;
    ordinal_ending();
    skip(" ,.-/");
    return field(date_.year, 4, 4);
  }

  // 2024-03-05, 2024/3/5, 2024-Mar-05 and 2024-03
  bool year_first(int year) {
    date_.year = year;
    const char separator = one_of("-/.");
    if (separator == 0) return false;
    if (!field(date_.month, 1, 2)) date_.month = named_by(letters(), kMonthNames);
    if (rest_.empty()) return separator != '.';  // 2024.1 may be October, as a number
    return one_of({&separator, 1}) != 0 && field(date_.day, 1, 2);
  }

  // 05.03.2024, 03/05/2024, 5 Mar 2024 and 03.2024
  bool year_last(int first) {
    ordinal_ending();
    const char separator = one_of("-/.");
    skip(" ");
    if (const std::string_view name = letters(); !name.empty()) {
      date_ = {0, named_by(name, kMonthNames), first};
      skip(" ,.-/");
      return field(date_.year, 4, 4);
    }
    if (separator == 0) return false;
    date_.month = first;
    if (field(date_.year, 4, 4)) return true;
    if (!field(date_.day, 1, 2) || one_of({&separator, 1}) == 0) return false;
    skip(" ");
    if (order_ == DateOrder::kUnknown && separator != '.') return false;
    if (order_ != DateOrder::kMonthFirst) std::swap(date_.day, date_.month);
    return field(date_.year, 4, 4);
  }

  bool clock() {
    const bool after_t = one_of("Tt") != 0;
    if (!after_t && !skip(" ,\t")) return false;
    int hour = 0;
    int minute = 0;
    int second = 0;
    bool has_minutes = true;
    if (int packed = 0; after_t && field(packed, 6, 6)) {
      hour = packed / 10000;
      minute = packed / 100 % 100;
      second = packed % 100;
      fraction();
    } else {
      if (!field(hour, 1, 2)) return false;
      has_minutes = one_of(":") != 0;
      if (has_minutes && !field(minute, 1, 2)) return false;
      if (has_minutes && one_of(":") != 0) {
        if (!field(second, 1, 2)) return false;
        fraction();
      }
    }
    skip_space();
    const char half = half_of_day();
    if (half == 0 ? !has_minutes : hour > 12) return false;
    if (half != 0) hour = hour % 12 + (half == 'p' ? 12 : 0);
    if (time_.precision != Precision::kTick) time_.precision = Precision::kSecond;
    const bool ends_day = hour == 24 && minute == 0 && second == 0 && time_.instant == day_of(date_);
    time_.instant += std::chrono::seconds{hour * 3600 + minute * 60 + second};
    return (hour < 24 || ends_day) && minute < 60 && second < 60;
  }

  // Digits past the microsecond are dropped.
  void fraction() {
    if (rest_.size() < 2 || !is_digit(rest_[1]) || one_of(".,") == 0) return;
    const std::string_view places = digits().substr(0, 6);
    int microseconds = decimal(places);
    for (std::size_t i = places.size(); i < 6; ++i) microseconds *= 10;
    time_.instant += Duration{microseconds};
    time_.precision = Precision::kTick;
  }

  char half_of_day() {
    for (const std::string_view half : {"am", "pm", "a.m.", "p.m."}) {
      if (word(half)) return half.front();
    }
    return 0;
  }

  bool zone() {
    skip_space();
    time_.has_offset = word("z") || word("utc") || word("gmt");
    const char sign = one_of("+-");
    if (sign == 0) return true;
    int hours = 0;
    int minutes = 0;
    if (field(hours, 4, 4)) {
      minutes = hours % 100;
      hours /= 100;
    } else if (!field(hours, 1, 2) || (one_of(":") != 0 && !field(minutes, 2, 2))) {
      return false;
    }
    time_.has_offset = true;
    time_.offset_seconds = (sign == '-' ? -60 : 60) * (hours * 60 + minutes);
    time_.instant -= std::chrono::seconds{time_.offset_seconds};
    return hours < 24 && minutes < 60;
  }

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
  std::string_view letters() { return take(std::ranges::find_if_not(rest_, is_letter) - rest_.begin()); }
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
  DateOrder order_;
  CivilDate date_{0, 0, kNoDay};
  Time time_;
};

}  // namespace

std::optional<Time> parse_written_time(std::string_view text, DateOrder order, Months months) {
  return TimeScanner(text, order).read(months);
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

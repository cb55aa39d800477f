#include "derive/spelling.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr std::chrono::days kLargestOffset{1};
// A time outside these is treated as unbounded, so that every bound has a four-digit year.
constexpr Interval kSeekable{kFirstDay + std::chrono::years{1001}, kLastDay - std::chrono::years{2}};

// Bounds never look like numbers, which a column's affinity would convert. ':' follows '9', and '!' precedes '-'.
struct Stretch {
  std::string from;
  std::string to;
};

// All text that starts with a year of this century, such as "20".
Stretch century(const std::string& digits) { return {digits + "00!", digits + "9:"}; }

std::vector<std::string> centuries_beside(const std::string& date) {
  std::vector<std::string> all{"19", "20", date.substr(0, 2)};
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

// Leaving out its zeros moves a month or a day later in the order, never earlier.
void add_earlier_than(Day day, std::vector<Stretch>& irrelevant) {
  const std::string date(TimeWriter().date(day));
  const std::string year_before = std::to_string(civil_date(day).year - 1);
  for (const std::string& digits : centuries_beside(date)) {
    irrelevant.push_back({century(digits).from, std::min(century(digits).to, year_before + "~")});
  }
  irrelevant.push_back({date.substr(0, 5) + "0", date});
}

// Only months and days of two digits are passed over.
void add_later_than(Day day, std::vector<Stretch>& irrelevant) {
  const std::string date(TimeWriter().date(day));
  const auto add_pairs = [&](std::size_t length, std::string_view tens) {
    for (const char digit : tens) {
      const std::string prefix = date.substr(0, length) + digit;
      irrelevant.push_back({std::max(prefix + "0", date.substr(0, length + 2) + "~"), prefix + ":"});
    }
  };
  add_pairs(8, "0123");
  add_pairs(5, "01");
  const std::string year_after = std::to_string(civil_date(day).year + 1);
  for (const std::string& digits : centuries_beside(date)) {
    irrelevant.push_back({std::max(century(digits).from, year_after + "!"), century(digits).to});
  }
}

std::vector<ValueRange> text_ranges(Interval interval) {
  std::vector<Stretch> irrelevant;
  if (kSeekable.contains(interval.from)) add_earlier_than(day_of(interval.from - kLargestOffset), irrelevant);
  if (kSeekable.contains(interval.to)) add_later_than(day_of(interval.to + kLargestOffset), irrelevant);
  std::vector<ValueRange> ranges(1);
  for (const Stretch& stretch : irrelevant) {
    if (stretch.from >= stretch.to) continue;
    ranges.back().to.assign(Value::of_text(stretch.from));
    ranges.push_back({OwnedValue(Value::of_text(stretch.to)), {}});
  }
  return ranges;
}

}  // namespace

std::string ValueRange::condition(const std::string& column, std::size_t first) const {
  return (from.get().is_null() ? "" : " AND " + column + " >= ?" + std::to_string(first)) +
         (to.get().is_null() ? "" : " AND " + column + " < ?" + std::to_string(first + 1));
}

std::vector<ValueRange> ranges_holding(Interval interval, TimeEncoding encoding, Affinity affinity, bool canonical) {
  // Numbers that are held as text do not sort.
  if (encoding != TimeEncoding::kText && affinity == Affinity::kText) return {{}};
  if (encoding == TimeEncoding::kText && !canonical) return text_ranges(interval);
  // Numbers are rounded, and Excel's may be local times.
  Duration margin = std::chrono::seconds{encoding == TimeEncoding::kText ? 0 : 1};
  if (encoding == TimeEncoding::kExcel) margin = kLargestOffset;
  const auto bound = [&](Instant time, Duration beyond) {
    return kSeekable.contains(time) ? OwnedValue(TimeWriter().write(time + beyond, Precision::kTick, encoding))
                                    : OwnedValue();
  };
  std::vector<ValueRange> ranges{{bound(interval.from, -margin), bound(interval.to, margin)}};
  if (!canonical && !ranges[0].to.get().is_null()) ranges.push_back({OwnedValue(Value::of_text("")), {}});
  return ranges;
}

std::optional<Style> style_of(Value cell, const Time& time) {
  if (cell.is_number()) return Style{0, 0, time.has_offset};
  constexpr std::string_view kPattern = "0000-00-00?00:00";
  constexpr std::size_t kSeparator = kPattern.find('?');
  const std::string_view text = cell.bytes();
  if (text.size() != kSeparator && text.size() < kPattern.size()) return std::nullopt;
  for (std::size_t i = 0; i < std::min(text.size(), kPattern.size()); ++i) {
    if (i != kSeparator && (is_digit(text[i]) ? '0' : text[i]) != kPattern[i]) return std::nullopt;
  }
  if (text.find_first_of("Mm") != std::string_view::npos) return std::nullopt;  // AM or PM
  return Style{text.size() > kSeparator ? text[kSeparator] : ' ', time.offset_seconds, time.has_offset};
}

}  // namespace almanac::derive

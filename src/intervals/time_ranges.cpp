#include "intervals/time_ranges.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::chrono::days kLargestOffset{1};
// The week date 2020-W53-7 lies in 2021.
constexpr std::chrono::days kWeekOverhang{3};
// A time outside these is treated as unbounded, so that every bound has a four-digit year.
constexpr Interval kSeekable{kFirstDay + std::chrono::years{1001}, kLastDay - std::chrono::years{2}};

// Bounds never look like numbers, which a column's affinity would convert. ':' follows '9', and '!' precedes '-'.
struct TextRange {
  std::string from;
  std::string to;
};

// All text that starts with a year of this century, such as "20".
TextRange century(const std::string& digits) { return {digits + "00!", digits + "9:"}; }

std::vector<std::string> centuries_beside(const std::string& date) {
  std::vector<std::string> all{"19", "20", date.substr(0, 2)};
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

// Only the dates of a month are passed over: 2024-065, the year's 65th day, sorts among those of June.
void add_months(const std::string& date, int first, int last, std::vector<TextRange>& irrelevant) {
  for (int month = first; month <= last; ++month) {
    const std::string prefix = date.substr(0, 5) + (month < 10 ? "0" : "") + std::to_string(month);
    irrelevant.push_back({prefix + "-", prefix + "."});
  }
}

// Leaving out its zero moves a day later in the order, never earlier.
void add_earlier_than(Day day, std::vector<TextRange>& irrelevant) {
  const std::string date(TimeWriter().date(day));
  const std::string year_before = std::to_string(civil_date(day - kWeekOverhang).year - 1);
  for (const std::string& digits : centuries_beside(date)) {
    irrelevant.push_back({century(digits).from, std::min(century(digits).to, year_before + "~")});
  }
  add_months(date, 1, civil_date(day).month - 1, irrelevant);
  irrelevant.push_back({date.substr(0, 8), date});
}

// Only days of two digits are passed over.
void add_later_than(Day day, std::vector<TextRange>& irrelevant) {
  const std::string date(TimeWriter().date(day));
  for (const char tens : {'0', '1', '2', '3'}) {
    const std::string prefix = date.substr(0, 8) + tens;
    irrelevant.push_back({std::max(prefix + "0", date + "~"), prefix + ":"});
  }
  add_months(date, civil_date(day).month + 1, 12, irrelevant);
  const std::string year_after = std::to_string(civil_date(day + kWeekOverhang).year + 1);
  for (const std::string& digits : centuries_beside(date)) {
    irrelevant.push_back({std::max(century(digits).from, year_after + "!"), century(digits).to});
  }
}

std::vector<ValueRange> text_ranges(Interval interval) {
  std::vector<TextRange> irrelevant;
  if (kSeekable.contains(interval.from)) add_earlier_than(day_of(interval.from - kLargestOffset), irrelevant);
  if (kSeekable.contains(interval.to)) add_later_than(day_of(interval.to + kLargestOffset), irrelevant);
  std::vector<ValueRange> ranges(1);
  for (const TextRange& stretch : irrelevant) {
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

bool can_seek_times(const TimeFormat& format, Affinity affinity, bool canonical) {
  // Numbers that are held as text do not sort.
  if (format.encoding.kind != TimeEncoding::kText) return affinity != Affinity::kText;
  return canonical || (!rules_of(format).pattern && rules_of(format).first_year == 0);
}

std::vector<ValueRange> ranges_holding(Interval interval, const TimeFormat& format, Affinity affinity, bool canonical) {
  const TimeEncoding encoding = format.encoding;
  if (!can_seek_times(format, affinity, canonical)) return {{}};
  if (encoding.kind == TimeEncoding::kText && !canonical) return text_ranges(interval);
  // Numbers are rounded, and some count local time.
  Duration margin = std::chrono::seconds{encoding.kind == TimeEncoding::kText ? 0 : 1};
  if (encoding.counts_local_time) margin = kLargestOffset;
  const auto bound = [&](Instant time, Duration beyond) {
    return kSeekable.contains(time) ? OwnedValue(TimeWriter().write(time + beyond, Precision::kTick, encoding))
                                    : OwnedValue();
  };
  std::vector<ValueRange> ranges{{bound(interval.from, -margin), bound(interval.to, margin)}};
  if (!canonical && !ranges[0].to.get().is_null()) ranges.push_back({OwnedValue(Value::of_text("")), {}});
  return ranges;
}

std::optional<TimeStyle> style_of(Value cell, const Time& time) {
  if (cell.is_number()) return TimeStyle{0, 0, time.has_offset};
  constexpr std::string_view kPattern = "0000-00-00?00:00";
  constexpr std::size_t kSeparator = kPattern.find('?');
  const std::string_view text = cell.bytes();
  if (text.size() != kSeparator && text.size() < kPattern.size()) return std::nullopt;
  for (std::size_t i = 0; i < std::min(text.size(), kPattern.size()); ++i) {
    if (i != kSeparator && (is_digit(text[i]) ? '0' : text[i]) != kPattern[i]) return std::nullopt;
  }
  if (text.find_first_of("Mm") != std::string_view::npos) return std::nullopt;  // AM or PM
  return TimeStyle{text.size() > kSeparator ? text[kSeparator] : ' ', time.has_offset ? time.offset_seconds : 0,
                   time.has_offset};
}

}  // namespace almanac

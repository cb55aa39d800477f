#include "intervals/time_ranges.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

#include "derive/shortcuts.h"
#include "values/time_parser.h"

namespace almanac::derive {
namespace {

using namespace std::chrono_literals;

bool is_read(const std::vector<ValueRange>& ranges, Value cell) {
  return std::ranges::any_of(ranges, [&](const ValueRange& range) {
    return compare(range.from.get(), cell) <= 0 && (range.to.get().is_null() || compare(cell, range.to.get()) < 0);
  });
}

std::vector<std::string> spellings_of(Day day) {
  const CivilDate date = civil_date(day);
  const std::string iso(TimeWriter().date(day));
  const std::string year = iso.substr(0, 4);
  const std::string month = iso.substr(5, 2);
  const std::string of_month = iso.substr(8);
  const std::string short_month = std::to_string(date.month);
  const std::string short_day = std::to_string(date.day);
  const auto padded = [](auto number, std::size_t digits) { return std::to_string(1000 + number).substr(4 - digits); };
  const auto in_year = [](Day of) { return (of - day_of({civil_date(of).year, 1, 1})).count(); };
  const int weekday = static_cast<int>(std::chrono::weekday(day).iso_encoding());
  const Day thursday = day + std::chrono::days{4 - weekday};
  return {iso,
          year + "-" + padded(in_year(day) + 1, 3),
          year + month + of_month + "T235959-1200",
          std::to_string(civil_date(thursday).year) + "-W" + padded(in_year(thursday) / 7 + 1, 2) + "-" +
              std::to_string(weekday),
          iso + "T00:00+14:00",
          iso + " 23:59:59-12:00",
          " " + iso,
          year + month + of_month,
          year + "/" + month + "/" + of_month,
          of_month + "." + month + "." + year,
          year + "-" + short_month + "-" + short_day + " 9:00",
          year + "-" + month + "-" + short_day + "T9:00",
          year + "-" + short_month + "-" + of_month};
}

TEST(RangesHolding, MissNoSpelling) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    const Day day = day_of({1890, 1, 1}) + std::chrono::days{random() % 80'000};
    for (const std::string& text : spellings_of(day)) {
      const ParsedTime parsed = parse_time(Value::of_text(text), {});
      ASSERT_EQ(parsed.outcome, Outcome::kOk) << text;
      const Interval around{parsed.time.instant - 1h * (random() % 50), parsed.time.instant + 1h * (1 + random() % 50)};
      ASSERT_TRUE(is_read(ranges_holding(around, {}, Affinity::kText), Value::of_text(text))) << text;
    }
  }
}

TEST(RangesHolding, PassOverDistantTimestamps) {
  const Day day = day_of({2024, 3, 15});
  const auto ranges = ranges_holding({day, day + 1h}, {}, Affinity::kText);
  for (int distance = -800; distance <= 800; ++distance) {
    const bool read = is_read(ranges, Value::of_text(TimeWriter().timestamp(day + 24h * distance + 12h)));
    EXPECT_EQ(read, std::abs(distance) <= 1) << distance;
  }
}

TEST(LastDay, AgreesWithTheParserOrDeclines) {
  const Value noted = Value::of_text("2024-02-29 13:05:09");
  LastDay last;
  last.note(noted, parse_time(noted, {}).time);
  int answered = 0;
  for (std::size_t at = 0; at < noted.bytes().size(); ++at) {
    for (int c = 0; c < 256; ++c) {
      std::string text(noted.bytes());
      text[at] = static_cast<char>(c);
      const Instant quick = last.read(Value::of_text(text));
      if (quick == kForever) continue;
      ++answered;
      const ParsedTime parsed = parse_time(Value::of_text(text), {});
      EXPECT_TRUE(parsed.outcome == Outcome::kOk && parsed.time.instant == quick) << text;
    }
  }
  EXPECT_EQ(answered, 13 + 3 + 10 + 2 * (6 + 10));
}

}  // namespace
}  // namespace almanac::derive

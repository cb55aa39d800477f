#include "vector/counted_times.h"

#include <gtest/gtest.h>

#include <tuple>

#include "values/time_parser.h"
#include "vector/narrowing.h"

namespace almanac {
namespace {

auto parts_of(const Time& time) {
  return std::tuple(time.instant, time.offset_seconds, time.precision, time.has_offset, time.nanoseconds);
}

TEST(CountedTimes, AreWhatTheParserReads) {
  std::vector<Value> cells;
  for (const char* text : {"2024-03-05", "0001-01-01", "1969-12-31 23:59", "2024-03-05T00:00Z", "2024-03-05 00:00:00",
                           "9999-12-31T23:59:59Z", "2024-03-05 00:00:00.000", "1960-03-05T14:30:00.250000Z"})
    cells.push_back(Value::of_text(text));
  for (const std::int64_t count :
       std::initializer_list<std::int64_t>{0, -1, 86'400, 20240305, 1'709'649'000'250, INT64_MIN})
    cells.push_back(Value::of_integer(count));
  std::vector<TimeFormat> formats{with_rules({}, {.first_year = 1950}),
                                  with_rules({}, {.missing_words = {"2024-03-05"}})};
  for (int kind = TimeEncoding::kText; kind < TimeEncoding::kSince; ++kind)
    formats.push_back({.encoding = TimeEncoding(kind)});
  int counted_cells = 0;
  for (const TimeFormat& format : formats) {
    for (const Value& cell : cells) {
      Vector vector;
      ASSERT_TRUE(narrow_numbers({&cell, 1}, vector) || narrow_times({&cell, 1}, vector));
      const std::optional<CountedTimes> counted = CountedTimes::of(vector, format);
      if (!counted) continue;
      ++counted_cells;
      const ParsedTime parsed = parse_time(cell, format);
      ASSERT_EQ(parsed.outcome, Outcome::kOk) << literal(cell);
      EXPECT_TRUE(parts_of(counted->time(vector.numbers()[0])) == parts_of(parsed.time)) << literal(cell);
    }
  }
  EXPECT_GT(counted_cells, 45);
}

}  // namespace
}  // namespace almanac

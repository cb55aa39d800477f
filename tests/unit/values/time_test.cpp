#include <gtest/gtest.h>

#include "values/time_parser.h"

namespace almanac {
namespace {

std::string read_time(std::string_view text, const TimeFormat& format = {}) {
  const ParsedTime parsed = parse_time(Value::of_text(text), format);
  if (parsed.outcome != Outcome::kOk) return "unreadable";
  return std::string(TimeWriter().write(parsed.time.instant, parsed.time.precision, TimeEncoding::kText).bytes());
}

TEST(Time, EveryDayIsReadAsItIsWritten) {
  TimeWriter writer;
  for (Day day = kFirstDay; day <= kLastDay; day += std::chrono::days{97}) {
    ASSERT_EQ(parse_time(Value::of_text(writer.date(day)), {}).time.instant, day);
  }
}

TEST(Time, ReadsClocks) {
  EXPECT_EQ(read_time("2024-03-05 12:05 AM"), "2024-03-05 00:05:00");
  EXPECT_EQ(read_time("Tue, 5th March 2024 12 p.m."), "2024-03-05 12:00:00");
  EXPECT_EQ(read_time("20240305T143000,5"), "2024-03-05 14:30:00.500");
  EXPECT_EQ(read_time("2024-03-05 24:00"), "2024-03-06 00:00:00");
  EXPECT_EQ(read_time("1969-12-31 23:59:59.9999999"), "1969-12-31 23:59:59.999999");
}

TEST(Time, RefusesWhatDoesNotExistOrIsUnclear) {
  for (const char* text :
       {"2023-02-29", "2024-13-01", "0000-01-01", "2024-03-05 24:01", "2024-03-05 13:00 pm", "03/04/2024", "5.3.24",
        "2024-03", "2024-03-05 10:00 EST", "9999-12-31 23:00-02:00", "now"}) {
    EXPECT_EQ(read_time(text), "unreadable") << text;
  }
}

TEST(Time, KeepsTheDateAsWrittenBesideTheInstant) {
  const Time time = parse_time(Value::of_text("2024-01-01T00:30+02:00"), {}).time;
  EXPECT_EQ(TimeWriter().timestamp(time.instant), "2023-12-31 22:30:00");
  EXPECT_EQ(TimeWriter().date(time.written_day()), "2024-01-01");
}

TEST(Time, SkipsTheDayThatExcelInvented) {
  const TimeFormat excel{.encoding = TimeEncoding::kExcel};
  EXPECT_EQ(read_time("59", excel), "1900-02-28");
  EXPECT_EQ(read_time("60", excel), "unreadable");
  EXPECT_EQ(read_time("61", excel), "1900-03-01");
}

TEST(Time, AddingMonthsStopsAtTheMonthsEnd) {
  EXPECT_EQ(add_months(day_of(CivilDate{2024, 8, 31}), 1), day_of(CivilDate{2024, 9, 30}));
  EXPECT_EQ(add_months(day_of(CivilDate{2024, 2, 29}), -12), day_of(CivilDate{2023, 2, 28}));
}

TEST(Duration, KeepsMonthsApartFromFixedTime) {
  const CalendarDuration duration = parse_duration("1 year 1.5 Hours").value_or(CalendarDuration{});
  EXPECT_EQ(duration.months, 12);
  EXPECT_EQ(duration.fixed, std::chrono::minutes{90});
  for (const char* text : {"", "5", "-1 day", "0.5 months", "5 m", "10001 years"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

}  // namespace
}  // namespace almanac

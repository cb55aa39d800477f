#include "values/number.h"

#include <gtest/gtest.h>

namespace almanac {
namespace {

std::string read_number(std::string_view text, char decimal_mark = 0) {
  const ParsedNumber parsed = parse_number(Value::of_text(text), {.decimal_mark = decimal_mark});
  if (parsed.outcome == Outcome::kOk) return literal(parsed.number);
  if (parsed.outcome == Outcome::kBlank) return "blank";
  return parsed.outcome == Outcome::kNoDigits ? "no digits" : "unreadable";
}

TEST(Number, IsARealOnlyWithAPointOrAnExponent) {
  EXPECT_EQ(read_number(" +12\t"), "12");
  EXPECT_EQ(read_number("\uff0d\uff11\uff12\uff0e\uff15"), "-12.5");
  EXPECT_EQ(read_number("12."), "12.0");
  EXPECT_EQ(read_number("12E2"), "1200.0");
  EXPECT_EQ(read_number("-9223372036854775808"), "-9223372036854775808");
}

TEST(Number, TellsBlanksFromWordsFromUnreadableDigits) {
  for (const char* text : {"", " \r\n", "\u00a0"}) EXPECT_EQ(read_number(text), "blank") << text;
  for (const char* text : {"n/a", "-", ".", "inf", "NaN"}) EXPECT_EQ(read_number(text), "no digits") << text;
  for (const char* text : {"1,234", "$5", "12 kg", "0x10", "1e", "+-1", "1 2", "5%", "9223372036854775808"}) {
    EXPECT_EQ(read_number(text), "unreadable") << text;
  }
}

TEST(Number, GroupsThousandsOnlyWhereThreeDigitsFollow) {
  EXPECT_EQ(read_number("-1.234.567,25", ','), "-1234567.25");
  EXPECT_EQ(read_number("1\u202f234", ','), "1234");
  EXPECT_EQ(read_number("1'234.5", '.'), "1234.5");
  for (const char* text : {"1,23", "1,2345", "1234,567", "0,125", ",123", "1.5,000"}) {
    EXPECT_EQ(read_number(text, '.'), "unreadable") << text;
  }
}

TEST(Number, MissingValuesMatchInAnySpelling) {
  NumberFormat format;
  format.missing_values = {OwnedValue(Value::of_integer(-9999)), OwnedValue(Value::of_text("NA"))};
  EXPECT_TRUE(is_missing(Value::of_real(-9999), format));
  EXPECT_TRUE(is_missing(Value::of_text(" -9999.00"), format));
  EXPECT_TRUE(is_missing(Value::of_text("na "), format));
  EXPECT_FALSE(is_missing(Value::of_integer(9999), format));
}

}  // namespace
}  // namespace almanac

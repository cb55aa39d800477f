#include "values/fields.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace almanac {
namespace {

std::string encoded_in_hex(const std::vector<Value>& fields) {
  std::string hex;
  append_hex(hex, FieldEncoder().encode(fields));
  return hex;
}

TEST(Fields, HaveATagALengthAndAPayload) {
  EXPECT_EQ(encoded_in_hex({Value{}}), "00");
  EXPECT_EQ(encoded_in_hex({Value::of_integer(-4), Value::of_text("")}), "01000000022d340100000000");
  EXPECT_EQ(encoded_in_hex({Value::of_real(0.5)}), "02000000083fe0000000000000");
  EXPECT_EQ(encoded_in_hex({Value::of_blob("a")}), "030000000161");
}

TEST(Fields, SurviveTheMoveToLongStorage) {
  const std::string text(1000, 'x');
  FieldEncoder encoder;
  const std::vector<Value> fields{Value::of_real(0.5), Value{}, Value::of_text(text), Value::of_blob(text)};
  const std::vector<Value> decoded = decode_fields(encoder.encode(fields));
  ASSERT_EQ(decoded.size(), fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) EXPECT_EQ(literal(decoded[i]), literal(fields[i]));
}

TEST(Fields, AreTheSameWhenTheirEncodingsAre) {
  const std::vector<Value> values{Value{},
                                  Value::of_integer(7),
                                  Value::of_real(7),
                                  Value::of_text("7"),
                                  Value::of_blob("7"),
                                  Value::of_real(7.5),
                                  Value::of_text("7.5"),
                                  Value::of_integer(INT64_MAX),
                                  Value::of_real(0x1p63)};
  for (const Value a : values) {
    for (const Value b : values) {
      EXPECT_EQ(same_field(a, b), encoded_in_hex({a}) == encoded_in_hex({b})) << literal(a) << " " << literal(b);
    }
  }
}

}  // namespace
}  // namespace almanac

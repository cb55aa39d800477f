#include "keys/key_json.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "values/fields.h"

namespace almanac {
namespace {

TEST(KeyJson, GivesEveryFieldBack) {
  std::mt19937_64 random(1);
  KeyJsonReader reader;
  std::string json;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes(random() % 9, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    const double real = std::bit_cast<double>(random());
    const std::vector<Value> fields{Value::of_text(bytes), Value::of_blob(bytes), Value{},
                                    Value::of_integer(static_cast<std::int64_t>(random())),
                                    Value::of_real(std::isnan(real) ? -HUGE_VAL : real)};
    write_key_json(fields, json);
    ASSERT_EQ(FieldEncoder().encode(reader.read(json)), FieldEncoder().encode(fields)) << json;
  }
}

TEST(KeyJson, ReadsWhatOtherWritersWrite) {
  KeyJsonReader reader;
  std::string json;
  write_key_json(reader.read(R"( [ "\u00e9\u20ac\ud83d\ude00\/", true, false, 1E2, { "hex" : "0A" } ] )"), json);
  EXPECT_EQ(json, R"(["é€😀/",1,0,100.0,{"hex":"0a"}])");
}

TEST(KeyJson, RefusesAllElse) {
  KeyJsonReader reader;
  for (const char* json :
       {"", "[]", "1", "[1", "[1,]", "[1] x", "[[1]]", "[01]", "[-]", R"(["a)", R"(["\x"])", R"(["\)", R"(["\u12"])",
        R"(["\ud83d"])", R"(["\ude00"])", R"([{"hex":"a"}])", R"([{"a":1}])"}) {
    EXPECT_TRUE(reader.read(json).empty()) << json;
  }
}

}  // namespace
}  // namespace almanac

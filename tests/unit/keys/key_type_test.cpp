#include "keys/key_type.h"

#include <gtest/gtest.h>

#include "keys/key_cache.h"
#include "values/error.h"

namespace almanac {
namespace {

TEST(KeyType, RunsOutRatherThanWrapping) {
  EXPECT_EQ(KeyType{.first = 5}.after(std::nullopt), 5);
  EXPECT_EQ(KeyType{}.after(INT64_MAX - 1), INT64_MAX);
  EXPECT_THROW(KeyType{}.after(INT64_MAX), Error);
  EXPECT_THROW((KeyType{.integers = kTinyInt, .increment = -1}.after(0)), Error);
}

TEST(KeyType, UuidsStartWithTheMillisecondAndSortByTime) {
  const Instant now{Duration{0x0123456789ab * 1000 + 500}};
  EXPECT_EQ(uuid_v7(now, {'\xff', 1, 2, 3, 4, 5, 6, 7}), "01234567-89ab-7800-bf01-020304050607");
  EXPECT_LT(uuid_v7(now, {'\xff'}), uuid_v7(now + Duration{1}, {}));
}

TEST(KeyCache, FillsUpAtItsCap) {
  KeyCache cache;
  std::string identity(KeyCache::kMostBytes / 16, 'x');
  for (int key = 0; key < 16; ++key) {
    EXPECT_FALSE(cache.is_full());
    identity[0] = static_cast<char>(key);
    cache.put(identity, Value::of_integer(key));
  }
  EXPECT_TRUE(cache.is_full());
  EXPECT_EQ(cache.find(identity).integer(), 15);
}

}  // namespace
}  // namespace almanac

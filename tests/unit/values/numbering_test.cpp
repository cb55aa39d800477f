#include "values/numbering.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace almanac::timeseries {
namespace {

TEST(Numbering, KeepsNumbersWhenKeysTurnOutToBeScattered) {
  std::mt19937_64 random(1);
  Numbering numbering;
  std::map<std::uint64_t, std::uint32_t> expected;
  for (int i = 0; i < 120'000; ++i) {
    // Too far apart for a window at first, then mostly close together.
    const std::uint64_t key = i < 30'000 || i % 9 == 0 ? random() % 20'000 * 1000 : random() % 100'000 - 50'000;
    const std::uint32_t number = expected.try_emplace(key, expected.size()).first->second;
    ASSERT_EQ(numbering.number(key), number);
    ASSERT_EQ(numbering.key(number), key);
  }
}

}  // namespace
}  // namespace almanac::timeseries

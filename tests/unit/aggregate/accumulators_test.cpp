#include "aggregate/accumulators.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <string>

#include "aggregate/sliding.h"
#include "values/error.h"

namespace almanac {
namespace {

template <class Summary>
Summary of_reals(std::initializer_list<double> reals) {
  Summary summary;
  for (const double x : reals) summary.add(Value::of_real(x));
  return summary;
}

TEST(Sum, OverflowsOnlyIfTheResultDoes) {
  Sum sum;
  sum.add(Value::of_integer(INT64_MAX));
  sum.add(Value::of_integer(1));
  EXPECT_THROW(sum.total(), Error);
  EXPECT_EQ(sum.mean().real(), 0x1p62);
  sum.add(Value::of_integer(-2));
  EXPECT_EQ(sum.total().integer(), INT64_MAX - 1);
}

TEST(Sum, KeepsSmallTermsThroughAMerge) {
  Sum sum = of_reals<Sum>({1e20, 1});
  sum.merge(of_reals<Sum>({2, -1e20}));
  EXPECT_EQ(sum.total().real(), 3);
}

TEST(Sum, OfOppositeInfinitiesIsNull) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(of_reals<Sum>({kInfinity, 1}).total().real(), kInfinity);
  EXPECT_TRUE(of_reals<Sum>({kInfinity, -kInfinity}).total().is_null());
}

TEST(Extremes, PrefersTheIntegerInEitherOrder) {
  Extremes extremes = of_reals<Extremes>({2});
  extremes.add(Value::of_integer(2));
  extremes.add(Value::of_real(2));
  EXPECT_TRUE(extremes.min().is_integer());
  EXPECT_TRUE(extremes.max().is_integer());
}

TEST(VarianceState, IsExactFarFromZero) {
  VarianceState spread = of_reals<VarianceState>({1e15 + 1});
  EXPECT_TRUE(spread.sample().is_null());
  spread.merge(of_reals<VarianceState>({1e15 + 3, 1e15 + 2}));
  EXPECT_EQ(spread.sample().real(), 1);
}

TEST(Sliding, MergesTheQueueInOrder) {
  struct Letters {
    std::string text;
    void merge(const Letters& later) { text += later.text; }
  };
  std::mt19937 random(1);
  Sliding<Letters> sliding;
  std::string expected;
  for (int step = 0; step < 2000; ++step) {
    if (!expected.empty() && random() % 2 == 0) {
      sliding.pop();
      expected.erase(0, 1);
    } else {
      expected += static_cast<char>('a' + step % 26);
      sliding.push({{expected.back()}});
    }
    ASSERT_EQ(sliding.total().text, expected);
  }
}

}  // namespace
}  // namespace almanac

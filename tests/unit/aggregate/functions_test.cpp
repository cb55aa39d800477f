#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "aggregate/function.h"
#include "aggregate/grouping_set.h"
#include "aggregate/sliding.h"
#include "aggregate/sliding_aggregates.h"
#include "aggregate/sort_key.h"
#include "aggregate/sum.h"
#include "values/error.h"
#include "values/sort_order.h"
#include "vector/narrowing.h"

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

TEST(Sum, RoundsALargeExactTotalOnce) {
  Sum sum = of_reals<Sum>({0.000001});
  sum.add(Value::of_integer((std::int64_t{1} << 53) + 1));  // halfway between two doubles, but for that millionth
  EXPECT_EQ(sum.total().real(), 0x1p53 + 2);
}

// Each number goes into a state of its own, and those are combined.
Value combined(std::string_view function, std::initializer_list<Value> numbers) {
  const std::unique_ptr<AggregateStates> states = find_aggregate(function)->make({});
  states->grow(2);
  for (const Value number : numbers) {
    states->reset(1);
    states->update(1, {{&number, 1}}, 0, 1);
    states->combine(0, 1);
  }
  return states->finalize(0);
}

TEST(ExtremeNumbers, PreferTheIntegerInEitherOrder) {
  for (const char* function : {"least_number", "greatest_number"}) {
    EXPECT_TRUE(combined(function, {Value::of_real(2), Value::of_integer(2), Value::of_real(2)}).is_integer());
  }
}

TEST(StdDev, IsExactFarFromZero) {
  EXPECT_TRUE(combined("std_dev", {Value::of_real(1e15 + 1)}).is_null());
  EXPECT_EQ(combined("std_dev", {Value::of_real(1e15 + 1), Value::of_real(1e15 + 3), Value::of_real(1e15 + 2)}).real(),
            1);
  EXPECT_EQ(combined("std_dev",
                     {Value::of_integer(INT64_MAX), Value::of_integer(INT64_MAX - 2), Value::of_integer(INT64_MAX - 1)})
                .real(),
            1);
}

TEST(StdDev, ServesNumbersWhoseSquaresAreNoDoubles) {
  for (const double unit : {0x1p-1000, 0x1p1000}) {
    EXPECT_EQ(combined("std_dev", {Value::of_real(0), Value::of_real(unit), Value::of_real(-unit)}).real(), unit);
  }
}

TEST(Median, OfHugeNumbersDoesNotOverflow) {
  EXPECT_TRUE(combined("median", {}).is_null());
  EXPECT_EQ(combined("median", {Value::of_real(0x1.8p1023), Value::of_real(0x1p1023)}).real(), 0x1.4p1023);
}

// Every way to a value, for every function in the registry, against one update over the same rows.
class EveryFunction : public testing::TestWithParam<const AggregateFunction*> {
 protected:
  static constexpr std::uint32_t kStates = 40;
  static constexpr std::size_t kRowsEach = 5;

  EveryFunction() {
    for (std::int64_t row = 0; row < std::int64_t{kStates * kRowsEach}; ++row) {
      values_.push_back(below(5) == 0 ? Value{} : Value::of_real(below(40) / 4.0));
      keys_.push_back(Value::of_blob(std::string_view("abcdef").substr(below(6), 1)));
      places_.push_back({Instant{Duration{row / 3}}, 0, row});
      owners_.push_back(static_cast<StateId>(row / kRowsEach));
    }
    states_->grow(kStates + 1);
    std::vector<std::uint32_t> rows;
    select_all(values_.size(), rows);
    Vector typed;
    EXPECT_TRUE(narrow_numbers(values_, typed));
    states_->update(rows, owners_, {typed, keys_, places_});
    std::iota(list_.begin(), list_.end(), 0);
  }

  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  AggregateInput input() const { return {values_, keys_, places_}; }
  static std::unique_ptr<AggregateStates> make() { return GetParam()->make({.constant = 30}); }

  void expect_of(const std::vector<StateId>& members, Value found) const {
    const std::unique_ptr<AggregateStates> direct = make();
    direct->grow(1);
    for (const StateId member : members) direct->update(0, input(), member * kRowsEach, (member + 1) * kRowsEach);
    EXPECT_EQ(literal(found), literal(direct->finalize(0)));
  }
  void expect_of(StateRun run, Value found) const {
    expect_of({list_.begin() + run.from, list_.begin() + run.to}, found);
  }

  std::vector<StateRun> wandering_runs() {
    std::vector<StateRun> runs;
    for (StateRun run; runs.size() < 100; runs.push_back(run)) {
      run.to = run.to == kStates ? below(kStates) + 1 : std::min(run.to + below(3) + 1, kStates);
      run.from = std::min(run.from + below(2), run.to - 1);
    }
    return runs;
  }

  std::mt19937 random_{1};
  std::vector<Value> values_;
  std::vector<Value> keys_;
  std::vector<RowPlace> places_;
  std::vector<StateId> owners_;
  std::vector<StateId> list_ = std::vector<StateId>(kStates);
  std::unique_ptr<AggregateStates> states_ = make();
};

TEST_P(EveryFunction, CombinesSerializedStatesInAnyOrder) {
  const std::unique_ptr<AggregateStates> other = make();
  other->grow(2);
  std::ranges::shuffle(list_, random_);
  for (const StateId state : list_) {
    std::string bytes;
    Serializer out(bytes);
    states_->serialize(state, out);
    Deserializer whole(bytes);
    other->deserialize(0, whole);
    EXPECT_TRUE(whole.at_end());
    Deserializer cut(std::string_view(bytes).substr(0, bytes.size() - 1));
    EXPECT_THROW(other->deserialize(1, cut), MalformedBytes);
    states_->combine(kStates, state);
  }
  expect_of(list_, other->finalize(0));
  expect_of(list_, states_->finalize(kStates));
}

TEST_P(EveryFunction, FollowsStatesThatComeAndGo) {
  const std::unique_ptr<AggregateWindow> window = states_->window(AggregateWindow::Removal::kAnyOrder);
  std::vector<StateId> members;
  std::vector<std::uint32_t> tickets(kStates);
  for (int step = 0; step < 300; ++step) {
    const StateId state = below(kStates);
    if (std::erase(members, state) > 0) {
      window->remove(state, tickets[state]);
    } else {
      tickets[state] = window->add(members.emplace_back(state));
    }
    expect_of(members, window->value());
  }
}

TEST(HolisticFunctions, HeedInterruptsWithinOneLargeState) {
  struct Interrupted : InterruptCheck {
    void check() override { throw Error("interrupted"); }
  };
  constexpr std::size_t kRows = 20'000;
  std::vector<std::string> names;
  for (std::size_t row = 0; row < kRows; ++row) names.push_back(std::to_string(row));
  std::vector<Value> keys;
  keys.reserve(kRows);
  for (const std::string& name : names) keys.push_back(Value::of_blob(name));
  const std::vector<Value> numbers(kRows, Value::of_integer(1));
  const std::vector<RowPlace> places(kRows);
  for (const char* name : {"median", "closing", "sum_once"}) {
    const std::unique_ptr<AggregateStates> states = find_aggregate(name)->make({});
    states->grow(1);
    states->update(0, {numbers, keys, places}, 0, kRows);
    const StateId only = 0;
    const StateRun run{0, 1};
    Value value;
    Arena arena;
    Interrupted interrupts;
    EXPECT_THROW(states->evaluate({&only, 1}, {&run, 1}, {&value, 1}, arena, interrupts), Error) << name;
  }
}

TEST_P(EveryFunction, AggregatesRunsAndRanges) {
  const std::vector<StateRun> runs = wandering_runs();
  std::vector<Value> values(runs.size());
  Arena arena;
  InterruptCheck interrupts;
  states_->evaluate(list_, runs, values, arena, interrupts);
  const std::unique_ptr<AggregateRanges> ranges = states_->ranges(list_);
  RangeAggregate rows(*GetParam(), {.constant = 30});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!GetParam()->looks_back) expect_of(runs[i], values[i]);
    states_->reset(kStates);
    ranges->combine(kStates, runs[i]);
    expect_of(runs[i], states_->finalize(kStates));
    expect_of(runs[i], rows.over(input(), runs[i].from * kRowsEach, runs[i].to * kRowsEach));
  }
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryFunction,
                         testing::ValuesIn(aggregate_functions().begin(), aggregate_functions().end()),
                         [](const auto& tested) { return std::string(tested.param->name); });

TEST(SortKey, OrdersAsValuesDo) {
  using namespace std::string_view_literals;
  std::vector<Value> values{Value{}, Value::of_blob("a")};
  for (const std::int64_t n : {INT64_MIN, INT64_MIN + 1, std::int64_t{-1}, std::int64_t{0}, INT64_MAX - 1, INT64_MAX})
    values.push_back(Value::of_integer(n));
  for (const double x : {-1e300, -0x1p63, -1.0, -0.0, 0.5, 0x1p63}) values.push_back(Value::of_real(x));
  for (const std::string_view text : {""sv, "a"sv, "A "sv, "a "sv, "a\0"sv, "a\1"sv, "\xc3\xa9"sv})
    values.push_back(Value::of_text(text));
  for (const Collation collation : {Collation::kBinary, Collation::kNoCase, Collation::kRTrim}) {
    const auto key = [&](Value value) {
      SortKey made;
      made.add(value, collation, true);
      made.add(Value::of_integer(1), collation);
      return std::string(made.bytes());
    };
    for (const Value a : values) {
      for (const Value b : values) EXPECT_EQ(key(a) > key(b), compare(a, b, collation) < 0) << literal(a) << literal(b);
    }
  }
}

TEST(SortOrder, ReadsTextAsWhatItStandsFor) {
  const SortTerm term{0, Collation::kBinary, false};
  const auto before = [&](std::string_view a, std::string_view b) {
    return compare(sort_value(Value::of_text(a), term), sort_value(Value::of_text(b), term)) < 0;
  };
  EXPECT_TRUE(before(" ", "-1"));
  EXPECT_TRUE(before("9", "10"));
  EXPECT_TRUE(before("31 Jan 2024", "1 Feb 2024"));
  EXPECT_TRUE(before("2024-01-01T09:00+02:00", "2024-01-01 08:00"));
  EXPECT_TRUE(before("item 10", "item 9"));
  EXPECT_THROW(before("1,5", "2"), Error);
}

TEST(GroupingSet, JoinsTheDetailsThatDifferOnlyInWhatIsTotalledOver) {
  Groups details({Collation::kBinary, Collation::kBinary});
  for (const int n : {11, 21, 12}) details.insert(std::vector{Value::of_integer(n / 10), Value::of_integer(n % 10)});
  InterruptCheck interrupts;
  const GroupingSet set(std::vector<GroupedInput>{{&details, {0, 1}}}, details.collations(), 1, interrupts);
  EXPECT_EQ(set.groups().size(), 2);
  EXPECT_EQ(set.group_of(2, 0), set.group_of(0, 0));
  std::vector<Value> dimensions(2);
  set.groups().get(set.group_of(1, 0), dimensions);
  EXPECT_EQ(dimensions[0].integer(), 2);
  EXPECT_TRUE(dimensions[1].is_null());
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

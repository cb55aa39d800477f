#include <gtest/gtest.h>

#include <random>
#include <set>

#include "intervals/coverage.h"
#include "intervals/sweep.h"

namespace almanac {
namespace {

using Entries = std::vector<IntervalEntry>;

Instant tick(std::int64_t count) { return Instant{Duration{count}}; }
Span ticks(std::int64_t from, std::int64_t to) { return {{tick(from)}, {tick(to)}}; }

// Key 0 is an even history, key 1 a very uneven one, key 2 has no rows, and those of key 3 nest.
Entries random_entries(std::mt19937& random) {
  Entries entries;
  for (std::int64_t i = 0; i < 60; ++i) {
    const auto from = static_cast<std::int64_t>(random() % 300);
    entries.push_back({{tick(5 * i), i == 59 ? kForever : tick(5 * i + 4)}, 0});
    entries.push_back({{tick(i * i * i / 600), tick(i * i * i / 600 + 2)}, 1});
    entries.push_back({{tick(from), tick(from + 1 + static_cast<std::int64_t>(random() % 80))}, 3});
  }
  std::shuffle(entries.begin(), entries.end(), random);
  for (std::uint32_t row = 0; row < entries.size(); ++row) entries[row].row = row;
  return entries;
}

std::set<std::uint32_t> rows_meeting(const Entries& entries, std::uint32_t key, Interval probe) {
  std::set<std::uint32_t> rows;
  for (const IntervalEntry& entry : entries) {
    if (entry.key == key && entry.interval.to > probe.from && entry.interval.from < probe.to) rows.insert(entry.row);
  }
  return rows;
}

TEST(IntervalIndex, FindsWhatAScanFinds) {
  std::mt19937 random(1);
  InterruptCheck interrupts;
  const Entries entries = random_entries(random);
  const IntervalIndex index(entries, interrupts);
  for (std::uint32_t key = 0; key < 5; ++key) {
    for (std::int64_t from = -5; from < 400; ++from) {
      const Interval probe{tick(from), tick(from - 3 + static_cast<std::int64_t>(random() % 20))};
      std::set<std::uint32_t> found;
      index.search(key, probe, [&](const IntervalEntry& entry) { return found.insert(entry.row).second; });
      ASSERT_EQ(found, rows_meeting(entries, key, probe)) << key << " " << from;
    }
  }
}

TEST(IntervalIndex, FindsTheVersionsThatHoldManyDatesAtOnce) {
  std::mt19937 random(4);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  Entries entries;
  for (std::uint32_t key = 0; key < 40; ++key) {
    std::int64_t end = 0;
    for (std::uint32_t versions = key % 8 * key; versions > 0; --versions) {
      const std::int64_t from = end + below(2);
      end = from + 1 + (key % 2 == 0 ? 2 : below(1 + below(20)));
      const Instant to = versions == 1 && key % 3 == 0 ? kForever : tick(end);
      entries.push_back({{tick(from), to}, key, static_cast<std::uint32_t>(entries.size())});
    }
  }
  std::vector<std::uint32_t> keys{kNoKey, 3};
  std::vector<KeyDates> dates{KeyDates::at(tick(5)), KeyDates::blank()};
  while (keys.size() < 3000) {
    keys.push_back(below(42));
    const Instant first = tick(std::int64_t{below(1 + below(1500))} - 3);
    dates.push_back({first, first + Duration{below(3)}});
  }
  InterruptCheck interrupts;
  std::vector<std::uint32_t> rows = keys;
  IntervalIndex(entries, interrupts).find_holding(rows, dates);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::set<std::uint32_t> holding = rows_meeting(entries, keys[i], dates[i].as_probe());
    ASSERT_EQ(rows[i], holding.empty() ? kNoRow : *holding.begin()) << i;
  }
}

TEST(IntervalIndex, StopsWhenAsked) {
  std::mt19937 random(2);
  InterruptCheck interrupts;
  const IntervalIndex index(random_entries(random), interrupts);
  for (const std::uint32_t key : {0U, 3U}) {
    int visits = 0;
    index.search(key, {}, [&](const IntervalEntry&) { return ++visits < 7; });
    EXPECT_EQ(visits, 7);
  }
}

TEST(IntervalSweep, KnowsTheValidRowsAtEachInstant) {
  std::mt19937 random(3);
  InterruptCheck interrupts;
  const Entries entries = random_entries(random);
  const IntervalIndex index(entries, interrupts);
  IntervalSweep sweep;
  sweep.start(index.of_key(3));
  std::set<std::uint32_t> valid;
  for (std::int64_t now = 0; now < 400; now += 3) {
    sweep.advance(
        tick(now), interrupts, [&](std::uint32_t row) { valid.insert(row); },
        [&](std::uint32_t row) { valid.erase(row); });
    ASSERT_EQ(valid, rows_meeting(entries, 3, {tick(now), tick(now + 1)}));
  }
  EXPECT_TRUE(sweep.done());
}

TEST(Coverage, LeavesTheLongestPieces) {
  std::vector<Span> pieces;
  append_uncovered(ticks(2, 20), std::vector{ticks(0, 1), ticks(2, 4), ticks(6, 9), ticks(20, 30)}, pieces);
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_EQ(pieces[0].interval(), ticks(4, 6).interval());
  EXPECT_EQ(pieces[1].interval(), ticks(9, 20).interval());
}

TEST(Bound, TiesDoNotDependOnOrder) {
  const Bound far = to_bound({kLastDay}, Bounds::kClosed, {});
  const Bound blank{kForever};
  EXPECT_EQ(far.instant(), kForever);
  EXPECT_EQ(later_bound(far, blank).at, kForever);
  EXPECT_EQ(later_bound(blank, far).at, kForever);
  const Bound date{tick(0)};
  const Bound timestamp{tick(0), Precision::kSecond};
  EXPECT_EQ(earlier_bound(date, timestamp).precision, Precision::kDay);
  EXPECT_EQ(earlier_bound(timestamp, date).precision, Precision::kDay);
}

}  // namespace
}  // namespace almanac

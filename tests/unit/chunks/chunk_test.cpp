#include "chunks/chunk.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "chunks/zone_map.h"

namespace almanac {
namespace {

std::string spelled(Row values) {
  std::string bytes;
  for (const Value value : values) Serializer(bytes).value(value);
  return bytes;
}

class ChunkTest : public testing::Test {
 protected:
  using Maker = std::function<Value()>;

  std::int64_t below(std::int64_t end) { return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random_); }
  Value text(const std::string& bytes) { return Value::of_text(arena_.keep(bytes)); }
  std::string two_digits(std::int64_t first, std::int64_t count) {
    return std::to_string(100 + first + below(count)).substr(1);
  }
  std::string day() { return "20" + two_digits(20, 5) + "-" + two_digits(1, 12) + "-" + two_digits(1, 28); }

  static std::vector<Value> column(std::size_t rows, const Maker& make) {
    std::vector<Value> values;
    while (values.size() < rows) values.push_back(make());
    return values;
  }

  Value awkward() {
    const std::vector<std::string> texts{"",   " ",    "-0",  "-0.0", "0.0",        "00",         "1.",
                                         ".5", "1.50", "+1",  "1e3",  "2023-02-29", "0000-01-01", "2024-01-01 24:00:00",
                                         "5",  "n/a",  "\xff"};
    const std::vector<double> reals{0.0, -0.0, 5, 0.1 + 0.2, 1e15, 1e-7, HUGE_VAL, -HUGE_VAL, 5e-324, 999999999999.999};
    const std::vector<std::int64_t> integers{0, 5, INT64_MIN, INT64_MAX, kDecimalLimit, (std::int64_t{1} << 53) + 1};
    const auto any = [&](const auto& all) { return all[static_cast<std::size_t>(below(std::ssize(all)))]; };
    const std::vector<Value> values{text(any(texts)), Value::of_blob(text(any(texts)).bytes()),
                                    Value::of_real(any(reals)), Value::of_integer(any(integers)), Value{}};
    return any(values);
  }

  std::vector<Maker> makers() {
    return {[&] { return Value::of_integer(below(1000) - 500); },
            [&] { return Value::of_integer(static_cast<std::int64_t>(random_())); },
            [&] { return Value::of_integer(static_cast<std::int64_t>(random_() >> 8)); },
            [&] { return Value::of_integer(below(3) * 1'000'000'007); },
            [&] { return Value::of_integer(next_ += 300 + below(2)); },
            [&] { return Value::of_real(static_cast<double>(below(100'000) - 500) / 100); },
            [&] {
              return below(2) == 0 ? Value::of_integer(below(5000))
                                   : Value::of_real(static_cast<double>(below(5000)) + 0.25);
            },
            [&] { return Value::of_real(std::sqrt(static_cast<double>(below(100'000)))); },
            [&] { return text(std::to_string(below(5000) - 100) + "." + two_digits(0, 100)); },
            [&] { return text(std::to_string(below(5000)) + (below(2) == 0 ? ".5" : "")); },
            [&] { return text(day()); },
            [&] { return text(day() + "T" + two_digits(0, 24) + ":" + two_digits(0, 60) + ":07.250Z"); },
            [&] { return text("shop " + std::to_string(below(7))); },
            [&] { return text("note " + std::to_string(random_())); },
            [&] { return Value{}; },
            [&] { return text("C" + std::to_string(1'000'000 + below(250'000)).substr(1)); },
            [&] { return text("user" + std::to_string(below(65'000)) + "@example.com"); },
            [&] { return awkward(); }};
  }

  void require_gathering(const Chunk& chunk, Row stretch, std::size_t first) {
    std::vector<std::uint32_t> rows;
    std::vector<Value> expected;
    while (below(30) != 0) {
      rows.push_back(static_cast<std::uint32_t>(below(std::ssize(stretch))));
      expected.push_back(stretch[rows.back()]);
    }
    DecodingSpace space;
    Vector out;
    chunk.gather(first, stretch.size(), rows, out, space);
    ASSERT_EQ(spelled(out.values()), spelled(expected));
  }

  std::mt19937_64 random_{26};
  Arena arena_;
  std::int64_t next_ = 0;
};

TEST_F(ChunkTest, GivesBackAnyStretchToTheByteAndTheType) {
  for (const Maker& make : makers()) {
    for (const std::size_t rows : {1, 2, 33, 1024, 2500}) {
      for (const std::int64_t one_odd_in : {1'000'000, 100, 3}) {
        const std::vector<Value> values = column(rows, [&] { return below(one_odd_in) == 0 ? awkward() : make(); });
        const Chunk chunk(encode_chunk(values), rows);
        DecodingSpace space;
        Vector out;
        for (std::size_t first = 0; first < rows; first += out.size()) {
          chunk.read(first, 1 + static_cast<std::size_t>(below(static_cast<std::int64_t>(rows - first))), out, space);
          ASSERT_EQ(spelled(out.values()), spelled(Row(values).subspan(first, out.size())));
          require_gathering(chunk, Row(values).subspan(first, out.size()), first);
        }
      }
    }
  }
}

TEST_F(ChunkTest, TakesTheBitsThatTheValuesNeed) {
  constexpr std::size_t kRows = 8192;
  const std::vector<double> bits{10, 64, 56, 2, 10, 17, 19, 56, 19, 16, 11, 38, 3, 190, 0, 18, 16};
  const std::vector<Maker> all = makers();
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const double taken = 8.0 * static_cast<double>(encode_chunk(column(kRows, all[i])).size()) / kRows;
    EXPECT_LT(taken, bits[i] + 0.5) << "maker " << i;
  }
}

TEST_F(ChunkTest, AnExceptionSlowsOnlyItsOwnStretch) {
  std::vector<Value> values = column(4096, makers()[5]);
  values[10] = text("n/a");
  const Chunk chunk(encode_chunk(values), values.size());
  DecodingSpace space;
  Vector out;
  chunk.read(11, 2048, out, space);
  EXPECT_EQ(out.kind(), Vector::Kind::kDecimals);
}

TEST_F(ChunkTest, NeighboursWithTheSameValuesShareADictionary) {
  const std::vector bytes{encode_chunk(column(500, makers()[12])), encode_chunk(column(400, makers()[12]))};
  LatestCodebook latest;
  const Chunk first(bytes[0], 500, latest);
  const Chunk second(bytes[1], 400, latest);
  DecodingSpace space;
  Vector one;
  Vector other;
  first.read(0, 1, one, space);
  second.read(0, 1, other, space);
  EXPECT_EQ(one.dictionary().identity, other.dictionary().identity);
}

TEST_F(ChunkTest, RefusesAChunkThatIsCutShortOrOfAnUnknownEncoding) {
  for (const Maker& make : makers()) {
    const std::string bytes = encode_chunk(column(40, make));
    for (std::size_t size = 0; size < bytes.size(); ++size)
      EXPECT_THROW(Chunk(bytes.substr(0, size), 40), MalformedBytes);
    EXPECT_THROW(Chunk('\x10' + bytes.substr(1), 40), MalformedBytes);
  }
}

TEST_F(ChunkTest, AZoneMapAdmitsEachOfItsValues) {
  std::vector<Maker> all = makers();
  all.emplace_back([&] { return text(std::string(47, below(2) == 0 ? 'z' : '\xff') + "\xff" + day()); });
  for (const Maker& make : all) {
    for (int round = 0; round < 30; ++round) {
      const std::vector<Value> values = column(4, [&] { return below(8) == 0 ? awkward() : make(); });
      const ZoneMap zone = ZoneMap::of(values, arena_);
      for (const Value value : values) EXPECT_TRUE(value.is_null() || zone.may_hold(value)) << describe(value);
    }
  }
  const ZoneMap zone = ZoneMap::of(std::vector{Value::of_integer(3), Value{}, Value::of_real(4.5)}, arena_);
  EXPECT_FALSE(zone.may_hold_at_most(Value::of_real(2.5)) || zone.may_hold_at_least(Value::of_integer(5)));
}

}  // namespace
}  // namespace almanac

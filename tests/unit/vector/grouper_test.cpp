#include "vector/grouper.h"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "random_vectors.h"

namespace almanac {
namespace {

void expect_as_row_by_row(const Batch& batch, SelectionVector rows, Grouper& grouper, const Groups& groups,
                          Groups& expected) {
  std::vector<std::uint32_t> ids(rows.size());
  grouper.insert_all(batch, rows, ids);
  std::vector<Value> row(batch.width());
  std::vector<Value> spelling(batch.width());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    batch.get(rows[i], row);
    ASSERT_EQ(ids[i], expected.insert(row).id);
    expected.get(ids[i], row);
    groups.get(ids[i], spelling);
    for (std::size_t column = 0; column < row.size(); ++column)
      ASSERT_EQ(exactly(spelling[column]), exactly(row[column]));
  }
  ASSERT_EQ(groups.size(), expected.size());
}

TEST(Grouper, GroupsEveryKindOfVectorAsItsValues) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<Collation> collations(random() % 4);
    std::deque<RandomColumn> columns;
    for (Collation& collation : collations) {
      collation = static_cast<Collation>(random() % 4);
      columns.emplace_back(random);
    }
    Groups groups(collations);
    Groups expected(collations);
    Grouper grouper(groups);
    Batch batch(collations.size());
    std::vector<std::uint32_t> rows;
    for (int part = 0; part < 6; ++part) {
      batch.resize(1 + random() % 12);
      for (std::size_t i = 0; i < columns.size(); ++i) columns[i].fill(batch.size(), batch.vector_to_fill(i));
      select_all(batch.size(), rows);
      keep_rows_if(rows, [&](std::uint32_t /*row*/) { return random() % 4 != 0; });
      ASSERT_NO_FATAL_FAILURE(expect_as_row_by_row(batch, rows, grouper, groups, expected));
      if (random() % 10 != 0) continue;
      const std::vector stranger(collations.size(), Value::of_integer(part));
      ASSERT_EQ(groups.insert(stranger).id, expected.insert(stranger).id);
    }
  }
}

// Enough to fill dictionaries, to outgrow windows, and to give up on numbering each dimension.
TEST(Grouper, GroupsManyValues) {
  std::mt19937 random(2);
  Groups groups(std::vector(3, Collation::kBinary));
  Groups expected(groups.collations());
  Grouper grouper(groups);
  BatchEncoder encoder;
  BatchBuilder builder(3);
  Batch typed(3);
  std::vector<std::uint32_t> rows;
  select_all(Batch::kRows, rows);
  for (std::int64_t row = 0; row < 60 * std::int64_t{Batch::kRows}; ++row) {
    const std::string name = "n" + std::to_string(row / 3);
    const std::int64_t id = row % 1000 == 0 ? INT64_MIN : -row / 5;
    builder.add(std::vector{Value::of_text(name), Value::of_integer(id),
                            Value::of_real(std::ldexp(row / 3 + random() % 2, -2))});
    if (builder.size() < Batch::kRows) continue;
    encoder.encode(builder.batch(), typed);
    ASSERT_NO_FATAL_FAILURE(expect_as_row_by_row(typed, rows, grouper, groups, expected));
    builder.clear();
  }
}

}  // namespace
}  // namespace almanac

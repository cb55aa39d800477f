// A main table's rowids are cut into stripes, and no cell holds rows of two. A changed row costs the reading of its
// cell, so without them one update under a report of three groups would cost a third of the table.
//
// The last stripe takes the new rows, and is closed once its cells hold enough of them on average. A report whose cells
// are small anyway has just one stripe.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace almanac {

class Stripes {
 public:
  // One stripe, for ever.
  Stripes() = default;
  explicit Stripes(std::int64_t rows_per_cell) : rows_per_cell_(rows_per_cell) {}

  std::string serialize() const;
  // Throws MalformedBytes.
  static Stripes deserialize(std::string_view bytes);

  // The number of the row's stripe, which may be a new one if the row lies above all before it.
  std::int64_t add(std::int64_t row);
  // Notes that the row's stripe has gained a cell, or with -1 that this was one which it had.
  void count_cell(std::int64_t row, int change);
  std::int64_t number_of(std::int64_t row) const;
  std::int64_t count() const { return std::ssize(starts_) + 1; }
  // The lowest and the highest rowid in the row's stripe.
  std::int64_t start_of(std::int64_t row) const;
  std::int64_t end_of(std::int64_t row) const;

 private:
  std::int64_t rows_per_cell_ = INT64_MAX;
  std::vector<std::int64_t> starts_;  // of all but the first
  std::int64_t highest_row_ = INT64_MIN;
  // Of the last stripe.
  std::int64_t rows_ = 0;
  std::int64_t cells_ = 0;
};

}  // namespace almanac

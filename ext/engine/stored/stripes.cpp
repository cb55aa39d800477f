#include "engine/stored/stripes.h"

#include <algorithm>
#include <iterator>

#include "values/serialization.h"

namespace almanac {

std::string Stripes::serialize() const {
  std::string bytes;
  Serializer out(bytes);
  out.integer(rows_per_cell_).integer(highest_row_).integer(rows_).integer(cells_);
  for (const std::int64_t start : starts_) out.integer(start);
  return bytes;
}

Stripes Stripes::deserialize(std::string_view bytes) {
  Deserializer in(bytes);
  Stripes stripes(in.integer(1, INT64_MAX));
  stripes.highest_row_ = in.integer();
  stripes.rows_ = in.count();
  stripes.cells_ = in.count();
  while (!in.at_end()) stripes.starts_.push_back(in.integer(INT64_MIN + 1, INT64_MAX));
  if (!std::ranges::is_sorted(stripes.starts_)) throw MalformedBytes();
  return stripes;
}

std::int64_t Stripes::add(std::int64_t row) {
  if (row <= highest_row_) return number_of(row);
  if (rows_ >= rows_per_cell_ && rows_ / rows_per_cell_ >= cells_) {
    starts_.push_back(row);
    rows_ = cells_ = 0;
  }
  highest_row_ = row;
  ++rows_;
  return std::ssize(starts_);
}

void Stripes::count_cell(std::int64_t row, int change) {
  if (starts_.empty() || row >= starts_.back()) cells_ = std::max<std::int64_t>(cells_ + change, 0);
}

std::int64_t Stripes::number_of(std::int64_t row) const {
  return std::ranges::upper_bound(starts_, row) - starts_.begin();
}

std::int64_t Stripes::start_of(std::int64_t row) const {
  const auto next = std::ranges::upper_bound(starts_, row);
  return next == starts_.begin() ? INT64_MIN : *std::prev(next);
}

std::int64_t Stripes::end_of(std::int64_t row) const {
  const auto next = std::ranges::upper_bound(starts_, row);
  return next == starts_.end() ? INT64_MAX : *next - 1;
}

}  // namespace almanac

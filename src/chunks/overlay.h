// The changes to a table since its rows were stored, and how they fall among those rows.
//
//   stored    1  2  3  4  5  6 | 7  8  9
//   gone            3     5
//   fresh           3          |            12
//   result    1  2  3' 4     6 | 7  8  9    12
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "chunks/chunk.h"
#include "vector/batch.h"

namespace almanac {

// How one column of a key orders the rows.
struct KeyDirection {
  Collation collation = Collation::kBinary;
  bool descending = false;
};

int compare_keys(Row a, Row b, std::span<const KeyDirection> order);

// Consecutive rows of a row group, or of an overlay's fresh ones.
struct RowStretch {
  bool is_fresh;
  std::size_t first;
  std::size_t count;
};

std::size_t rows_in(std::span<const RowStretch> stretches);

// Some of the chunks of one row group.
using OpenChunks = std::vector<std::shared_ptr<const Chunk>>;

class Overlay {
 public:
  // A fresh row has its key, and then `width` values.
  Overlay(std::vector<KeyDirection> order, std::size_t width) : order_(std::move(order)), width_(width) {}

  // First the keys of the stored rows that may have gone, in any order.
  void remove(Row key);
  // Gives each of those once, in order.
  void each_removed(const std::function<void(Row)>& visit);
  // Then the rows that are new or have changed. Each takes the place of any stored row of its key.
  void add(Row row);
  void finish();

  // The row groups are then taken in order. Does a change lie in or before the one that ends with this key?
  bool touches(Row last_key) const;
  // What has become of the `rows` of a group. `keys` are the chunks of its key. Throws MalformedBytes.
  std::vector<RowStretch> lay_over(const OpenChunks& keys, std::size_t rows, Row last_key);
  // The fresh rows that come after all groups.
  RowStretch rest() const { return {true, next_fresh_, fresh_count() - next_fresh_}; }
  // How many of those lie above this key.
  std::size_t count_above(Row key) const;

  // Makes a batch of some stretches of a group. `chunks` are those of the same columns as the fresh rows' values. The
  // batch points into them, into this object and into `space`, which is cleared first. Throws MalformedBytes.
  void read(std::span<const RowStretch> stretches, const OpenChunks& chunks, Batch& out, DecodingSpace& space) const;

 private:
  std::size_t fresh_count() const { return fresh_.size() / (order_.size() + width_); }
  Row fresh_row(std::size_t row) const {
    return Row(fresh_).subspan(row * (order_.size() + width_), order_.size() + width_);
  }
  Row gone_key(std::size_t row) const { return Row(gone_).subspan(row * order_.size(), order_.size()); }
  void sort_unique(std::vector<Value>& rows, std::size_t width) const;
  bool has_fresh_up_to(Row key) const;
  bool has_gone_up_to(Row key) const;

  std::vector<KeyDirection> order_;
  std::size_t width_;
  Arena bytes_;
  std::vector<Value> gone_;
  std::vector<Value> fresh_;
  std::size_t next_gone_ = 0;
  std::size_t next_fresh_ = 0;
};

// Cuts stretches into batches of at most `batch_rows`. A long stretch has batches of its own, which can be typed; short
// ones share theirs.
std::vector<std::vector<RowStretch>> batches_of(std::span<const RowStretch> stretches, std::size_t batch_rows);

}  // namespace almanac

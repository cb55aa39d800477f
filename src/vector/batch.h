// Rows on their way from a scan to an algorithm, column by column. Work on many rows at once pays for a virtual call
// once, and lets the processor overlap their cache misses. No result depends on where batches are cut.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "values/arena.h"
#include "values/key.h"
#include "values/packing.h"
#include "values/value.h"
#include "vector/vector.h"

namespace almanac {

// Makes the vectors of a batch only once they are needed, so that the rows which a filter drops are never decoded.
class LateColumns {
 public:
  virtual ~LateColumns() = default;
  virtual void read(std::size_t position, Vector& out) = 0;
  virtual void gather(std::size_t position, SelectionVector rows, Vector& out) = 0;
};

class Batch {
 public:
  // A scan ends a batch after this many rows, unless almanac_config says otherwise, or once it holds this many bytes.
  static constexpr std::size_t kRows = 2048;
  static constexpr std::size_t kMostBytes = 32 << 20;

  explicit Batch(std::size_t width) : vectors_(width) {}

  std::size_t width() const { return vectors_.size(); }
  std::size_t size() const { return size_; }
  const Vector& vector(std::size_t position) const {
    if (late_ != nullptr && !is_made_[position]) make(position);
    return vectors_[position];
  }
  Row column(std::size_t position) const { return vector(position).values(); }
  // As out.gather(vector(position), rows), which may be quicker if nothing has asked for that vector.
  void gather(std::size_t position, SelectionVector rows, Vector& out) const;
  // Writes the row's first out.size() values.
  void get(std::size_t row, std::span<Value> out) const {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = vector(i).value(row);
  }

  // A maker sets the size, and then every vector to one of that size.
  void resize(std::size_t size) {
    size_ = size;
    late_ = nullptr;
  }
  // Or else it leaves the vectors to `columns`.
  void resize(std::size_t size, LateColumns& columns);
  Vector& vector_to_fill(std::size_t position) { return vectors_[position]; }
  // The chosen rows of the first width() columns of another batch, as Vector::gather().
  void gather(const Batch& source, SelectionVector rows);

  // Where it is an error for a formula to read some of the cells: throws for those. Null for most batches.
  using CellCheck = std::function<void(std::size_t position, std::size_t row)>;
  const CellCheck* check() const { return check_; }
  void set_check(const CellCheck* check) { check_ = check; }

 private:
  void make(std::size_t position) const;

  mutable std::vector<Vector> vectors_;
  std::size_t size_ = 0;
  LateColumns* late_ = nullptr;
  mutable std::vector<bool> is_made_;
  const CellCheck* check_ = nullptr;
};

// Makes a batch of rows that come one by one.
class BatchBuilder {
 public:
  explicit BatchBuilder(std::size_t width) : columns_(width), batch_(width) {}

  std::size_t size() const { return size_; }
  // Of the texts and blobs.
  std::size_t bytes() const { return byte_count_; }

  // Copies a value for each column, with its bytes.
  void add(Row row) {
    if (size_ == capacity_) reserve(2 * size_ + 16);
    const std::size_t at = size_++;
    std::size_t bytes = 0;
    for (const Value value : row.first(columns_.size())) bytes += value.size();
    byte_count_ += bytes;
    char* out = arena_.allocate(bytes + 1);  // so that empty text has an address too
    const Value* in = row.data();
    for (std::vector<Value>& column : columns_) {
      const Value value = *in++;
      column[at] = value.has_bytes() ? Value::of_bytes(value.type(), {out, value.size()}) : value;
      if (value.size() > 0) out = packing::put_bytes(out, value.bytes());
    }
  }
  // The rows so far, as tagged vectors. It lasts until the next call of add() or clear().
  const Batch& batch();
  void clear() {
    arena_.clear();
    size_ = byte_count_ = 0;
  }

 private:
  void reserve(std::size_t rows);

  std::vector<std::vector<Value>> columns_;
  Arena arena_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t byte_count_ = 0;
  Batch batch_;
};

}  // namespace almanac

#include "engine/vtab/replay.h"

#include "values/packing.h"

namespace almanac {

bool Replay::next(std::span<Value> row) {
  constexpr std::size_t kMostBytes = 2 << 20;
  if (rows_ && next_ < rows_->size()) {
    rows_->get(next_++, row);
    return true;
  }
  if (!stream_->next(row)) return false;
  if (!rows_) return true;
  bytes_ += sizeof(void*);
  for (const Value value : row) bytes_ += packing::size_of(value);
  if (bytes_ <= kMostBytes) {
    next_ = rows_->add(row) + 1;
  } else {
    rows_.reset();
  }
  return true;
}

bool Replay::rewind() {
  next_ = 0;
  return rows_ || stream_->rewind();
}

}  // namespace almanac

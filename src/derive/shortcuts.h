// Readings mostly come in runs of one series and one day. These spare a scan the hashing and the calendar within a run.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "intervals/interval.h"
#include "vector/batch.h"

namespace almanac::derive {

class LastKey {
 public:
  explicit LastKey(std::size_t width) : values_(width) {}

  // The first row from `begin` on that may not start with exactly the values that were last noted. Reals never do.
  std::size_t end_of_run(const Batch& batch, std::size_t begin) const {
    // In strides that grow, so that a column which stays the same is not searched to its end for each short run.
    for (std::size_t stride = 1; begin < batch.size(); stride *= 8) {
      const std::size_t limit = std::min(batch.size(), begin + stride);
      std::size_t end = limit;
      for (std::size_t i = 0; i < values_.size(); ++i)
        end = end_of_value(values_[i].get(), batch.vector(i), begin, end);
      if (end < limit) return end;
      begin = end;
    }
    return begin;
  }
  void note(Row row) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i].assign(row[i]);
  }

 private:
  static std::size_t end_of_value(Value last, const Vector& cells, std::size_t begin, std::size_t end) {
    const auto differs = [last](Value value) {
      if (last.type() != value.type() || last.is_real()) return true;
      return last.has_bytes() ? last.bytes() != value.bytes() : last.integer() != value.integer();
    };
    const auto end_of_first = [&](auto all) {
      if (begin == end || differs(cells.value(begin))) return begin;
      while (begin + 1 < end && all[begin + 1] == all[begin]) ++begin;
      return begin + 1;
    };
    if (cells.kind() == Vector::Kind::kCodes) return end_of_first(cells.codes());
    if (cells.kind() == Vector::Kind::kIntegers && cells.types() == nullptr) return end_of_first(cells.numbers());
    for (const Row all = cells.values(); begin < end && !differs(all[begin]);) ++begin;
    return begin;
  }

  std::vector<OwnedValue> values_;
};

// For times written as YYYY-MM-DD HH:MM:SS, with a space or a T.
class LastDay {
 public:
  // What `cell` says, if it differs from the time that was last noted only in the digits of its clock. Else
  // kForever, since an optional, returned through memory, costs as much as all the rest.
  Instant read(Value cell) const {
    if (!known_ || !has_shape(cell) || std::memcmp(cell.bytes().data(), date_.data(), date_.size()) != 0)
      return kForever;
    const int seconds = seconds_of_clock(cell.bytes().data() + date_.size());
    return seconds >= 0 ? midnight_ + std::chrono::seconds{seconds} : kForever;
  }

  // `time` is what `cell` was read as. Its clock must have one offset all that day.
  void note(Value cell, const Time& time) {
    known_ = has_shape(cell);
    if (!known_) return;
    std::copy_n(cell.bytes().begin(), date_.size(), date_.begin());
    midnight_ = day_of(time.clock()) - std::chrono::seconds{time.offset_seconds};
    known_ = (date_.back() == ' ' || date_.back() == 'T') && date_[4] == '-' && date_[7] == '-' &&
             read(cell) == time.instant;
  }

 private:
  static bool has_shape(Value cell) { return cell.is_text() && cell.size() == 19; }

  bool known_ = false;
  std::array<char, 11> date_{};
  Instant midnight_;
};

}  // namespace almanac::derive

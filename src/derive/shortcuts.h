// Readings mostly come in runs of one series and one day. These spare a scan the hashing and the calendar within a run.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "intervals/interval.h"
#include "values/batch.h"

namespace almanac::derive {

class LastKey {
 public:
  explicit LastKey(std::size_t width) : values_(width) {}

  // Does the row start with exactly the values that were last noted? Reals never match.
  bool matches(const Batch& batch, std::size_t row) const {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Value last = values_[i].get();
      const Value value = batch.column(i)[row];
      if (last.type() != value.type() || last.is_real()) return false;
      if (last.has_bytes() ? last.bytes() != value.bytes() : last.integer() != value.integer()) return false;
    }
    return true;
  }
  void note(Row row) {
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i].assign(row[i]);
  }

 private:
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
    const char* clock = cell.bytes().data() + date_.size();
    const auto digit = [&](int at) { return static_cast<unsigned>(clock[at] - '0'); };
    const unsigned hour = digit(0) * 10 + digit(1);
    const bool valid =
        digit(0) < 3 && digit(1) < 10 && hour < 24 && digit(3) < 6 && digit(4) < 10 && digit(6) < 6 && digit(7) < 10;
    if (!valid) return kForever;
    return midnight_ + std::chrono::seconds{hour * 3600 + digit(3) * 600 + digit(4) * 60 + digit(6) * 10 + digit(7)};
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
  static bool has_shape(Value cell) {
    return cell.is_text() && cell.bytes().size() == 19 && cell.bytes()[13] == ':' && cell.bytes()[16] == ':';
  }

  bool known_ = false;
  std::array<char, 11> date_{};
  Instant midnight_;
};

}  // namespace almanac::derive

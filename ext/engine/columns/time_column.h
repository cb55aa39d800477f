// The times in one column of a scan's batches. Typed ones are not spelled out, and a dictionary's are read once.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/diagnostics.h"
#include "engine/scan/scan_layout.h"
#include "vector/counted_times.h"

namespace almanac {

class TimeColumn {
 public:
  // All must outlive this object.
  TimeColumn(const ScanLayout& layout, std::size_t column, const TimeFormat& format, Diagnostics& diagnostics)
      : layout_(layout), column_(column), format_(format), diagnostics_(diagnostics) {}

  void start(const Batch& batch);

  // Nothing for a blank or an unreadable cell. It raises nothing.
  std::optional<Time> quietly(std::size_t row) {
    if (counted_) return is_null(row) ? std::nullopt : std::optional(counted_->time(cells_->numbers()[row]));
    if (entries_.empty()) return parsed(row);
    std::optional<Time>& known = entries_[cells_->codes()[row]];
    if (!known) known = parsed(row);
    return known;
  }
  // As Diagnostics::time().
  std::optional<Time> read(std::size_t row) {
    const std::optional<Time> time = quietly(row);
    return time || cell(row).is_null() ? time : read_doubtful(row);
  }
  Value cell(std::size_t row) const { return cells_->value(row); }

 private:
  bool is_null(std::size_t row) const { return cells_->types() != nullptr && cells_->types()[row] == Type::kNull; }
  std::optional<Time> parsed(std::size_t row) const {
    const ParsedTime found = parse_time(cell(row), format_);
    return found.outcome == Outcome::kOk ? std::optional(found.time) : std::nullopt;
  }
  std::optional<Time> read_doubtful(std::size_t row);

  const ScanLayout& layout_;
  std::size_t column_;
  const TimeFormat& format_;
  Diagnostics& diagnostics_;
  EntryMemo<std::optional<Time>> memo_;
  std::vector<Value> row_;

  const Batch* batch_ = nullptr;
  const Vector* cells_ = nullptr;
  std::optional<CountedTimes> counted_;
  std::span<std::optional<Time>> entries_;
};

}  // namespace almanac

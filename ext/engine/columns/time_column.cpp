#include "engine/columns/time_column.h"

namespace almanac {

void TimeColumn::start(const Batch& batch) {
  batch_ = &batch;
  cells_ = &batch.vector(layout_.position(column_));
  counted_ = CountedTimes::of(*cells_, format_);
  entries_ = cells_->kind() == Vector::Kind::kCodes ? memo_.of(cells_->dictionary()) : decltype(entries_)();
}

std::optional<Time> TimeColumn::read_doubtful(std::size_t row) {
  if (is_blank_time(cell(row), format_)) return std::nullopt;
  return diagnostics_.time(cell(row), format_, layout_.input()[column_].name,
                           layout_.key(layout_.row(*batch_, row, row_)));
}

}  // namespace almanac

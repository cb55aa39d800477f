#include "temporal/input_scan.h"

#include <algorithm>
#include <utility>

namespace almanac {

InputScan::InputScan(const JoinInput& input, const ScanLayout& layout, bool ordered, ExecutionContext& context)
    : request(layout.scan(ordered)), layout_(layout) {
  if (!input.where) return;
  for (const std::size_t column : input.where->columns()) {
    if (std::ranges::count(request.columns, column) == 0) request.columns.push_back(column);
  }
  input.where->narrow(request, context.statements());
  where_.emplace(*input.where, request.columns, context);
  row_.resize(request.columns.size());
}

bool InputScan::meets_where(const Batch& batch, std::size_t row) {
  batch.get(row, row_);
  return where_->passes(row_, layout_.key(Row(row_).first(layout_.width())));
}

ChosenColumns::ChosenColumns(std::vector<std::size_t> positions)
    : positions_(std::move(positions)), gathered_(positions_.size()), vectors_(positions_.size()) {}

Vectors ChosenColumns::of(const Batch& batch, SelectionVector rows) {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    const bool takes_all = rows.size() == batch.size();
    if (!takes_all) batch.gather(positions_[i], rows, gathered_[i]);
    vectors_[i] = takes_all ? &batch.vector(positions_[i]) : &gathered_[i];
  }
  return vectors_;
}

std::vector<std::size_t> key_positions(const JoinInput& input, const ScanLayout& layout) {
  std::vector<std::size_t> positions;
  for (const JoinKey& key : input.keys) positions.push_back(layout.position(key.column));
  return positions;
}

}  // namespace almanac

#include "engine/formulas/row_evaluator.h"

#include <cassert>
#include <cstdint>
#include <utility>

#include "engine/formulas/sql_calls.h"

namespace almanac {

RowEvaluator::RowEvaluator(const RowFormulas& row, std::span<const std::size_t> scanned, std::size_t naming,
                           std::string schema, ExecutionContext& context, std::vector<Value> parameters)
    : OptionEvaluator(row.formulas, row.numbers, row.times, std::move(schema), context),
      first_column_slot_(row.first_column_slot),
      parameters_(std::move(parameters)),
      positions_(row.input->size(), SIZE_MAX),
      key_names_(row.input->names(scanned.first(naming))),
      key_values_(naming),
      leading_slots_(first_column_slot_),
      columns_(
          row.formulas, row.numbers, row.times, [this](std::size_t slot) -> const Vector& { return slot_vector(slot); },
          [this](const FormulaNode& node, Row arguments) { return try_sql(node, arguments); },
          [db = context.connection().db()](const std::string& name) {
            return SqlFunction(db, "temp", name).is_built_in();
          }) {
  for (std::size_t i = 0; i < scanned.size(); ++i) positions_[scanned[i]] = i;
  if (row.zone_parameter) set_times(row.times_under(parameters_));
  zone_column_ = row.zone_column;
  for (NodeId node = 0; zone_column_ && !formats_ && node < row.formulas.size(); ++node) {
    if (row.formulas[node].goes_by_zone()) formats_.emplace(row.times_under(parameters_));
  }
}

void RowEvaluator::start(const Batch& batch) {
  batch_ = &batch;
  row_ = SIZE_MAX;
  columns_.start(batch.size());
}

Value RowEvaluator::value_at(std::size_t row, NodeId node) {
  assert(row < batch_->size());
  if (std::exchange(row_, row) != row) next_row();
  if (formats_) follow_zone_of_row();
  return value(node);
}

// A cell that is no zone is for the operator to reject, if the row counts.
void RowEvaluator::follow_zone_of_row() {
  const TimeFormat* format = formats_->of(zones()[row_]);
  if (format == nullptr) format = &formats_->plain();
  if (std::exchange(format_, format) != format) OptionEvaluator::set_times(*format);
}

bool RowEvaluator::passes(Row row, NodeId condition) {
  batch_ = nullptr;
  lone_row_ = row;
  row_ = 0;
  next_row();
  return holds(condition);
}

RowKey RowEvaluator::key(std::size_t row) {
  for (std::size_t i = 0; i < key_values_.size(); ++i) key_values_[i] = scanned_column(i)[row];
  return {key_names_, key_values_};
}

Row RowEvaluator::slot_column(std::size_t slot) {
  return slot < first_column_slot_ ? Row(&parameters_[slot], 1) : scanned_column(positions_[slot - first_column_slot_]);
}

const Vector& RowEvaluator::slot_vector(std::size_t slot) {
  if (slot >= first_column_slot_) return batch_->vector(positions_[slot - first_column_slot_]);
  leading_slots_[slot].borrow(slot_column(slot));
  return leading_slots_[slot];
}

Value RowEvaluator::slot(std::size_t position) {
  if (is_checked() && position >= first_column_slot_)
    (*batch_->check())(positions_[position - first_column_slot_], row_);
  const Row values = slot_column(position);
  return values[values.size() == 1 ? 0 : row_];
}

}  // namespace almanac

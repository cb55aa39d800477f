// Evaluates RowFormulas on scanned rows. Whole columns are computed at once where no cell is in doubt. Otherwise rows
// are read one by one, so that warnings and errors come in input order, however the input is cut into batches.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/formulas/option_evaluator.h"
#include "engine/formulas/row_formulas.h"
#include "measures/column_evaluator.h"
#include "values/row_zones.h"
#include "vector/batch.h"

namespace almanac {

class RowEvaluator : public OptionEvaluator {
 public:
  // A scanned row holds the input's columns `scanned`, among them all that the formulas to evaluate read. The first
  // `naming` of them name the row in messages. `schema` is the operator's.
  RowEvaluator(const RowFormulas& row, std::span<const std::size_t> scanned, std::size_t naming, std::string schema,
               ExecutionContext& context, std::vector<Value> parameters = {});
  RowEvaluator(const RowEvaluator&) = delete;
  RowEvaluator& operator=(const RowEvaluator&) = delete;

  // As ColumnEvaluator::follow(). Only start(), vector() and select() may then be called.
  void follow(RowEvaluator& leader) { columns_.follow(leader.columns_); }

  // The batch must last as long as its values are used.
  void start(const Batch& batch);
  // Of a row of the batch. Nothing for NULL.
  std::optional<bool> test(std::size_t row, NodeId condition) {
    const Vector* truths = vector(condition);
    const Value truth = truths != nullptr ? truths->values()[row] : value_at(row, condition);
    return truth.is_null() ? std::nullopt : std::optional(operations::is_true(truth));
  }
  // One for each row of the batch; or null, if they must be taken one by one.
  const Vector* vector(NodeId node) { return goes_by_row() ? nullptr : columns_.vector(node); }
  // Keeps those of the rows that meet the condition. False if they must be tested one by one.
  bool select(NodeId condition, std::vector<std::uint32_t>& rows) {
    return !goes_by_row() && columns_.select(condition, rows);
  }
  // Its bytes last until another row is evaluated.
  Value value_at(std::size_t row, NodeId node);
  Value cell(std::size_t row, std::size_t column) const { return batch_->column(positions_[column])[row]; }
  // The cells of time_zone_column, if there is one.
  Row zones() const { return zone_column_ ? scanned_column(positions_[*zone_column_]) : Row(); }
  // For messages about a row of the batch. It lasts until the next call.
  RowKey key(std::size_t row);

  // Does a scanned row that is in no batch meet the condition? This ends the batch at hand.
  bool passes(Row row, NodeId condition);

  Row parameters() const { return parameters_; }

 protected:
  // The slot's value in each row, or its only one for all of them.
  virtual Row slot_column(std::size_t slot);
  // Those at this position of the scanned rows.
  Row scanned_column(std::size_t position) const {
    return batch_ != nullptr ? batch_->column(position) : lone_row_.subspan(position, 1);
  }
  void set_times(const TimeFormat& format) {
    OptionEvaluator::set_times(format);
    columns_.set_times(format);
  }
  std::size_t current_row() const { return row_; }

 private:
  bool is_checked() const { return batch_ != nullptr && batch_->check() != nullptr; }
  bool goes_by_row() const { return is_checked() || formats_.has_value(); }
  const Vector& slot_vector(std::size_t slot);
  void follow_zone_of_row();
  Value slot(std::size_t position) final;
  RowKey row_key() override { return key(row_); }

  std::size_t first_column_slot_;
  std::vector<Value> parameters_;
  std::vector<std::size_t> positions_;  // in a scanned row, by input column
  std::vector<std::string> key_names_;
  std::vector<Value> key_values_;
  std::vector<Vector> leading_slots_;
  ColumnEvaluator columns_;
  std::optional<std::size_t> zone_column_;
  std::optional<ZonedFormats> formats_;  // set where times are compared, each by its row's own clock
  const TimeFormat* format_ = nullptr;   // the one in force
  const Batch* batch_ = nullptr;
  Row lone_row_;
  std::size_t row_ = 0;
};

}  // namespace almanac

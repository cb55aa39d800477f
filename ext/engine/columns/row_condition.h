// A join's `where` and a lookup's `when`: a condition that is tested on one row of an input at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/scan_request.h"
#include "engine/formulas/row_evaluator.h"
#include "engine/formulas/row_formulas.h"
#include "engine/runtime/statement_cache.h"

namespace almanac {

struct RowCondition {
  RowFormulas row;
  NodeId root;
  std::string schema;

  // It may also name `fields`, values that the operator has added to the row. Nothing where the input's view is of an
  // earlier release, and has to run the condition itself: see Input::is_released().
  static std::optional<RowCondition> compile(RowFormulas row, const Option& sql, const BindContext& context,
                                             std::span<const Column> fields = {});

  // What it reads, by position in the input and in `fields`.
  std::vector<std::size_t> columns() const { return row.columns_of(root); }
  std::vector<std::size_t> fields() const;
  // Has the scan pass over rows that cannot meet it, where an index can tell them.
  void narrow(ScanRequest& scan, StatementCache& statements) const;
};

class RowConditionTest final : RowEvaluator {
 public:
  // A row starts with the input's columns `scanned`, and has the fields at `field_positions`. All must outlive this.
  RowConditionTest(const RowCondition& condition, std::span<const std::size_t> scanned, ExecutionContext& context,
                   std::span<const std::size_t> field_positions = {})
      : RowEvaluator(condition.row, scanned, 0, condition.schema, context),
        condition_(condition),
        field_positions_(field_positions) {}

  using RowEvaluator::report_to;
  // `key` names the row in messages.
  bool passes(Row row, RowKey key = {}) {
    key_ = key;
    return RowEvaluator::passes(row, condition_.root);
  }

 private:
  RowKey row_key() override { return key_; }
  Row slot_column(std::size_t slot) override {
    return slot < condition_.row.first_column_slot ? scanned_column(field_positions_[slot])
                                                   : RowEvaluator::slot_column(slot);
  }

  const RowCondition& condition_;
  std::span<const std::size_t> field_positions_;
  RowKey key_;
};

}  // namespace almanac

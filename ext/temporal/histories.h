// What the temporal operators with one input share: their options, their first columns, and their input by dimensions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/columns/interval_columns.h"
#include "intervals/timed_rows.h"
#include "values/key.h"

namespace almanac {

// input, dimensions, from, to, bounds, then `own`, then the formats and the common options.
OptionList history_operator_options(const OptionList& own);

// The result begins with the dimensions, valid_from and valid_to.
struct HistoryOperator : Operator {
  explicit HistoryOperator(BindContext& context);

  std::size_t valid_from() const { return dimensions.size(); }
  // A scan of `kept`, the dimensions and the bounds.
  ScanLayout layout(std::span<const std::size_t> kept) const;

  Input& input;
  std::vector<std::size_t> dimensions;
  bool merges;  // under merge_labels
  IntervalColumns interval;
};

// The rows of one read, by their dimensions.
class Histories {
 public:
  // `others` are the columns that the operator looks at itself.
  Histories(const HistoryOperator& definition, ExecutionContext& context, std::span<const std::size_t> others = {});

  const ScanLayout& layout() const { return layout_; }
  // `ordered` as in Scan; a group's spelling is taken care of here.
  ScanRequest scan(bool ordered = false) const;

  // Rows are numbered in the order of add(). One whose span is empty stays out of the index.
  void add(Row row, const Span& span);
  // After the last add().
  void sort();

  std::uint32_t groups() const { return groups_.size(); }
  const IntervalIndex& index() const { return index_; }
  std::span<const Span> spans() const { return rows_.spans; }
  std::uint32_t last_group() const { return last_group_; }

  void write_dimensions(std::uint32_t group, std::span<Value> row) const { groups_.get(group, row); }
  // Fills in the dimensions and the bounds. False, for a span that holds no time that can be written.
  bool write(std::uint32_t group, const Span& span, std::span<Value> row);
  // `problem` with the group's dimensions in it.
  std::string about(std::uint32_t group, std::string problem);

 private:
  const HistoryOperator& definition_;
  ExecutionContext& context_;
  ScanLayout layout_;
  Groups groups_;
  std::vector<Value> dimensions_;
  std::uint32_t last_group_ = 0;
  TimedRows rows_;
  IntervalIndex index_;
  ValidityWriter validity_;
};

}  // namespace almanac

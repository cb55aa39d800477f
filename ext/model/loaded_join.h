// A joined table in memory, for one scan of one input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "engine/formulas/row_evaluator.h"
#include "engine/scan/execution_context.h"
#include "model/definition.h"

namespace almanac::model {

// Keeps those of the rows of the evaluator's batch that meet the condition.
void keep_meeting(RowEvaluator& evaluator, NodeId condition, std::vector<std::uint32_t>& rows);

class LoadedJoin {
 public:
  // Reads the table, and keeps these of its columns. `values` are the model's options, with the zone of the question.
  LoadedJoin(const ModelDefinition& model, std::size_t fact, std::size_t join, std::vector<std::size_t> columns,
             const Options& values, ExecutionContext& context);

  std::uint32_t size() const { return rows_.size(); }
  // As ManyToOneJoin::find.
  void find(Vectors keys, std::span<const KeyDates> dates, std::span<std::uint32_t> rows, KeyMemory& memory) const {
    rows_.find(keys, dates, rows, memory);
  }
  bool runs_sql() const { return rows_.runs_sql(); }
  bool is_ambiguous() const { return rows_.is_ambiguous(); }
  // Is each bound of its versions a whole day?
  bool has_only_dates() const { return has_only_dates_; }
  void gather(std::size_t column, SelectionVector rows, Vector& out) const {
    rows_.gather(position_of(column), rows, out);
  }
  Value value(std::size_t column, std::uint32_t row) const { return rows_.value(position_of(column), row); }

  // For each row the one above it, or kNoRow. Throws for a cycle, and for a parent that is there twice.
  // Precondition: the tree's key and parent are among the columns.
  const std::vector<std::uint32_t>& parents(const Field& tree);
  // For each row: does its key pass, or that of one above it?
  std::vector<bool> rows_under(const Field& tree, FieldTest& test);

 private:
  std::size_t position_of(std::size_t column) const;
  void load(const ModelDefinition& model, std::span<const std::size_t> keys, const Options& values);
  void require_no_cycle(const Field& tree, const std::vector<std::uint32_t>& above) const;

  const Join& join_;
  ExecutionContext& context_;
  std::vector<std::size_t> columns_;
  ManyToOneJoin rows_;
  bool has_only_dates_ = true;
  std::map<const Field*, std::vector<std::uint32_t>> parents_;
};

}  // namespace almanac::model

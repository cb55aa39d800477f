// The facts of one batch that are left, and the columns of the wide table for them. A join is made, and a column
// computed, only once something reads it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "engine/formulas/row_evaluator.h"
#include "model/fact_times.h"
#include "model/loaded_join.h"

namespace almanac::model {

// A question's conditions, by field.
using FieldTests = std::map<std::size_t, std::shared_ptr<FieldTest>>;

// For each row at hand, an item of each kind. A list that is empty has not been made yet.
struct RowLists {
  std::vector<std::uint32_t> facts;                         // in the batch
  std::vector<FactTime> times;                              // of intervals: at which it counts
  std::vector<std::vector<std::uint32_t>> found;            // by join
  std::map<std::size_t, std::vector<std::uint32_t>> nodes;  // by tree: at which this copy of the fact counts
  bool is_whole_batch = true;

  // The rows at these positions, which may repeat.
  RowLists chosen(SelectionVector positions) const;
};

class FactRows {
 public:
  // `tests` give the columns of kMeets, and `clock` is the driver's unit if that is under a day. `values` are as
  // values_in() gives them.
  FactRows(const ModelDefinition& model, std::size_t fact, const FieldTests& tests, std::optional<Duration> clock,
           const Options& values, ExecutionContext& context);

  // First say what will be read. Each returns what stands for it from then on.
  void want(std::size_t position);
  std::size_t want_formula(NodeId node);
  std::size_t want_own(std::size_t column);  // its position among own_columns()
  void want_times();
  void want_joined(std::size_t join, std::size_t column);
  // Then read the joined tables, and scan these columns of the input. The rowid, if it is wanted, comes after them.
  void load_joins();
  // Or else, for a lane, take those of one that wants the same, and throw NeedsItsTurn in place of all that warns or
  // calls SQLite. Precondition: leader.can_lead().
  void follow(FactRows& leader);
  bool can_lead() const;
  const std::vector<std::size_t>& own_columns() const { return own_columns_; }
  bool wants_row_ids() const { return wants_row_ids_; }
  LoadedJoin& joined(std::size_t join) { return *joins_[join].loaded; }

  // With no rowid in the batch, the rows are numbered as they come.
  void start(const Batch& batch);
  std::size_t size() const { return lists_.facts.size(); }
  const RowLists& lists() const { return lists_; }
  void set_lists(RowLists lists);
  // Keeps the rows at these positions, which ascend.
  void keep(SelectionVector positions);

  // They last until the rows change.
  const Vector& vector(std::size_t column);
  const std::vector<std::uint32_t>& found(std::size_t join);
  // With the zone of the row at that position. Precondition: want_times().
  const TimeFormat& format_at(std::size_t position);
  // Keeps the positions at which the formula is true, or the model's field at `position` passes.
  void select(std::size_t formula, std::vector<std::uint32_t>& positions);
  void select(std::size_t position, FieldTest& test, std::vector<std::uint32_t>& positions);
  // The error for reading the column of the row at that position, if it is one.
  std::optional<std::string> missing_row(std::size_t column, std::size_t position);
  bool has_missing_rows(std::size_t column);

 private:
  struct KeptVector {
    Vector vector;
    std::uint64_t version = 0;
    Arena bytes = {};
  };
  struct WantedJoin {
    bool is_wanted = false;
    std::set<std::size_t> columns = {};
    std::shared_ptr<LoadedJoin> loaded = {};
    KeyMemory memory = {};
  };
  struct RowFormula {
    NodeId node;
    std::vector<std::size_t> columns;
    RowFormulas formulas;  // with the zone of this read
    Batch operands;
    std::unique_ptr<RowEvaluator> evaluator = {};
  };

  void want_join(std::size_t join);
  void want_source(StarColumn source);
  void want_field(std::size_t position);
  const Link& link(std::size_t join) const;
  const Vector& cells(StarColumn source);
  std::span<const FactTime> times();
  RowEvaluator& started(RowFormula& formula);
  void compute(std::size_t position, KeptVector& out);
  void compute_cells(const FactColumn& column, Vector& out);
  void compute_field(std::size_t position, Vector& out);
  void write_truths(std::span<const std::uint32_t> true_positions, Vector& out) const;
  std::string key_at(std::size_t join, std::size_t position);
  std::optional<std::string> missing_row(std::size_t join, RowNeed need, std::size_t position);

  const ModelDefinition& model_;
  std::size_t position_;
  const Fact& fact_;
  const FactTable& table_;
  const FieldTests& tests_;
  std::optional<Duration> clock_;
  const Options& values_;
  ExecutionContext& context_;

  std::vector<bool> is_wanted_;  // by column
  std::vector<std::size_t> own_columns_;
  bool wants_row_ids_ = false;
  bool is_quiet_ = false;
  std::vector<WantedJoin> joins_;
  std::deque<RowFormula> formulas_;
  std::map<std::size_t, std::size_t> formula_of_;  // by column
  std::map<std::size_t, FieldTest> node_tests_;    // likewise
  std::map<const FieldTest*, std::vector<bool>> rows_under_;
  std::optional<FactTimes> reader_;

  const Batch* batch_ = nullptr;
  std::int64_t rows_before_ = 0;
  std::size_t batch_size_ = 0;
  RowLists lists_;
  std::uint64_t version_ = 0;
  std::vector<KeptVector> vectors_;  // by column
  std::map<std::pair<std::optional<std::size_t>, std::size_t>, KeptVector> cells_;
  std::vector<FactTime> times_;
  std::uint64_t times_version_ = 0;
};

}  // namespace almanac::model

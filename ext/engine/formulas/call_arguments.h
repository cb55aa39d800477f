// Makes the arguments of aggregate calls from a batch: start(), then read() for each row that counts, then of().
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "aggregate/sort_key.h"
#include "engine/formulas/row_evaluator.h"
#include "measures/aggregate_call.h"
#include "values/key.h"
#include "values/sort_order.h"

namespace almanac {

// One of the operator's dimensions, in one of its inputs.
struct InputDimension {
  std::size_t position;  // among the operator's
  std::size_t column;
  Collation collation;  // the operator's, which another input may have given it
  bool to_number;       // another input holds it as numbers, so '7' is 7, as in a join

  Value grouped(Value cell) const { return to_number ? with_numeric_affinity(cell) : cell; }
};

class CallArguments {
 public:
  // `order` is what first and last go by, and `dimensions` are part of a balance's key. All must outlive this object.
  CallArguments(const RowFormulas& row, RowEvaluator& evaluator, std::span<const SortTerm> order = {},
                std::span<const InputDimension> dimensions = {})
      : row_(row), evaluator_(evaluator), order_(order), dimensions_(dimensions) {}

  // These return the number for of(), and come before the first batch.
  std::size_t want(const AggregateCall& call);
  std::size_t want(NodeId value);

  // Whether min and max get no keys for a vector of numbers, which is far quicker. They do get them at first.
  void leave_out_plain_keys(bool leaves_out) { leaves_out_plain_keys_ = leaves_out; }

  // For the batch of `rows` that the evaluator has been started on.
  void start(std::size_t rows);
  void read(std::size_t row, RowPlace place) {
    if (!places_.empty()) places_[row] = place;
    if (reads_rows_) read_row(row);
  }
  // Does read() do anything for this batch? And might it warn or throw?
  bool needs_rows() const { return ordered_ || reads_rows_; }
  bool may_raise() const { return reads_rows_; }
  // They hold nothing useful for the rows that were not read.
  AggregateInput of(std::size_t wanted) const;
  AggregateBatch batch_of(std::size_t wanted) const;
  // The rows to come have nothing to do with those so far, so their keys in sum_once may have other values.
  void forget_keys();

 private:
  struct ValueColumn {
    NodeId node;
    const Vector* values = nullptr;
    // Where they are read row by row.
    Vector read = {};
    std::span<Value> to_read = {};
  };
  struct KeyColumn {
    const AggregateCall* call;
    std::size_t value_column;
    SortTerm term;
    std::vector<Value> keys = {};
    // For sum_once: the first value of each key.
    KeyTable seen = {};
    std::vector<Value> first_values = {};
  };
  struct CallColumns {
    std::size_t values = 0;
    std::optional<std::size_t> keys = {};
  };

  bool is_its_own_key(const KeyColumn& column) const;
  void read_row(std::size_t row);
  Value read_key(KeyColumn& column, std::size_t row);
  void check_once(KeyColumn& column, std::size_t row, Value number);

  const RowFormulas& row_;
  RowEvaluator& evaluator_;
  std::span<const SortTerm> order_;
  std::span<const InputDimension> dimensions_;

  std::vector<CallColumns> wanted_;
  std::vector<ValueColumn> values_;
  std::vector<KeyColumn> keys_;
  bool ordered_ = false;  // min and max are so only while they get keys
  bool leaves_out_plain_keys_ = false;

  bool reads_rows_ = false;
  std::vector<ValueColumn*> by_row_;
  std::vector<RowPlace> places_;
  Arena bytes_;
  SortKey sort_key_;
  KeyBuilder identity_;
};

}  // namespace almanac

// The call of an aggregate function in a formula, with its arguments as formulas of the row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "aggregate/function.h"
#include "measures/compiler.h"
#include "values/sort_order.h"

namespace almanac {

// The key of a PER that stands around a call.
struct CallKey {
  std::string name;  // the same for every input
  NodeId node;
  Collation collation;

  bool operator==(const CallKey&) const = default;
};

inline constexpr std::size_t kNoSplit = SIZE_MAX;

struct AggregateCall {
  const AggregateFunction* function = nullptr;
  NodeId argument = 0;  // the first, as it is written
  AggregateSettings settings = {};
  std::size_t input = 0;  // whose rows it reads, where there are several

  NodeId value = 0;                // for AggregateInput::values
  std::optional<NodeId> key = {};  // what AggregateInput::keys are made from
  std::string key_label = {};
  Collation key_collation = Collation::kBinary;

  std::vector<CallKey> per = {};  // from the outermost in
  std::size_t split = kNoSplit;   // the number that MeasureSet gives them

  // Only the rows that meet the condition, a number in `row`, count from now on.
  void filter(NodeId condition, Formulas& row);
  // Has a state a part for each key? Such states are evaluated together, and not combined.
  bool has_parts() const {
    return function->key == AggregateFunction::Key::kIdentity ||
           function->key == AggregateFunction::Key::kIdentityInGroup;
  }
  // Do the two have the same states?
  bool is_like(const AggregateCall& other) const {
    return function == other.function && input == other.input && value == other.value && key == other.key &&
           settings.constant == other.settings.constant && per == other.per;
  }
};

// Null for a scalar function, as min and max are with several arguments.
const AggregateFunction* aggregate_called(const Syntax& call);

// The slot that holds the call's result. `row` has its arguments.
FormulaNode result_slot(std::size_t slot, const AggregateCall& call, const Formulas& row);

// Throws unless the function takes such arguments.
AggregateCall compile_call(const AggregateFunction& function, const Syntax& call, FormulaCompiler& row);
// The same for one argument that is compiled already.
AggregateCall call_on(const AggregateFunction& function, NodeId argument, const std::string& label, Formulas& row);
// The count of the rows that have each value of the last key.
AggregateCall count_of_keys(std::vector<CallKey> keys, std::size_t input, Formulas& row);

// How the call's key is put in order, where its function goes by that.
SortTerm order_of_key(const AggregateCall& call, const NumberFormat& numbers, TimeFormat times);

}  // namespace almanac

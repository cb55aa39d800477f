// The call of an aggregate function in a formula, with its arguments as formulas of the row.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "aggregate/function.h"
#include "measures/compiler.h"

namespace almanac {

struct AggregateCall {
  const AggregateFunction* function;
  NodeId argument;  // the first, as it is written
  AggregateSettings settings = {};
  std::size_t input = 0;  // whose rows it reads, where there are several

  NodeId value = 0;                // for AggregateInput::values
  std::optional<NodeId> key = {};  // what AggregateInput::keys are made from
  std::string key_label = {};
  Collation key_collation = Collation::kBinary;

  // Do the two have the same states?
  bool is_like(const AggregateCall& other) const {
    return function == other.function && input == other.input && value == other.value && key == other.key &&
           settings.constant == other.settings.constant;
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

}  // namespace almanac

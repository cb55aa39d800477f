#include "measures/aggregate_call.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "values/error.h"

namespace almanac {
namespace {

// The names by which other tools, and almanac's own SQL functions, know an aggregate.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kOtherNames{{
    {"stdev", "std_dev"},
    {"stdevp", "std_dev_pop"},
    {"var", "variance"},
    {"varp", "variance_pop"},
    {"first_by_time", "min_by"},
    {"last_by_time", "max_by"},
    {"squash_sum", "sum"},
    {"squash_avg", "avg"},
    {"squash_min", "least_number"},
    {"squash_max", "greatest_number"},
    {"squash_std_dev", "std_dev"},
    {"squash_std_dev_pop", "std_dev_pop"},
    {"squash_count_distinct", "count_distinct"},
}};

void check_arguments(const AggregateFunction& function, const Syntax& call) {
  using enum AggregateFunction::Key;
  const bool takes_second = function.key >= kOrderOfSecond;
  const std::size_t most = takes_second ? 2 : 1;
  std::size_t least = takes_second && function.key != kIdentityInGroup ? 2 : 1;
  if (function.argument == AggregateFunction::Argument::kRow) least = 0;
  if (call.operands.size() < least || call.operands.size() > most) {
    throw Error(call.name + " takes " +
                (most == 1 ? "one argument" : (least == 2 ? "two arguments" : "one or two arguments")) +
                "; correct the call");
  }
  if (call.windowed || !call.order.empty())
    throw Error(call.name +
                " takes no OVER or ORDER BY here; write that in a query around the operator, or use order_by");
  if (call.distinct && call.name != "count")
    throw Error("only count takes DISTINCT; to add each key's value once, use sum_once(x, key)");
}

double percent_in(const Syntax& call) {
  const Value written = call.operands[1].literal.get();
  if (written.is_number() && written.number() >= 0 && written.number() <= 100) return written.number();
  throw Error("the second argument of " + call.name + " is " + std::string(call.operands[1].source) +
              "; write a number from 0 to 100");
}

// first_by_time(time, x) is min_by(x, time) of the rows where x is not blank.
AggregateCall call_by_time(const AggregateFunction& function, const Syntax& call, FormulaCompiler& row) {
  Formulas& formulas = row.formulas();
  const NodeId value =
      formulas.add({FormulaNode::Kind::kNumberOrValue, {row.compile(call.operands[1])}, FormulaNode::kKeepsCodes});
  const NodeId null = formulas.constant({});
  const NodeId is_filled = formulas.add({.kind = FormulaNode::Kind::kCompare,
                                         .operands = {value, null, value, null},
                                         .detail = FormulaNode::kGreater | FormulaNode::kNullsCompare,
                                         .is_number = true});
  AggregateCall made = call_on(function, value, std::string(call.operands[1].source), formulas);
  made.key = formulas.only_if(is_filled, row.compile(call.operands[0]));
  made.key_label = call.operands[0].source;
  return made;
}

AggregateCall call_without_filter(const AggregateFunction& function, const Syntax& call, FormulaCompiler& row) {
  using enum AggregateFunction::Key;
  if (call.name.ends_with("_by_time")) return call_by_time(function, call, row);
  Formulas& formulas = row.formulas();
  NodeId argument = formulas.constant(Value::of_integer(1));
  if (function.argument == AggregateFunction::Argument::kComparedValue || function.key == kOrderOfValue) {
    argument = row.compared(call.operands[0]);
  } else if (function.argument != AggregateFunction::Argument::kRow) {
    argument = row.compile(call.operands[0]);
  }
  AggregateCall made =
      call_on(function, argument, std::string((call.operands.empty() ? call : call.operands[0]).source), formulas);
  if (function.key == kConstant) {
    made.settings.constant = percent_in(call);
  } else if (function.key == kOrderOfValue || call.operands.size() > 1) {
    made.key = function.key == kOrderOfValue ? argument : row.compared(call.operands.back());
    made.key_label = call.operands.back().source;
    made.key_collation = formulas[*made.key].collation.value_or(Collation::kBinary);
  }
  return made;
}

}  // namespace

const AggregateFunction* aggregate_called(const Syntax& call) {
  const auto other = std::ranges::find(kOtherNames, call.name, [](const auto& names) { return names.first; });
  if (other != kOtherNames.end()) return find_aggregate(other->second);
  const AggregateFunction* function = find_aggregate(call.name);
  if (function == nullptr || !function->callable) return nullptr;
  if (function->key == AggregateFunction::Key::kOrderOfValue && call.operands.size() > 1) return nullptr;
  if (call.name != "count") return function;
  if (call.distinct) return find_aggregate("count_distinct");
  return call.operands.empty() || call.operands[0].is(Syntax::Kind::kName, "*") ? find_aggregate("count_rows")
                                                                                : function;
}

AggregateCall call_on(const AggregateFunction& function, NodeId argument, const std::string& label, Formulas& row) {
  using enum AggregateFunction::Argument;
  AggregateCall call{.function = &function, .argument = argument, .value = argument};
  call.settings = {label, row[argument].collation.value_or(Collation::kBinary)};
  if (function.argument == kNumber) {
    call.value = row.number(argument, label);
  } else if (function.argument != kAsItIs && !row[argument].is_number) {
    const bool as_number = function.argument == kNumberOrValue;
    call.value = row.add({as_number ? FormulaNode::Kind::kNumberOrValue : FormulaNode::Kind::kFilled, {argument}});
  }
  return call;
}

FormulaNode result_slot(std::size_t slot, const AggregateCall& call, const Formulas& row) {
  const FormulaNode& argument = row[call.argument];
  const bool picks_value = call.function->result > AggregateFunction::Result::kReal;
  const bool is_time = picks_value && argument.role >= FormulaNode::Role::kTimeColumn;
  return {.kind = FormulaNode::Kind::kSlot,
          .detail = slot,
          .text = call.settings.label,
          .is_number = !picks_value || argument.is_number,
          .role = is_time ? argument.role : FormulaNode::Role::kAnyValue};
}

AggregateCall compile_call(const AggregateFunction& function, const Syntax& call, FormulaCompiler& row) {
  check_arguments(function, call);
  AggregateCall made = call_without_filter(function, call, row);
  for (const Syntax& condition : call.filter) made.filter(row.number(condition), row.formulas());
  return made;
}

void AggregateCall::filter(NodeId condition, Formulas& row) {
  value = row.only_if(condition, value);
  if (key) key = row.only_if(condition, *key);
}

AggregateCall count_of_keys(std::vector<CallKey> keys, std::size_t input, Formulas& row) {
  AggregateCall count = call_on(*find_aggregate("count"), keys.back().node, keys.back().name, row);
  count.input = input;
  count.per = std::move(keys);
  return count;
}

SortTerm order_of_key(const AggregateCall& call, const NumberFormat& numbers, TimeFormat times) {
  times.encoding = TimeEncoding::kText;  // as in order_by, where a number is a number
  return {0, call.key_collation, false, call.key_label, numbers, std::move(times), call.function->name};
}

}  // namespace almanac

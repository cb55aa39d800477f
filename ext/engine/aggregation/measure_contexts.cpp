// FILTER, AT and PER, as changes to the terms of a formula.
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/aggregation/result_compiler.h"
#include "values/text.h"

namespace almanac {
namespace {

std::string name_of_key(const Syntax& key) {
  return key.kind == Syntax::Kind::kName ? to_lower(key.name) : std::string(key.source);
}

}  // namespace

NodeId MeasureSet::ResultCompiler::in_context(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::kPer) {
    throw Error("PER stands only after the value of an aggregate; write it as in avg(revenue PER customer)");
  }
  const NodeId measure = compile(syntax.operands[0]);
  if (syntax.kind == Syntax::Kind::kFiltered) return filtered(measure, syntax.filter[0]);
  return syntax.kind == Syntax::Kind::kAtAll ? lifted(measure, syntax) : moved(measure, syntax.name);
}

void MeasureSet::ResultCompiler::require_groups(const std::string& form) const {
  if (set_.sight_ == Sight::kAllGroups) return;
  throw Error(form + " needs all the rows at hand; use it in timeseries, or in squash without adjacent");
}

NodeId MeasureSet::ResultCompiler::filtered(NodeId measure, const Syntax& condition) {
  if (set_.terms_.calls_under(measure).empty())
    throw Error("FILTER follows no aggregate; write it after a measure, or use CASE");
  std::map<std::size_t, NodeId> by_input;
  const auto add_condition = [&](Term& term) {
    if (term.kind != Term::Kind::kCall) return;
    const std::size_t input = term.call.input;
    if (!by_input.contains(input)) by_input[input] = row_compiler(input).number(condition);
    term.call.filter(by_input[input], set_.inputs_[input].formulas);
  };
  return set_.terms_.changed(measure, {add_condition});
}

// A lifted dimension is NULL, as it is in a subtotal.
NodeId MeasureSet::ResultCompiler::lifted(NodeId measure, const Syntax& at) {
  require_groups("AT (ALL)");
  const std::size_t width = set_.dimensions_.size();
  if (width > kMostMaskedDimensions) throw Error("the limit for AT (ALL) is 62 dimensions; use fewer");
  std::vector<std::string> names;
  for (const Column& dimension : set_.dimensions_) names.push_back(dimension.name);
  for (const MeasuredInput& input : set_.inputs_) {
    for (const UngroupedField& field : input.fields) names.push_back(field.name);
  }
  TermContext lift{at.operands.size() == 1 ? mask_of_all(width) : 0};
  for (const Syntax& name : std::span(at.operands).subspan(1)) {
    const auto found = std::ranges::find_if(names, [&](const std::string& each) { return same_name(each, name.name); });
    if (found == names.end()) {
      throw Error("there is no dimension " + name.name + "; " +
                  (names.empty() ? "add it to dimensions" : suggest(name.name, names)));
    }
    const auto position = static_cast<std::size_t>(found - names.begin());
    if (position < width) lift.lifted |= mask_of(position, width);
    if (position >= width) lift.lifted_fields.insert(to_lower(*found));
  }
  const auto add_lift = [&](Term& term) {
    term.context.lifted |= lift.lifted;
    term.context.lifted_fields.insert(lift.lifted_fields.begin(), lift.lifted_fields.end());
  };
  const auto null_if_lifted = [&](std::size_t slot) -> std::optional<NodeId> {
    const std::optional<std::size_t> dimension = set_.dimension_in(slot);
    if (!dimension || (lift.lifted & mask_of(*dimension, width)) == 0) return std::nullopt;
    return formulas_.constant({});
  };
  return set_.terms_.changed(measure, {add_lift, null_if_lifted});
}

NodeId MeasureSet::ResultCompiler::moved(NodeId measure, const std::string& type) {
  if (set_.timing_ == Timing::kUntimed) {
    throw Error("AT (" + type + ") needs windows of time; use it in timeseries, or for a total write AT (ALL)");
  }
  const auto add_move = [&](Term& term) {
    if (term.kind == Term::Kind::kCall) term.context.moves.insert(term.context.moves.begin(), to_upper(type));
  };
  return set_.terms_.changed(measure, {add_move});
}

CallKey MeasureSet::ResultCompiler::key_in(std::size_t input, const Syntax& key) {
  const NodeId node = row_compiler(input).compared(key);
  const Collation own = set_.inputs_[input].formulas[node].collation.value_or(Collation::kBinary);
  return {name_of_key(key), node, set_.merges_labels_ ? Collation::kLabel : own};
}

NodeId MeasureSet::ResultCompiler::key_slot(const Syntax& key) {
  const std::size_t term = set_.terms_.add({.kind = Term::Kind::kKey, .key = name_of_key(key)});
  Column column{.name = key.name};
  for (const MeasuredInput& input : set_.inputs_) {
    if (const std::optional<std::size_t> found = input.input->find(key.name)) column = (*input.input)[*found];
  }
  if (set_.merges_labels_) column.collation = Collation::kLabel;
  return formulas_.add(column_slot(set_.terms_.slot_of(term), column));
}

// A dimension that is the key has the key's value, also in a subtotal.
NodeId MeasureSet::ResultCompiler::for_each_key(NodeId measure, const Syntax& key) {
  const auto add_key = [&](Term& term) {
    if (term.kind == Term::Kind::kCall) term.call.per.insert(term.call.per.begin(), key_in(term.call.input, key));
  };
  const auto key_if_named = [&](std::size_t slot) -> std::optional<NodeId> {
    const std::optional<std::size_t> dimension = set_.dimension_in(slot);
    if (!dimension || !same_name(set_.dimensions_[*dimension].name, name_of_key(key))) return std::nullopt;
    return key_slot(key);
  };
  return set_.terms_.changed(measure, {add_key, key_if_named});
}

NodeId MeasureSet::ResultCompiler::per_key(const Syntax& call) {
  require_groups("PER");
  const Syntax& key = call.operands[0].operands[1];
  Syntax plain = call;
  plain.operands[0] = call.operands[0].operands[0];
  plain.filter.clear();
  const AggregateFunction& function = *aggregate_called(plain);
  if (function.timed ||
      (function.key >= AggregateFunction::Key::kOrderOfSecond && function.key != AggregateFunction::Key::kConstant)) {
    throw Error(call.name + " takes no PER; use an aggregate of one value, such as sum, or put " + call.name +
                " inside one");
  }
  keys_.push_back(&key);
  Term term{Term::Kind::kPer, compile_call(function, plain, *this)};
  keys_.pop_back();
  for (NodeId* node : {&term.call.argument, &term.call.value}) *node = for_each_key(*node, key);
  if (term.call.key) term.call.key = term.call.argument;

  std::set<std::pair<std::size_t, std::vector<std::string>>> windows;  // with their inputs
  for (const std::size_t inner : set_.terms_.calls_under(term.call.value))
    windows.emplace(set_.terms_[inner].call.input, set_.terms_[inner].context.moves);
  if (windows.empty()) windows.emplace(input_of(key), std::vector<std::string>());
  for (const auto& [input, moves] : windows) {
    const AggregateCall count = count_of_keys({key_in(input, key)}, input, set_.inputs_[input].formulas);
    term.counts.push_back(set_.terms_.add({Term::Kind::kCall, count, TermContext{.moves = moves}}));
  }
  const NodeId made = set_.add_term(std::move(term));
  return call.filter.empty() ? made : filtered(made, call.filter[0]);
}

}  // namespace almanac

// Once all measures are compiled: the calls that their terms need. A term that a context has replaced needs none.
#include <algorithm>
#include <utility>

#include "engine/aggregation/measure_set.h"
#include "values/text.h"

namespace almanac {

void MeasureSet::bind_time_contexts(NodeId formula, const Option& option) {
  for (const std::size_t number : terms_.calls_under(formula)) {
    Term& term = terms_[number];
    auto known = std::ranges::find(time_contexts_, term.context.moves, &TimeContext::moves);
    if (known == time_contexts_.end()) known = time_contexts_.insert(known, {term.context.moves, option});
    term.time_context = static_cast<std::size_t>(known - time_contexts_.begin());
  }
}

// The calls are in the order in which they are written, which stored states go by.
void MeasureSet::bind_terms(const BindContext& context) {
  std::vector<Measure*> all;
  for (Measure& measure : measures_) all.push_back(&measure);
  if (ranking_) all.push_back(&*ranking_);
  std::set<std::size_t> numbers;
  for (const Measure* measure : all) {
    for (const std::size_t number : terms_.calls_under(measure->formula)) {
      numbers.insert(number);
      lifted_fields_.insert(terms_[number].context.lifted_fields.begin(), terms_[number].context.lifted_fields.end());
    }
  }
  std::vector<std::vector<std::pair<std::string, NodeId>>> conditions;  // by input
  for (MeasuredInput& input : inputs_) {
    conditions.emplace_back();
    for (const UngroupedField& field : input.fields) {
      if (field.condition != nullptr && lifts(field.name))
        conditions.back().emplace_back(to_lower(field.name), compile_condition(context, input, *field.condition));
    }
  }
  for (const std::size_t number : numbers) bind_term(number, conditions[terms_[number].call.input]);
  for (Measure* measure : all) note_needs(*measure);
}

// A count of the rows that meet a field's condition is NULL for none, as it would be with the condition in `where`.
void MeasureSet::bind_term(std::size_t number, const std::vector<std::pair<std::string, NodeId>>& conditions) {
  using enum AggregateFunction::Result;
  Term term = terms_[number];
  Formulas& row = inputs_[term.call.input].formulas;
  const auto bind_under_conditions = [&](AggregateCall call) {
    for (const auto& [field, condition] : conditions) {
      if (!term.context.lifted_fields.contains(field)) call.filter(condition, row);
    }
    return bind_call(std::move(call));
  };
  terms_[number].call_number = bind_under_conditions(term.call);
  const AggregateFunction::Result result = term.call.function->result;
  if (calls_[terms_[number].call_number].value == term.call.value || (result != kInteger && result != kReal)) return;

  AggregateCall count = call_on(*find_aggregate("count_rows"), row.constant(Value::of_integer(1)), "*", row);
  count.input = term.call.input;
  count.per = term.call.per;
  const std::size_t guard = terms_.add({Term::Kind::kCall, count, term.context});
  terms_[guard].call_number = bind_under_conditions(count);
  terms_[guard].time_context = term.time_context;
  terms_[number].guard = guard;
}

std::size_t MeasureSet::bind_call(AggregateCall call) {
  for (auto key = call.per.begin(); key != call.per.end(); ++key) {
    auto split = std::ranges::find_if(
        splits_, [&](const Split& other) { return other.parent == call.split && other.name == key->name; });
    if (split == splits_.end()) split = splits_.insert(split, {call.split, key->name, key->collation});
    call.split = static_cast<std::size_t>(split - splits_.begin());
    if (split->calls.contains(call.input)) continue;
    AggregateCall count = count_of_keys({call.per.begin(), key + 1}, call.input, inputs_[call.input].formulas);
    count.split = call.split;
    split->calls[call.input] = number_of(std::move(count));
  }
  return number_of(std::move(call));
}

std::size_t MeasureSet::number_of(AggregateCall call) {
  auto known = std::ranges::find_if(calls_, [&](const AggregateCall& other) { return other.is_like(call); });
  if (known == calls_.end()) known = calls_.insert(known, std::move(call));
  return static_cast<std::size_t>(known - calls_.begin());
}

void MeasureSet::note_needs(Measure& measure) const {
  for (const std::size_t number : terms_.calls_under(measure.formula)) {
    const Term& term = terms_[number];
    measure.calls.insert(term.call_number);
    if (term.guard) measure.calls.insert(terms_[*term.guard].call_number);
    for (std::size_t split = calls_[term.call_number].split; split != kNoSplit; split = splits_[split].parent)
      measure.calls.insert(splits_[split].calls.at(term.call.input));
    measure.time_contexts.insert(term.time_context);
    measure.lifted |= term.context.lifted;
    measure.has_per |= !term.call.per.empty();
    measure.has_guard |= term.guard.has_value();
  }
}

}  // namespace almanac

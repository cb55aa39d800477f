#include "engine/formulas/call_arguments.h"

#include <algorithm>
#include <string>
#include <utility>

namespace almanac {

std::size_t CallArguments::want(NodeId value) {
  auto values = std::ranges::find(values_, value, &ValueColumn::node);
  if (values == values_.end()) values = values_.insert(values, {value});
  wanted_.push_back({static_cast<std::size_t>(values - values_.begin())});
  return wanted_.size() - 1;
}

std::size_t CallArguments::want(const AggregateCall& call) {
  using enum AggregateFunction::Key;
  const AggregateFunction& function = *call.function;
  const std::size_t number = want(call.value);
  ordered_ |= function.ordered && function.key != kOrderOfValue;
  if (!call.key && function.key != kIdentityInGroup && (function.key != kOrderBy || order_.empty())) return number;
  wanted_[number].keys = keys_.size();
  keys_.push_back({&call, wanted_[number].values, order_of_key(call, row_.numbers, row_.times)});
  return number;
}

void CallArguments::start(std::size_t rows) {
  bytes_.clear();
  by_row_.clear();
  for (ValueColumn& column : values_) {
    column.values = evaluator_.vector(column.node);
    if (column.values != nullptr) continue;
    column.to_read = column.read.make_tagged(rows);
    column.values = &column.read;
    by_row_.push_back(&column);
  }
  reads_rows_ = !by_row_.empty();
  bool needs_places = ordered_;
  for (KeyColumn& column : keys_) {
    column.keys.resize(leaves_out_plain_keys_ && is_its_own_key(column) ? 0 : rows);
    reads_rows_ |= !column.keys.empty();
    needs_places |= !column.keys.empty() && column.call->function->ordered;
  }
  places_.resize(needs_places ? rows : 0);
}

// A pattern such as %d%m%Y makes dates of numbers.
bool CallArguments::is_its_own_key(const KeyColumn& column) const {
  const Vector& values = *values_[column.value_column].values;
  const bool are_numbers =
      values.kind() == Vector::Kind::kReals || (values.has_numbers() && values.own_type() != Type::kText);
  return are_numbers && column.call->function->key == AggregateFunction::Key::kOrderOfValue &&
         column.term.numbers.missing_values.empty() && !(column.term.times.rules && column.term.times.rules->pattern);
}

void CallArguments::read_row(std::size_t row) {
  for (ValueColumn* column : by_row_) column->to_read[row] = bytes_.keep(evaluator_.value_at(row, column->node));
  for (KeyColumn& column : keys_) {
    if (!column.keys.empty()) column.keys[row] = read_key(column, row);
  }
}

Value CallArguments::read_key(KeyColumn& column, std::size_t row) {
  using enum AggregateFunction::Key;
  const AggregateCall& call = *column.call;
  const AggregateFunction::Key kind = call.function->key;
  const Value argument = values_[column.value_column].values->value(row);
  if (argument.is_null() && kind != kOrderOfSecond) return {};
  if (kind == kIdentity || kind == kIdentityInGroup) {
    identity_.clear();
    for (std::size_t i = 0; kind == kIdentityInGroup && i < dimensions_.size(); ++i) {
      const InputDimension& dimension = dimensions_[i];
      identity_.add(dimension.grouped(evaluator_.cell(row, dimension.column)), dimension.collation);
    }
    if (call.key) identity_.add(evaluator_.value_at(row, *call.key), call.key_collation);
    if (kind == kIdentity) check_once(column, row, argument);
    return bytes_.keep(Value::of_blob(identity_.bytes()));
  }
  sort_key_.clear();
  if (call.key) {
    const Value place = sort_value(evaluator_.value_at(row, *call.key), column.term);
    if (place.is_null()) return {};
    sort_key_.add(place, call.key_collation);
  } else {
    for (const SortTerm& term : order_)
      sort_key_.add(sort_value(evaluator_.cell(row, term.column), term), term.collation, term.descending);
  }
  return bytes_.keep(Value::of_blob(sort_key_.bytes()));
}

void CallArguments::check_once(KeyColumn& column, std::size_t row, Value number) {
  const KeyTable::Entry entry = column.seen.insert(identity_.bytes());
  if (entry.is_new) column.first_values.push_back(number);
  const Value first = column.first_values[entry.id];
  if (compare(first, number) == 0) return;
  const AggregateCall& call = *column.call;
  const Value key = evaluator_.value_at(row, call.key.value_or(call.value));
  evaluator_.diagnostics().reject(
      WarningKind::kConflictingValue, call.settings.label, number, {{&call.key_label, 1}, {&key, 1}}, [&] {
        return call.settings.label + " is " + describe(first) + " and later " + describe(number) + " for one key of " +
               std::string(call.function->name) + "; correct the input, or give a key that tells them apart";
      });
}

void CallArguments::forget_keys() {
  for (KeyColumn& column : keys_) {
    if (column.first_values.empty()) continue;
    column.seen = {};
    column.first_values.clear();
  }
}

AggregateInput CallArguments::of(std::size_t wanted) const {
  const AggregateBatch batch = batch_of(wanted);
  return {batch.values.values(), batch.keys, batch.places};
}

AggregateBatch CallArguments::batch_of(std::size_t wanted) const {
  const CallColumns& columns = wanted_[wanted];
  return {*values_[columns.values].values, columns.keys ? Row(keys_[*columns.keys].keys) : Row(), places_};
}

}  // namespace almanac

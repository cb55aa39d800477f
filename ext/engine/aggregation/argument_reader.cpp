#include "engine/aggregation/argument_reader.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace almanac {

ArgumentReader::ArgumentReader(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted,
                               LeadingColumns leading, ExecutionContext& context)
    : FormulaEvaluator(set.inputs()[input].formulas, set.inputs()[input].numbers),
      set_(set),
      input_(set.inputs()[input]),
      context_(context),
      where_(input_.where),
      parameters_(set.parameters().values(context)),
      sql_(context.connection().db(), set.schema()),
      columns_(input_.formulas, input_.numbers, [this](std::size_t position) { return slot_column(position); }),
      request_{*input_.input, std::move(leading.columns)},
      positions_(input_.input->size(), SIZE_MAX),
      key_names_(input_.input->names(std::span(request_.columns).first(leading.naming))),
      key_values_(leading.naming),
      calls_(set.calls().size()) {
  for (std::size_t i = 0; i < request_.columns.size(); ++i) positions_[request_.columns[i]] = i;
  if (where_) leading.conditions.push_back(*where_);
  for (const NodeId condition : leading.conditions) fetch(set.columns_of(input, condition));
  for (std::size_t call = 0; call < calls_.size(); ++call) {
    if (wanted[call] && set.calls()[call].input == input) want(call);
  }
}

void ArgumentReader::fetch(std::span<const std::size_t> columns) {
  for (const std::size_t column : columns) {
    if (positions_[column] != SIZE_MAX) continue;
    positions_[column] = request_.columns.size();
    request_.columns.push_back(column);
  }
}

void ArgumentReader::want(std::size_t position) {
  using enum AggregateFunction::Key;
  const AggregateCall& call = set_.calls()[position];
  const AggregateFunction& function = *call.function;
  fetch(set_.columns_of(call));
  const std::optional<std::size_t> column = set_.bare_column(call);
  if (function.argument == AggregateFunction::Argument::kComparedValue && column) input_.input->collation(*column);
  ordered_ |= function.ordered;
  // Rows at one time all count in a balance.
  request_.ordered |= function.ordered && !function.timed;

  auto values = std::ranges::find(values_, call.value, &ValueColumn::node);
  if (values == values_.end()) values = values_.insert(values, {call.value});
  calls_[position].values = static_cast<std::size_t>(values - values_.begin());

  const bool by_order = function.key == kOrderBy && call.input == 0 && !set_.order().empty();
  if (!by_order && !call.key && function.key != kIdentityInGroup) return;
  for (std::size_t i = 0; function.key == kIdentityInGroup && i < input_.dimensions.size(); ++i)
    fetch({&input_.dimensions[i].column, 1});
  for (const SortTerm& term : by_order ? std::span(set_.order()) : std::span<const SortTerm>())
    fetch({&term.column, 1});
  calls_[position].keys = keys_.size();
  SortTerm term{0, call.key_collation, false, call.key_label, input_.numbers, input_.times, function.name};
  term.times.encoding = TimeEncoding::kText;  // as in order_by, where a number is a number
  keys_.push_back({&call, calls_[position].values, std::move(term)});
}

void ArgumentReader::scan(const BatchSink& sink) {
  const ViewArguments bound = bind_parameters();
  context_.scan_batches(request_, [&](const Batch& batch) {
    start(batch);
    sink(batch);
  });
}

void ArgumentReader::start(const Batch& batch) {
  batch_ = &batch;
  row_ = SIZE_MAX;
  bytes_.clear();
  by_row_.clear();
  columns_.start(batch.size());
  for (ValueColumn& column : values_) {
    if (const Value* values = columns_.values(column.node)) {
      column.values = {values, batch.size()};
      continue;
    }
    column.buffer.resize(batch.size());
    column.values = column.buffer;
    by_row_.push_back(&column);
  }
  for (KeyColumn& column : keys_) column.keys.resize(batch.size());
  places_.resize(ordered_ ? batch.size() : 0);
  reads_rows_ = !by_row_.empty() || !keys_.empty();
}

void ArgumentReader::move_to(std::size_t row) {
  assert(row < batch_->size());
  if (std::exchange(row_, row) != row) next_row();
}

Value ArgumentReader::value_at(std::size_t row, NodeId node) {
  move_to(row);
  return value(node);
}

void ArgumentReader::read_row(std::size_t row) {
  move_to(row);
  for (ValueColumn* column : by_row_) column->buffer[row] = bytes_.keep(value(column->node));
  for (KeyColumn& column : keys_) column.keys[row] = read_key(column);
}

Value ArgumentReader::read_key(KeyColumn& column) {
  using enum AggregateFunction::Key;
  const AggregateCall& call = *column.call;
  const AggregateFunction::Key kind = call.function->key;
  const Value argument = values_[column.value_column].values[row_];
  if (argument.is_null() && kind != kOrderOfSecond) return {};
  if (kind == kIdentity || kind == kIdentityInGroup) {
    identity_.clear();
    for (std::size_t i = 0; kind == kIdentityInGroup && i < input_.dimensions.size(); ++i) {
      const InputDimension& dimension = input_.dimensions[i];
      identity_.add(dimension.grouped(cell(dimension.column)), dimension.collation);
    }
    if (call.key) identity_.add(value(*call.key), call.key_collation);
    if (kind == kIdentity) check_once(column, identity_.bytes(), argument);
    return bytes_.keep(Value::of_blob(identity_.bytes()));
  }
  sort_key_.clear();
  if (call.key) {
    const Value place = sort_value(value(*call.key), column.term);
    if (place.is_null()) return {};
    sort_key_.add(place, call.key_collation);
  } else {
    for (const SortTerm& term : set_.order())
      sort_key_.add(sort_value(cell(term.column), term), term.collation, term.descending);
  }
  return bytes_.keep(Value::of_blob(sort_key_.bytes()));
}

void ArgumentReader::check_once(KeyColumn& column, std::string_view identity, Value number) {
  const KeyTable::Entry entry = column.seen.insert(identity);
  if (entry.is_new) column.first_values.push_back(number);
  const Value first = column.first_values[entry.id];
  if (compare(first, number) == 0) return;
  const AggregateCall& call = *column.call;
  const Value key = value(call.key.value_or(call.value));
  context_.diagnostics().warn(
      WarningKind::kConflictingValue, call.settings.label, number, {{&call.key_label, 1}, {&key, 1}}, [&] {
        return call.settings.label + " is " + describe(first) + " and later " + describe(number) + " for one key of " +
               std::string(call.function->name) +
               ", which takes the first; correct the input, or give a key that tells them apart";
      });
}

AggregateInput ArgumentReader::arguments(std::size_t call) const {
  const CallColumns& columns = calls_[call];
  return {values_[columns.values].values, columns.keys ? Row(keys_[*columns.keys].keys) : Row(), places_};
}

RowKey ArgumentReader::key(std::size_t row) {
  batch_->get(row, key_values_);
  return {key_names_, key_values_};
}

Row ArgumentReader::slot_column(std::size_t position) const {
  if (position < parameters_.size()) return {&parameters_[position], 1};
  return batch_->column(positions_[position - parameters_.size()]);
}

Value ArgumentReader::slot(std::size_t position) {
  return position < parameters_.size() ? parameters_[position] : cell(position - parameters_.size());
}

Value ArgumentReader::doubtful_number(Value cell, const std::string& label) {
  return context_.diagnostics().number(cell, input_.numbers, label, key(row_));
}

}  // namespace almanac

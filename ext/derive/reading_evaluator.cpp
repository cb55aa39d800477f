#include "derive/reading_evaluator.h"

#include <algorithm>
#include <utility>

#include "derive/readings_table.h"
#include "values/sort_order.h"

namespace almanac::derive {
namespace {

using KeyKind = AggregateFunction::Key;

bool takes_keys(const AggregateCall& call) { return call.key || call.function->key == KeyKind::kIdentityInGroup; }

}  // namespace

ReadingEvaluator::ReadingEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports)
    : OptionEvaluator(table.definition().expressions.values.formulas, table.definition().numbers,
                      table.definition().times, table.identity().schema, context),
      table_(table),
      definition_(table.definition()),
      context_(context),
      reports_(reports),
      answers_(definition_.expressions.values.queries.size()),
      columns_(definition_.expressions.values.formulas, definition_.numbers, times(),
               [this](std::size_t position) { return slot_column(position); }) {
  if (reports) definition_.expressions.check_collations(*definition_.input);
}

void ReadingEvaluator::move_to(const TimedReading& reading, Row others) {
  reading_ = &reading;
  others_ = others;
  next_row();
}

Value ReadingEvaluator::slot(std::size_t position) {
  if (position == kValueSlot) return reading_->value();
  if (position == kTimeSlot) return Value::of_text(writer_.timestamp(reading_->time()));
  if (position < kFirstQuerySlot) return others_[position - kFirstColumnSlot];
  if (!queries_) queries_ = table_.open_view("operands");
  const std::size_t query = position - kFirstQuerySlot;
  const Value number = Value::of_integer(static_cast<std::int64_t>(query));
  const VisibleReadings shown({&number, 1}, *reading_, others_);
  if (!queries_.step()) throw Damaged("the view " + table_.identity().companion("operands") + " gives no value");
  answers_[query].assign(queries_.column(0));
  return answers_[query].get();
}

Value ReadingEvaluator::doubtful_number(Value cell, const std::string& label) {
  if (!reports_now_) return {};
  const Value time = slot(kTimeSlot);
  return context_.diagnostics().number(cell, definition_.numbers, label, at_time(time));
}

bool ReadingEvaluator::passes(const TimedReading& reading, Row others, bool reports) {
  reports_now_ = reports;
  move_to(reading, others);
  return holds(definition_.expressions.values.where.value());
}

Value ReadingEvaluator::key_of(const AggregateCall& call, Value argument) {
  const KeyKind kind = call.function->key;
  if (argument.is_null() && kind != KeyKind::kOrderOfSecond) return {};
  const Value key = call.key ? value(*call.key) : Value{};
  if (kind == KeyKind::kIdentity || kind == KeyKind::kIdentityInGroup) {
    identity_.clear();
    identity_.add(key, call.key_collation);
    return bytes_.keep(Value::of_blob(identity_.bytes()));
  }
  SortTerm term{
      0, call.key_collation, false, call.key_label, definition_.numbers, definition_.times, call.function->name};
  term.times.encoding = TimeEncoding::kText;  // as in order_by, where a number is a number
  const Value place = sort_value(key, term);
  if (place.is_null()) return {};
  sort_key_.clear();
  sort_key_.add(place, call.key_collation);
  return bytes_.keep(Value::of_blob(sort_key_.bytes()));
}

void ReadingEvaluator::check_once(const AggregateCall& call, const AggregateInput& input, Readings readings) {
  KeyTable seen;
  std::vector<Value> firsts;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (input.values[i].is_null()) continue;
    const KeyTable::Entry entry = seen.insert(input.keys[i].bytes());
    if (entry.is_new) firsts.push_back(input.values[i]);
    if (compare(firsts[entry.id], input.values[i]) == 0) continue;
    const Value time = Value::of_text(writer_.timestamp(readings[i].time()));
    const std::string& label = call.settings.label;
    context_.diagnostics().warn(WarningKind::kConflictingValue, label, input.values[i], at_time(time), [&] {
      return label + " is " + describe(firsts[entry.id]) + " and later " + describe(input.values[i]) +
             " for one key of " + std::string(call.function->name) +
             ", which takes the first; correct the input, or give a key that tells them apart";
    });
  }
}

Row ReadingEvaluator::slot_column(std::size_t position) {
  std::vector<Value>& column = slots_[position];
  column.resize(batch_.size());
  if (position == kValueSlot) {
    std::ranges::transform(batch_, column.begin(), &TimedReading::value);
    return column;
  }
  const std::size_t width = definition_.columns.others.size();
  for (std::size_t i = 0; i < batch_.size(); ++i) {
    column[i] = position == kTimeSlot ? batch_bytes_.keep(Value::of_text(writer_.timestamp(batch_[i].time())))
                                      : batch_others_[i * width + position - kFirstColumnSlot];
  }
  return column;
}

// Whole columns at once where no cell is in doubt and no SQL is needed; else reading by reading.
void ReadingEvaluator::add_batch(Readings batch, const RowStore& others) {
  const std::vector<WindowMeasure>& measures = definition_.rules.measures;
  const std::size_t width = definition_.columns.others.size();
  const auto others_of = [&](std::size_t i) { return std::span(batch_others_).subspan(i * width, width); };
  batch_ = batch;
  batch_bytes_.clear();
  batch_others_.resize(batch.size() * width);
  for (std::size_t i = 0; width > 0 && i < batch.size(); ++i) others.get(batch[i].row(), others_of(i));
  columns_.start(batch.size());
  std::vector<std::pair<NodeId, std::vector<Value>*>> by_row;
  for (auto& [node, values] : values_) {
    const Value* column = answers_.empty() ? columns_.values(node) : nullptr;
    if (column == nullptr) {
      by_row.emplace_back(node, &values);
    } else if (definition_.expressions.values.formulas[node].is_number) {
      values.insert(values.end(), column, column + batch.size());
    } else {
      for (const Value value : Row(column, batch.size())) values.push_back(bytes_.keep(value));
    }
  }
  for (std::size_t i = 0; i < batch.size() && !(by_row.empty() && keys_.empty()); ++i) {
    context_.interrupts().poll();
    move_to(batch[i], others_of(i));
    for (const auto& [node, values] : by_row) values->push_back(bytes_.keep(value(node)));
    for (auto& [measure, keys] : keys_) {
      const AggregateCall& call = measures[measure].call;
      keys.push_back(key_of(call, value(call.value)));
    }
  }
}

std::span<const AggregateInput> ReadingEvaluator::arguments(Readings readings, const RowStore& others) {
  constexpr std::size_t kBatchSize = 512;
  const std::vector<WindowMeasure>& measures = definition_.rules.measures;
  const auto make_room = [&](auto& column) {
    column.clear();
    column.reserve(readings.size());
  };
  bool ordered = false;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].kind != WindowMeasure::Kind::kAggregate) continue;
    make_room(values_[measures[i].call.value]);
    if (takes_keys(measures[i].call)) make_room(keys_[i]);
    ordered |= measures[i].call.function->ordered;
  }
  places_.resize(ordered ? readings.size() : 0);
  for (std::size_t i = 0; i < places_.size(); ++i) {
    places_[i] = {readings[i].time(), readings[i].nanoseconds(), static_cast<std::int64_t>(i)};
  }
  bytes_.clear();
  reports_now_ = reports_;
  for (std::size_t first = 0; first < readings.size(); first += kBatchSize) {
    context_.interrupts().poll();
    add_batch(readings.subspan(first, std::min(kBatchSize, readings.size() - first)), others);
  }
  rest();
  arguments_.assign(measures.size(), {});
  for (std::size_t i = 0; i < measures.size(); ++i) {
    const AggregateCall& call = measures[i].call;
    if (measures[i].kind != WindowMeasure::Kind::kAggregate) continue;
    arguments_[i] = {values_[call.value], takes_keys(call) ? Row(keys_[i]) : Row(), places_};
    if (reports_ && call.function->key == KeyKind::kIdentity) check_once(call, arguments_[i], readings);
  }
  return arguments_;
}

}  // namespace almanac::derive

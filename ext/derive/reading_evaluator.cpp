#include "derive/reading_evaluator.h"

#include <utility>

#include "derive/readings_table.h"
#include "values/sort_order.h"

namespace almanac::derive {
namespace {

using KeyKind = AggregateFunction::Key;

bool takes_keys(const AggregateCall& call) { return call.key || call.function->key == KeyKind::kIdentityInGroup; }

}  // namespace

ReadingEvaluator::ReadingEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports)
    : FormulaEvaluator(table.definition().values.formulas, table.definition().numbers),
      table_(table),
      definition_(table.definition()),
      context_(context),
      reports_(reports),
      sql_(table.db(), table.identity().schema),
      answers_(definition_.values.queries.size()) {
  for (const std::size_t slot : reports ? definition_.values.compared : std::vector<std::size_t>{}) {
    definition_.input->collation(definition_.columns.others[slot - kFirstColumnSlot]);
  }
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
  return context_.diagnostics().number(cell, definition_.numbers, label,
                                       {{&(*definition_.input)[definition_.columns.time].name, 1}, {&time, 1}});
}

bool ReadingEvaluator::passes(const TimedReading& reading, Row others, bool reports) {
  reports_now_ = reports;
  move_to(reading, others);
  return holds(definition_.values.where.value());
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
    context_.diagnostics().conflict(call.settings.label, firsts[entry.id], input.values[i],
                                    {{&(*definition_.input)[definition_.columns.time].name, 1}, {&time, 1}});
  }
}

std::span<const AggregateInput> ReadingEvaluator::arguments(Readings readings, const RowStore& others) {
  const std::vector<WindowMeasure>& measures = definition_.rules.measures;
  bool ordered = false;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].kind != WindowMeasure::Kind::kAggregate) continue;
    values_[measures[i].call.value].resize(readings.size());
    if (takes_keys(measures[i].call)) keys_[i].resize(readings.size());
    ordered |= measures[i].call.function->ordered;
  }
  std::vector<std::pair<NodeId, Value*>> columns;
  for (auto& [node, values] : values_) columns.emplace_back(node, values.data());
  places_.resize(ordered ? readings.size() : 0);
  bytes_.clear();
  reports_now_ = reports_;
  std::vector<Value> row(definition_.columns.others.size());
  for (std::size_t i = 0; i < readings.size() && !columns.empty(); ++i) {
    context_.interrupts().poll();
    if (!row.empty()) others.get(readings[i].row(), row);
    move_to(readings[i], row);
    for (const auto& [node, values] : columns) values[i] = bytes_.keep(value(node));
    for (auto& [measure, keys] : keys_) keys[i] = key_of(measures[measure].call, value(measures[measure].call.value));
    if (ordered) places_[i] = {readings[i].time(), readings[i].nanoseconds(), static_cast<std::int64_t>(i)};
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

#include "derive/readings/reading_evaluator.h"

#include <algorithm>
#include <cstdint>

#include "derive/binding/subquery_views.h"

namespace almanac::derive {

ReadingEvaluator::ReadingEvaluator(const SeriesTable& table, ExecutionContext& context, bool reports)
    : RowEvaluator(table.definition().expressions.reading, table.definition().expressions.columns, 0,
                   table.identity().schema, context),
      table_(table),
      definition_(table.definition()),
      expressions_(definition_.expressions),
      context_(context),
      reports_(reports),
      silence_(table.connection(), table.identity().name, {.strictness = Strictness::kLenient}, /*listed=*/false),
      others_(expressions_.columns.size()),
      columns_(others_.size()),
      batch_(others_.size()),
      calls_(expressions_.reading, *this) {
  if (reports) definition_.input->collations(expressions_.compared);
  const auto want = [&](NodeId node) { values_.try_emplace(node, KeptValues{calls_.want(node)}); };
  const std::vector<WindowMeasure>& measures = definition_.rules.measures;
  for (std::size_t i = 0; i < measures.size(); ++i) {
    const AggregateCall& call = measures[i].call;
    if (measures[i].expression) want(*measures[i].expression);
    if (measures[i].kind != WindowMeasure::Kind::kAggregate) continue;
    want(call.value);
    if (call.key || call.function->key == AggregateFunction::Key::kIdentityInGroup)
      keys_.emplace(i, KeptValues{calls_.want(call)});
  }
  for (const SqlAggregate& aggregate : expressions_.sql_aggregates) std::ranges::for_each(aggregate.arguments, want);
}

Row ReadingEvaluator::slot_column(std::size_t slot) {
  if (slot >= kFirstColumnSlot) return RowEvaluator::slot_column(slot);
  if (slot == kValueSlot) return numbers_;
  if (!timestamps_.empty()) return timestamps_;
  timestamp_bytes_.clear();
  for (const TimedReading& reading : readings_)
    timestamps_.push_back(timestamp_bytes_.keep(Value::of_text(writer_.timestamp(reading.time()))));
  return timestamps_;
}

RowKey ReadingEvaluator::row_key() {
  time_ = Value::of_text(writer_.timestamp(readings_[current_row()].time()));
  return {{&definition_.time_name(), 1}, {&time_, 1}};
}

sqlite::Statement ReadingEvaluator::open_subquery(std::size_t number) { return open_subquery_view(table_, number); }

Value ReadingEvaluator::slot_of(const TimedReading& reading, std::size_t slot, const RowStore& others) {
  if (slot == kValueSlot) return reading.value();
  if (slot == kTimeSlot) return Value::of_text(writer_.timestamp(reading.time()));
  const std::vector<std::size_t>& columns = expressions_.columns;
  const auto position = static_cast<std::size_t>(std::ranges::find(columns, slot - kFirstColumnSlot) - columns.begin());
  others.get(reading.row(), std::span(others_).first(position + 1));
  return others_[position];
}

void ReadingEvaluator::follow_zone(Row others) {
  const Value cell = others[expressions_.zone.value()];
  if (zone_ && compare(zone_->get(), cell) == 0) return;
  const std::string name = zone_name(cell);
  set_times(on_clock(definition_.times, name.empty() ? definition_.zone : zone_from(name)));
  zone_.emplace(cell);
}

bool ReadingEvaluator::passes(const TimedReading& reading, Row others, bool reports) {
  if (!expressions_.problem.empty()) throw Error(expressions_.problem);
  if (expressions_.zone) follow_zone(others);
  report_to(diagnostics_if(reports));
  readings_ = {&reading, 1};
  numbers_.assign(1, reading.value());
  timestamps_.clear();
  return RowEvaluator::passes(others, expressions_.where.value());
}

void ReadingEvaluator::start_batch(Readings readings, const RowStore& others) {
  readings_ = readings;
  timestamps_.clear();
  numbers_.resize(readings.size());
  std::ranges::transform(readings, numbers_.begin(), [](const TimedReading& reading) { return reading.value(); });
  for (std::vector<Value>& column : columns_) column.resize(readings.size());
  for (std::size_t row = 0; !columns_.empty() && row < readings.size(); ++row) {
    others.get(readings[row].row(), others_);
    for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i][row] = others_[i];
  }
  if (expressions_.zone) follow_zone(others_);
  batch_.resize(readings.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) batch_.vector_to_fill(i).borrow(columns_[i]);
  start(batch_);
  calls_.start(readings.size());
}

void ReadingEvaluator::keep(Row values, bool are_numbers, std::vector<Value>& kept) {
  if (are_numbers) {
    kept.insert(kept.end(), values.begin(), values.end());
  } else {
    for (const Value value : values) kept.push_back(bytes_.keep(value));
  }
}

// Which readings a window needs from beyond its edges is known before any expression is, and goes by their own values.
void ReadingEvaluator::check_blanks(const WindowMeasure& measure, Readings readings) const {
  const Row values = values_of(measure.expression.value());
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (values[i].is_null() == readings[i].is_blank() || readings[i].kind() == TimedReading::Kind::kOutage) continue;
    throw Error(measure.call.settings.label + " needs a value just where ? has one, but the reading at " +
                std::string(TimeWriter().timestamp(readings[i].time())) +
                (values[i].is_null() ? " gives it none" : " is blank") +
                "; compute it in the input of a series of its own, and name it as value_column");
  }
}

std::span<const AggregateInput> ReadingEvaluator::arguments(Readings readings, const RowStore& others) {
  constexpr std::size_t kBatchSize = 512;
  if (!expressions_.problem.empty()) throw Error(expressions_.problem);
  const auto make_room = [&](auto& entry) {
    entry.second.values.clear();
    entry.second.values.reserve(readings.size());
  };
  std::ranges::for_each(values_, make_room);
  std::ranges::for_each(keys_, make_room);
  bytes_.clear();
  calls_.forget_keys();
  report_to(diagnostics_if(reports_));
  for (std::size_t first = 0; first < readings.size(); first += kBatchSize) {
    context_.interrupts().poll();
    start_batch(readings.subspan(first, std::min(kBatchSize, readings.size() - first)), others);
    for (std::size_t row = 0; calls_.may_raise() && row < readings_.size(); ++row) calls_.read(row, {});
    for (auto& [node, kept] : values_)
      keep(calls_.of(kept.wanted).values, expressions_.reading.formulas[node].is_number, kept.values);
    for (auto& [measure, kept] : keys_) keep(calls_.of(kept.wanted).keys, false, kept.values);
  }
  rest();

  const std::vector<WindowMeasure>& measures = definition_.rules.measures;
  places_.clear();
  arguments_.assign(measures.size(), {});
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].expression) {
      check_blanks(measures[i], readings);
      arguments_[i].values = values_of(*measures[i].expression);
    }
    if (measures[i].kind != WindowMeasure::Kind::kAggregate) continue;
    if (measures[i].call.function->ordered && places_.empty()) {
      places_.resize(readings.size());
      for (std::size_t row = 0; row < readings.size(); ++row)
        places_[row] = {readings[row].time(), readings[row].nanoseconds(), static_cast<std::int64_t>(row)};
    }
    arguments_[i] = {values_of(measures[i].call.value), keys_.contains(i) ? Row(keys_.at(i).values) : Row(), places_};
  }
  return arguments_;
}

}  // namespace almanac::derive

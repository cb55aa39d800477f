#include "temporal/episode_rows.h"

#include <algorithm>

#include "engine/aggregation/similar_labels.h"
#include "intervals/timed_rows.h"
#include "vector/counted_times.h"

namespace almanac {
namespace {

// A scanned row starts with the labels and the time.
LeadingColumns leading_columns(const EpisodeDefinition& definition) {
  LeadingColumns leading{definition.labels, definition.labels.size() + 1};
  leading.columns.push_back(definition.time);
  if (definition.when) leading.conditions.push_back(*definition.when);
  if (definition.ends_when) leading.conditions.push_back(*definition.ends_when);
  return leading;
}

}  // namespace

EpisodeRows::EpisodeRows(const EpisodeDefinition& definition, ExecutionContext& context)
    : definition_(definition),
      context_(context),
      arguments_(definition.measures, definition.first_measure(), leading_columns(definition), context),
      series_(definition.collations(definition.dimensions)),
      states_(definition.collations(definition.labels.size())),
      names_(definition.input.names(leading_columns(definition).columns)),
      cells_(names_.size()),
      evaluator_(definition.measures, context, [this](std::size_t call) { return aggregate(call); }),
      validity_(definition.schema(), definition.valid_from(), context),
      last_time_(Bounds::kHalfOpen, definition.format) {
  arguments_.reader().request().ordered = true;
  Grouper series(series_);
  Grouper states(states_);
  arguments_.scan_batches([&](const Batch& batch) { add(batch, series, states); });
  sort_episode_rows(rows_, context.interrupts());
}

void EpisodeRows::warn_of_similar_labels() const {
  almanac::warn_of_similar_labels(definition_.has_state() ? states_ : series_,
                                  definition_.input.names(definition_.labels), context_);
}

void EpisodeRows::write(const Episode& episode, std::span<Value> row) {
  members_ = episode.rows;
  const EpisodeRow& first = members_.front();
  if (definition_.has_state()) row[definition_.dimensions] = {};
  if (definition_.has_state() && first.signal != EpisodeRow::kCarriesOn) states_.get(first.signal, row);
  series_.get(first.series, row);
  validity_.write({first.bound(), episode.to}, row);
  if (context_.uses(definition_.last_time())) row[definition_.last_time()] = last_time_.from(members_.back().bound());
  evaluator_.start(row);
  evaluator_.write(arguments_.used_measures(), row.subspan(definition_.first_measure()));
}

// Grouping raises nothing, so it can wait for the end of the batch.
void EpisodeRows::add(const Batch& batch, Grouper& series, Grouper& states) {
  const Vector& times = batch.vector(definition_.labels.size());
  const std::optional<CountedTimes> counted = CountedTimes::of(times, definition_.format);
  const std::size_t first = rows_.size();
  if (first + batch.size() >= EpisodeRow::kCarriesOn)
    throw Error("more than the limit of 4 billion rows; filter the input");
  const SelectionVector kept = arguments_.read([&](std::uint32_t row) {
    const bool is_counted = counted && (times.types() == nullptr || times.types()[row] != Type::kNull);
    if (!is_counted) batch.get(row, cells_);
    const std::optional<Time> time = is_counted ? counted->time(times.numbers()[row]) : time_of_row(cells_);
    if (!time) return false;
    const auto number = static_cast<std::uint32_t>(rows_.size());
    append_per_row(rows_, {time->instant, number, 0, signal(batch, row), time->nanoseconds, time->precision});
    return true;
  });
  const std::span<EpisodeRow> added = std::span(rows_).subspan(first);
  ids_.resize(kept.size());
  series.insert_all(batch, kept, ids_);
  for (std::size_t i = 0; i < added.size(); ++i) added[i].series = ids_[i];
  if (definition_.has_state()) number_states(batch, kept, added, states);
}

void EpisodeRows::number_states(const Batch& batch, SelectionVector kept, std::span<EpisodeRow> added,
                                Grouper& states) {
  stated_.clear();
  for (std::size_t i = 0; i < added.size(); ++i) {
    if (added[i].signal != EpisodeRow::kCarriesOn) stated_.push_back(kept[i]);
  }
  ids_.resize(stated_.size());
  states.insert_all(batch, stated_, ids_);
  const std::uint32_t* id = ids_.data();
  for (EpisodeRow& row : added) {
    if (row.signal != EpisodeRow::kCarriesOn) row.signal = *id++;
  }
}

std::optional<Time> EpisodeRows::time_of_row(Row cells) {
  const RowKey key{std::span(names_).first(definition_.dimensions), cells};
  const std::optional<Time> time = context_.diagnostics().time(cells.back(), definition_.format, names_.back(), key);
  if (time || !is_blank_time(cells.back(), definition_.format)) return time;
  context_.diagnostics().warn(WarningKind::kBlankTime, names_.back(), cells.back(), key, [&] {
    return names_.back() + " is blank, so the row is left out; give it a time, or filter it out with `where`";
  });
  return std::nullopt;
}

// A state has yet to get its number.
std::uint32_t EpisodeRows::signal(const Batch& batch, std::size_t row) {
  if (definition_.has_state()) {
    const Value state = batch.column(definition_.dimensions)[row];
    const bool is_blank = state.is_blank() || is_missing(state, definition_.measures.inputs()[0].numbers);
    return is_blank ? EpisodeRow::kCarriesOn : 0;
  }
  ArgumentReader& reader = arguments_.reader();
  if (definition_.ends_when && reader.test(row, *definition_.ends_when) == true) return EpisodeRow::kEnds;
  const std::optional<bool> starts = definition_.when ? reader.test(row, *definition_.when) : true;
  if (starts == true) return 0;
  return starts && !definition_.ends_when ? EpisodeRow::kEnds : EpisodeRow::kCarriesOn;
}

Value EpisodeRows::aggregate(std::size_t call) {
  constexpr std::size_t kRowsAtOnce = 256;
  arguments_.states(call).reset_all(KeptArguments::kState + 1);
  for (std::size_t done = 0; done < members_.size(); done += kRowsAtOnce) {
    places_.clear();
    for (const EpisodeRow& row : members_.subspan(done, std::min(kRowsAtOnce, members_.size() - done))) {
      context_.interrupts().poll();
      places_.push_back({row.time, row.nanoseconds, row.number});
    }
    arguments_.update(call, places_);
  }
  return arguments_.states(call).finalize(KeptArguments::kState);
}

}  // namespace almanac

#include "derive/retention.h"

#include <algorithm>
#include <cassert>

#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr const char* kRequest = "recount_before";

Instant age_limit(const SeriesDefinition& definition, const SeriesPosition& series) {
  const std::int64_t newest = series.newest.value();
  const TimeWindow window = series.windows.at(newest);
  if (definition.kept_duration) return shift(window.end, *definition.kept_duration, -1);
  const std::int64_t kept = definition.kept_windows.value();
  const bool within_calendar = kept < (window.end - kFirstDay) / series.windows.grid().step() - 1;
  return within_calendar ? series.windows.at(newest - kept).end : kBeginning;
}

// Do both give a reading the same time? A view is taken to leave the times as they are.
bool share_clock(const SeriesDefinition& one, const SeriesDefinition& other, bool direct) {
  return one.input_zone() == other.input_zone() &&
         (!direct || same_name(one.input->source_name(one.columns.time), other.input->source_name(other.columns.time)));
}

// The two passes of a repeated hour are told apart by their order, so they go together.
Instant before_repeated_hour(const SeriesDefinition& definition, Instant mark) {
  const Interval passes = mark > kFirstDay ? definition.input_zone().repeated_at(mark) : Interval{mark, mark};
  return passes.empty() ? mark : passes.from;
}

}  // namespace

std::optional<Instant> Retention::take_request(const SeriesTable& table) {
  const OwnedValue request = table.format().get(kRequest);
  if (!request.get().is_integer()) return std::nullopt;
  table.format().set(kRequest, {});
  return std::clamp<Instant>(Instant{Duration{request.get().integer()}}, kFirstDay, kLastDay);
}

Retention::Retention(Deriver& deriver, SeriesGraph& graph, ExecutionContext& context)
    : deriver_(deriver),
      definition_(deriver.definition()),
      graph_(graph),
      context_(context),
      uncountable_(InputPart::part_times(definition_)) {
  assert(definition_.reads_table());
  const std::size_t sources = definition_.sources();
  doomed_.resize(deriver.source().size() * sources, {kForever, kBeginning});
  Instant latest = kBeginning;
  for (std::uint32_t id = 0; id < deriver.source().size(); ++id) {
    const SeriesPosition series = deriver.position(id);
    if (!series.newest) continue;
    const Instant limit = std::min(age_limit(definition_, series), deriver.needed_from(series, {}));
    for (std::size_t source = 0; source < sources; ++source) {
      const Instant mark = deriver.marks().of_source(series.key, source);
      if (limit <= std::max<Instant>(mark, kFirstDay)) continue;
      doomed_[id * sources + source] = {mark, limit};
      latest = std::max(latest, limit);
    }
    deriver.source().release(id);
  }
  if (latest == kBeginning) return;
  const PartTimes needs = needs_of_others(latest);
  for (std::size_t part = 0; part < doomed_.size(); ++part) {
    if (doomed_[part].empty()) continue;
    const std::optional<Instant> needed = needs.about(part_at(part).values()).earliest;
    doomed_[part].to = before_repeated_hour(definition_, std::min(doomed_[part].to, needed.value_or(kForever)));
  }
}

InputPart Retention::part_at(std::size_t part) const {
  const std::size_t sources = definition_.sources();
  return {definition_, deriver_.source().key(static_cast<std::uint32_t>(part / sources)), part % sources};
}

PartTimes Retention::needs_of_others(Instant latest_limit) {
  PartTimes needs = InputPart::part_times(definition_);
  graph_.require_all();
  for (const SeriesGraph::SeriesNode& node : graph_.nodes()) {
    const SeriesTable& other = *node.table;
    const bool is_self = other.identity().sql() == deriver_.table().identity().sql();
    if (is_self || !is_among(node.behind, *definition_.input->origin()) || other.definition().input->missing())
      continue;
    // One that reads another definition's rows in this table needs no other series of it.
    const SeriesPointer upstream = upstream_of(other);
    if (upstream && !shares_series(upstream->definition(), definition_)) continue;
    naming_errors(other.identity().name,
                  [&] { note_needs(readers_.emplace_back(CountingReader{node.table}), latest_limit, needs); });
  }
  return needs;
}

// Behind a view, there is no telling which rows of the table a series takes, and by another clock, which are its old
// ones.
void Retention::note_needs(CountingReader& reader, Instant latest_limit, PartTimes& needs) {
  Deriver deriver(*reader.table, graph_, context_, false);
  const SeriesDefinition& definition = deriver.definition();
  const bool direct = reads_directly(*reader.table, *definition_.input->origin());
  const bool comparable = share_clock(definition_, definition, direct);
  const std::vector<std::string> names = direct ? InputPart::names(definition) : std::vector<std::string>{};
  ChangedTimes pending = deriver.tracked_changes();
  pending.resize(deriver.source().size());
  for (std::uint32_t id = 0; id < pending.size(); ++id) {
    const SeriesPosition series = deriver.position(id);
    // A series with no reading needs none. If it has rows, it may be about to lose them.
    if (!series.newest && !deriver.extent(series, Exactness::kIndexEnds).last) continue;
    const auto note = [&](PartTimes& into, Instant time) {
      for (std::size_t source = 0; source < definition.sources(); ++source) {
        into.note(names, InputPart(definition, series.key, source).values(), time);
      }
    };
    Instant needed = comparable ? deriver.needed_from(series, pending[id]) : kBeginning;
    if (needed != kBeginning) {
      reader.keys.emplace_back(series.key.begin(), series.key.end());
      // What has come behind its mark has no count, and may lie past the mark of a definition with other series.
      const Interval behind{.to = deriver.marks().wholly_erased(series.key)};
      for (const TimedReading& late : deriver.source().readings(id, behind)) note(uncountable_, late.time());
      const std::vector<Interval> gains = deriver.gains_before(series, std::min(needed, latest_limit));
      const std::int64_t intact = gains.empty() ? 0 : deriver.plan_stored(series).range.first;
      auto gain = gains.begin();
      for (; gain != gains.end() && series.windows.first_reaching(gain->from) < intact; ++gain) {
        context_.interrupts().poll();
        note(uncountable_, gain->from);
      }
      if (gain != gains.end()) {
        reader.table->format().set(kRequest, Value::of_integer(latest_limit.time_since_epoch().count()));
        needed = std::min(needed, deriver.needed_from(series, {gain, gains.end()}));
      }
    }
    note(needs, needed);
    deriver.source().release(id);
  }
}

void Retention::discount_for_others() const {
  for (const CountingReader& reader : readers_) {
    Deriver deriver(*reader.table, graph_, context_, false);
    for (const std::vector<OwnedValue>& key : reader.keys) {
      context_.interrupts().poll();
      deriver.discount_erased(values_of(key));
    }
  }
}

std::optional<Instant> Retention::new_mark(std::uint32_t series) const {
  const std::size_t sources = definition_.sources();
  std::optional<Instant> mark;
  for (const Interval doomed : std::span(doomed_).subspan(series * sources, sources)) {
    if (!doomed.empty()) mark = std::max(mark, std::optional(doomed.to));
  }
  return mark;
}

// The least mark that the series' sources will have.
Instant Retention::least_mark(const SeriesPosition& series) const {
  Instant least = kForever;
  for (std::size_t source = 0; source < definition_.sources(); ++source) {
    const Interval doomed = doomed_[series.id * definition_.sources() + source];
    least = std::min(least, doomed.empty() ? deriver_.marks().of_source(series.key, source) : doomed.to);
  }
  return least;
}

void Retention::erase() {
  if (std::ranges::all_of(doomed_, &Interval::empty)) return;
  struct SeriesDeletion {
    std::vector<Interval> spared;
    Instant least_mark = kBeginning;
    Instant counted_from = kForever;  // the counts of earlier readings go whole
    std::vector<Instant> uncounted;
    bool moves_marks = false;  // a series gets its first mark with its first deletion
  };
  ReadingSource& source = deriver_.source();
  ReadingCounts& counts = deriver_.counts();
  const std::size_t sources = definition_.sources();
  std::vector<SeriesDeletion> deletions(doomed_.size() / sources);
  for (std::uint32_t id = 0; id < deletions.size(); ++id) {
    const std::optional<Instant> mark = new_mark(id);
    if (!mark) continue;
    const SeriesPosition series = deriver_.position(id);
    const Instant least = least_mark(series);
    deletions[id] = {.spared = deriver_.gains_before(series, *mark),
                     .least_mark = least,
                     .counted_from = counts.start_of(deriver_.stored_name(series.key), least).value_or(least),
                     .uncounted = {},
                     .moves_marks = series.erased != kBeginning};
    source.release(id);
  }
  source.erase(doomed_, [&](std::size_t part, Instant time) {
    SeriesDeletion& deletion = deletions[part / sources];
    deletion.moves_marks = true;
    if (time >= deletion.counted_from) deletion.uncounted.push_back(time);
    const auto next = std::ranges::upper_bound(deletion.spared, time, {}, &Interval::to);
    if (next != deletion.spared.end() && next->contains(time)) return false;
    return uncountable_.empty() || !uncountable_.was_noted(part_at(part).values(), time);
  });
  for (std::uint32_t id = 0; id < deletions.size(); ++id) {
    if (!deletions[id].moves_marks) continue;
    const std::vector<Value> key = source.key(id);
    counts.forget(deriver_.stored_name(key), deletions[id].least_mark, deletions[id].uncounted);
    for (std::size_t i = 0; i < sources; ++i) {
      if (!doomed_[id * sources + i].empty()) deriver_.marks().advance(key, i, doomed_[id * sources + i].to);
    }
  }
  discount_for_others();
}

}  // namespace almanac::derive

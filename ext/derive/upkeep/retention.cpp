#include "derive/upkeep/retention.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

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

// For each source of the series.
void note_time(PartTimes& into, const SeriesDefinition& definition, std::span<const std::string> names, Row key,
               Instant time) {
  for (std::size_t source = 0; source < definition.sources(); ++source) {
    into.note(names, InputPart(definition, key, source).values(), time);
  }
}

bool share_ids(const SeriesDefinition& one, const SeriesDefinition& other) {
  if (!one.columns.series || !other.columns.series ||
      !same_name(one.input->source_name(*one.columns.series), other.input->source_name(*other.columns.series))) {
    return true;
  }
  Groups ids({(*one.input)[*one.columns.series].collation});
  for (const OwnedValue& id : one.source_ids) ids.insert(std::array{id_text(id.get()).get()});
  return std::ranges::any_of(
      other.source_ids, [&](const OwnedValue& id) { return !ids.insert(std::array{id_text(id.get()).get()}).is_new; });
}

}  // namespace

Retention::Retention(SeriesRun& run, SeriesGraph& graph)
    : run_(run),
      deriver_(run.deriver()),
      definition_(deriver_.definition()),
      graph_(graph),
      tables_{definition_.input->origin().value()},
      series_count_(deriver_.source().size()),
      uncountable_(InputPart::part_times(definition_)) {
  if (const SeriesPointer upstream = series_at(deriver_.table().connection(), tables_.front()))
    tables_.push_back(upstream->stored_in().value());
  const std::size_t sources = definition_.sources();
  doomed_.resize(series_count_ * sources, {kForever, kBeginning});
  for (std::uint32_t id = 0; id < series_count_; ++id) {
    deriver_.visit(id, [&](const SeriesPosition& series) {
      if (!series.newest) return;
      const Instant limit = std::min(age_limit(definition_, series), deriver_.needed_from(series));
      for (std::size_t source = 0; source < sources; ++source) {
        const Instant mark = deriver_.marks().of_source(series.key, source);
        if (limit > std::max<Instant>(mark, kFirstDay)) doomed_[id * sources + source] = {mark, limit};
      }
    });
  }
}

InputPart Retention::part_at(std::size_t part) const {
  const std::size_t sources = definition_.sources();
  return {definition_, deriver_.source().key(static_cast<std::uint32_t>(part / sources)), part % sources};
}

Instant Retention::new_mark(std::uint32_t series) const {
  const std::size_t sources = definition_.sources();
  Instant mark = kBeginning;
  for (const Interval doomed : std::span(doomed_).subspan(series * sources, sources)) {
    if (!doomed.empty()) mark = std::max(mark, doomed.to);
  }
  return mark;
}

bool Retention::reads_input_directly(const SeriesTable& other) const {
  return std::ranges::any_of(tables_, [&](const Origin& table) { return reads_directly(other, table); });
}

bool Retention::shares_readings(const SeriesGraph::SeriesNode& node) const {
  const SeriesTable& other = *node.table;
  const bool is_self = other.identity().sql() == deriver_.table().identity().sql();
  const auto is_behind = [&](const Origin& table) { return is_among(node.behind, table); };
  if (is_self || std::ranges::none_of(tables_, is_behind) || other.definition().input->missing()) return false;
  // One that reads another definition's rows in this table needs no other series of it.
  if (const SeriesPointer upstream = upstream_of(other)) return shares_series(upstream->definition(), definition_);
  return !reads_input_directly(other) || share_ids(definition_, other.definition());
}

void Retention::ask_others(const WithRun& with_run) {
  Instant latest = kBeginning;
  for (std::uint32_t id = 0; id < series_count_; ++id) latest = std::max(latest, new_mark(id));
  if (latest == kBeginning) return;
  PartTimes needs = InputPart::part_times(definition_);
  graph_.require_all();
  for (const SeriesGraph::SeriesNode& node : graph_.nodes()) {
    if (!shares_readings(node)) continue;
    others_.push_back(node.table);
    with_run(node.table, [&](SeriesRun& other) { note_needs(other, latest, needs); });
  }
  for (std::size_t part = 0; part < doomed_.size(); ++part) {
    if (doomed_[part].empty()) continue;
    const std::optional<Instant> needed = needs.about(part_at(part).values()).earliest;
    doomed_[part].to = before_repeated_hour(definition_, std::min(doomed_[part].to, needed.value_or(kForever)));
  }
  spare_episodes();
}

// A cut that has moved for one operator's episodes may then lie within another's.
void Retention::spare_episodes() {
  if (std::ranges::all_of(doomed_, &Interval::empty)) return;
  for (EpisodeReader& reader : episodes_on(deriver_.table().connection(), tables_))
    episodes_.emplace_back(std::move(reader), definition_, tables_.front());
  const std::size_t sources = definition_.sources();
  std::vector<std::size_t> parts;
  std::vector<Instant> limits;
  for (std::size_t part = 0; !episodes_.empty() && part < doomed_.size(); ++part) {
    const auto series = static_cast<std::uint32_t>(part / sources);
    const auto source = static_cast<std::uint16_t>(part % sources);
    if (!deriver_.source().extent(series, source, Exactness::kIndexEnds)) continue;
    parts.push_back(part);
    limits.push_back(doomed_[part].empty() ? deriver_.marks().of_source(deriver_.source().key(series), source)
                                           : doomed_[part].to);
    for (EpisodeHold& hold : episodes_) hold.add_part(part_at(part).values());
  }
  for (const EpisodeHold& hold : episodes_) hold.hold_back(limits);
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    for (Instant& limit : limits) limit = before_repeated_hour(definition_, limit);
    for (const EpisodeHold& hold : episodes_) has_moved |= !hold.keeps() && hold.hold_back(limits);
  }
  for (std::size_t i = 0; i < parts.size(); ++i) doomed_[parts[i]].to = std::min(doomed_[parts[i]].to, limits[i]);
}

// Behind a view, there is no telling which rows of the table a series takes, and by another clock, which are its old
// ones.
void Retention::note_needs(SeriesRun& other, Instant latest_limit, PartTimes& needs) {
  Deriver& deriver = other.deriver();
  const SeriesDefinition& definition = deriver.definition();
  const bool direct = reads_input_directly(deriver.table());
  const bool lets_go = share_clock(definition_, definition, direct) && !other.found_stale_rows();
  const std::vector<std::string> names = direct ? InputPart::names(definition) : std::vector<std::string>{};
  for (std::uint32_t id = 0; id < deriver.source().size(); ++id) {
    deriver.visit(id, [&](SeriesPosition& series) {
      // A series with no reading needs none.
      if (!series.newest && !deriver.extent(series, Exactness::kIndexEnds).last) return;
      const Instant needed = lets_go ? deriver.needed_from(series) : kBeginning;
      note_time(needs, definition, names, series.key, needed);
      if (needed == kBeginning) return;
      for (const Instant time : other.count_before(series, std::min(needed, latest_limit))) {
        note_time(uncountable_, definition, names, series.key, time);
      }
      // What has come behind its mark may lie past the mark of a definition with other series.
      const Interval behind{.to = deriver.marks().wholly_erased(series.key)};
      for (const TimedReading& late : deriver.source().readings(id, behind)) {
        note_time(uncountable_, definition, names, series.key, late.time());
      }
    });
  }
}

// A series gets its first mark with its first deletion.
void Retention::delete_readings() {
  const std::size_t sources = definition_.sources();
  std::vector<bool> moves_marks(series_count_);
  deriver_.source().erase(doomed_, [&](std::size_t part, Instant time) {
    moves_marks[part / sources] = true;
    return uncountable_.empty() || !uncountable_.was_noted(part_at(part).values(), time);
  });
  for (std::uint32_t id = 0; id < series_count_; ++id) {
    if (new_mark(id) == kBeginning) continue;
    const std::vector<Value> key = deriver_.source().key(id);
    if (!moves_marks[id] && deriver_.marks().erased(key) == kBeginning) continue;
    for (std::size_t i = 0; i < sources; ++i) {
      if (!doomed_[id * sources + i].empty()) deriver_.marks().advance(key, i, doomed_[id * sources + i].to);
    }
    deriver_.visit(id, [&](const SeriesPosition& series) { run_.note_remains(series); });
  }
}

void Retention::erase() {
  if (std::ranges::all_of(doomed_, &Interval::empty)) return;
  const std::vector<std::string> names = InputPart::names(definition_);
  for (std::uint32_t id = 0; id < series_count_; ++id) {
    if (new_mark(id) == kBeginning) continue;
    deriver_.visit(id, [&](SeriesPosition& series) {
      for (const Instant time : run_.count_before(series, new_mark(id))) {
        note_time(uncountable_, definition_, names, series.key, time);
      }
    });
  }

  // Those that have nothing else to hear of pass over these deletions.
  Connection& connection = deriver_.table().connection();
  std::vector<Subscription> current;
  const auto note_if_current = [&](const SeriesTable& table) {
    const Subscription subscription(connection, table.identity());
    const PendingChanges pending = subscription.changes();
    if (pending.unknown.empty() && std::ranges::all_of(pending.followed, &RowChanges::empty))
      current.push_back(subscription);
  };
  note_if_current(deriver_.table());
  for (const SeriesPointer& other : others_) note_if_current(*other);
  delete_readings();
  for (const Subscription& subscription : current) subscription.advance();
  for (EpisodeHold& hold : episodes_) hold.after_deletion();

  for (const SeriesPointer& other : others_) {
    naming_errors(other->identity().name, [&] { SeriesRun(*other, graph_, Warnings::kIgnored).note_all_remains(); });
  }
}

}  // namespace almanac::derive

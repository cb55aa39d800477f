#include "derive/retention.h"

#include <algorithm>

#include "derive/links.h"
#include "derive/tracking.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

Instant age_limit(Deriver& deriver, std::int64_t newest) {
  const Definition& definition = deriver.definition();
  const Window window = deriver.windows().at(newest);
  if (definition.kept_duration) return shift(window.end, *definition.kept_duration, -1);
  const std::int64_t kept = definition.kept_windows.value();
  const bool within_calendar = kept < (window.end - kFirstDay) / deriver.windows().grid().step() - 1;
  return within_calendar ? deriver.windows().at(newest - kept).end : kBeginning;
}

// Do both give a reading the same time? A view is taken to leave the times as they are.
bool share_clock(const Definition& one, const Definition& other, bool direct) {
  return one.input_zone.value_or(TimeZone()) == other.input_zone.value_or(TimeZone()) &&
         (!direct || same_name(one.input->source_name(one.columns.time), other.input->source_name(other.columns.time)));
}

// Behind a view, there is no telling which rows of the table a series takes, and by another clock, which are its old
// ones.
void note_needs(const DerivedSeries& reader, const Definition& deleter, ExecutionContext& context, Ledger& needs) {
  Deriver deriver(reader, context, false);
  const Definition& definition = reader.definition();
  const bool direct = reads_directly(reader, *deleter.input->origin());
  const bool comparable = share_clock(deleter, definition, direct);
  const std::vector<std::string> names = direct ? Part::names(definition) : std::vector<std::string>{};
  Changes pending = deriver.tracked_changes();
  pending.resize(deriver.source().size());
  for (std::uint32_t id = 0; id < pending.size(); ++id) {
    const Standing series = deriver.standing(id);
    // A series with no reading needs none. If it has rows, it may be about to lose them.
    if (!series.newest && !deriver.reach(series, Rigour::kGlance).last) continue;
    const Instant needed = comparable ? deriver.needed_from(series, pending[id]) : kBeginning;
    for (std::size_t source = 0; source < definition.sources(); ++source) {
      needs.note(names, Part(definition, series.key, source).values(), needed);
    }
    deriver.source().release(id);
  }
}

Ledger needs_of_others(const DerivedSeries& table, ExecutionContext& context) {
  const Origin& input = *table.definition().input->origin();
  Ledger needs = Part::ledger(table.definition());
  const Links links(table.connection());
  links.require_all();
  for (const Links::Node& node : links.nodes()) {
    const DerivedSeries& other = *node.table;
    const bool is_self = other.identity().sql() == table.identity().sql();
    if (is_self || std::ranges::none_of(node.behind, [&](const Origin& used) { return same_table(used, input); }))
      continue;
    if (other.definition().input->missing()) continue;
    // One that reads another definition's rows in this table needs no other series of it.
    if (const SeriesPointer upstream = upstream_of(other);
        upstream && !shares_series(upstream->definition(), table.definition()))
      continue;
    naming_errors(other.identity().name, [&] { note_needs(other, table.definition(), context, needs); });
  }
  return needs;
}

}  // namespace

void delete_expired_readings(const DerivedSeries& table, Deriver& deriver, ExecutionContext& context) {
  const Definition& definition = table.definition();
  const std::size_t sources = definition.sources();
  Source& source = deriver.source();
  std::vector<Interval> doomed(source.size() * sources, {kForever, kForever});
  std::optional<Ledger> needs;
  for (std::uint32_t id = 0; id < source.size(); ++id) {
    const Standing series = deriver.standing(id);
    if (!series.newest) continue;
    const Instant limit = std::min(age_limit(deriver, *series.newest), deriver.needed_from(series, {}));
    for (std::size_t number = 0; number < sources; ++number) {
      const Instant mark = deriver.marks().of_source(series.key, number);
      if (limit <= std::max<Instant>(mark, kFirstDay)) continue;
      if (!needs) needs = needs_of_others(table, context);
      const Ledger::Answer needed = needs->about(Part(definition, series.key, number).values());
      doomed[id * sources + number] = {mark, std::min(limit, needed.earliest.value_or(kForever))};
    }
    source.release(id);
  }
  if (std::ranges::all_of(doomed, &Interval::empty)) return;
  const std::vector<bool> erased = source.erase(doomed);
  for (std::size_t part = 0; part < doomed.size(); ++part) {
    if (doomed[part].empty() || (!erased[part] && doomed[part].from == kBeginning)) continue;
    deriver.marks().advance(source.key(static_cast<std::uint32_t>(part / sources)), part % sources, doomed[part].to);
  }
}

}  // namespace almanac::derive

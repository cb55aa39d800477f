#include "derive/rows/deriver.h"

#include <algorithm>
#include <utility>

#include "derive/series_id.h"

namespace almanac::derive {

Deriver::Deriver(const SeriesTable& table, SeriesGraph& graph, ExecutionContext& context, SourceUse use)
    : table_(table),
      definition_(table.definition()),
      graph_(graph),
      context_(context),
      store_(table),
      notes_(table, store_),
      use_(std::move(use)),
      formulas_(table, context, use_.reports),
      marks_(table, filtered_series()) {
  use_.all_rows |= use_.reports && store_.empty();
}

// The first dimension of each series that a query asks for. Nothing if that may be any.
std::optional<std::vector<Value>> Deriver::filtered_series() {
  if (!use_.filter || use_.filter->admits_all()) return std::nullopt;
  std::vector<Value> values;
  for (std::uint32_t series = 0; series < source().size(); ++series) values.push_back(source().key(series).front());
  return values;
}

ReadingSource& Deriver::source() {
  return source_ ? *source_ : source_.emplace(table_, context_, formulas_.of_readings(), use_);
}

std::int64_t Deriver::oldest(const SeriesPosition& series) {
  const std::optional<Instant> time = store_.oldest(series.key);
  return time ? series.windows.last_labelled(*time) : series.newest.value();
}

WindowSequence& Deriver::windows_in(const std::string& zone) {
  const auto known = windows_.find(zone);
  if (known != windows_.end()) return known->second;
  WindowSequence windows = formulas_.windows(zone.empty() ? definition_.zone : zone_from(zone));
  if (!definition_.sets_edges) {
    if (const std::optional<RowLabels> labels = graph_.labels_read_by(table_)) windows.fit_to(*labels);
  }
  return windows_.emplace(zone, std::move(windows)).first->second;
}

SeriesPosition Deriver::position(std::uint32_t series) {
  context_.interrupts().poll();
  const std::vector<Value> key = source().key(series);
  const std::optional<Instant> newest = store_.newest(key);
  std::string zone;
  if (definition_.columns.zone) {
    // In another zone, the stored rows would overlap the new ones.
    const OwnedValue noted = newest ? notes_.get(Note::kZone, key) : OwnedValue();
    zone = source().zone(series, noted.get());
  }
  WindowSequence& windows = windows_in(zone);
  const Instant marked = notes_.mark(key);
  return {series,
          key,
          windows,
          newest ? std::optional(windows.last_labelled(*newest)) : std::nullopt,
          std::max(marks_.erased(key), marked),
          marked};
}

void Deriver::visit(std::uint32_t series, const Visit& work) {
  try {
    SeriesPosition found = position(series);
    work(found);
    source().release(series);
  } catch (const Error& error) {
    const auto* failure = dynamic_cast<const sqlite::Failure*>(&error);
    const bool breaks_constraint = failure != nullptr && (failure->code() & 0xff) == SQLITE_CONSTRAINT;
    if (failure != nullptr && !failure->is_about_sql() && !breaks_constraint) throw;
    const std::vector<std::string> names = definition_.input->names(definition_.columns.dimensions);
    const std::vector<Value> key = source().key(series);
    std::string problem = error.what();
    if (problem.find(describe(RowKey{names, key})) == std::string::npos) problem = located(problem, {names, key});
    if (breaks_constraint) throw sqlite::Failure(failure->code(), table_.identity().name + ": " + problem);
    throw Error(problem);
  }
}

void Deriver::note_zone(const SeriesPosition& series) {
  if (!definition_.columns.zone) return;
  notes_.set(Note::kZone, series.key, Value::of_text(source().zone(series.id, {})));
}

// The definition's own rows in its input do not count, or they would keep it going.
std::optional<Instant> Deriver::newest_in_input() {
  return context_.once<std::optional<Instant>>(&definition_.rules.max_wait, [&] {
    const bool has_ids = definition_.columns.series.has_value();
    std::optional<ReadingSource> wider;
    if (has_ids || (use_.filter && context_.was_filtered()))
      wider.emplace(table_, context_, formulas_.of_readings(), SourceUse{.reports = false, .other_ids = has_ids});
    ReadingSource& all = wider ? *wider : source();
    std::optional<Instant> newest;
    for (std::uint32_t series = 0; series < all.size(); ++series) {
      context_.interrupts().poll();
      if (has_ids && definition_.target.series &&
          same_id(all.key(series).back(), definition_.target.series_id.get(), Collation::kBinary))
        continue;
      if (const auto ends = all.extent(series, 0, Exactness::kIndexEnds))
        newest = std::max(newest, std::optional(ends->last));
    }
    return newest;
  });
}

SeriesExtent Deriver::extent(const SeriesPosition& series, Exactness exactness) {
  const std::optional<Instant> newest = definition_.rules.max_wait ? newest_in_input() : std::nullopt;
  SeriesExtent extent{.waits = false};
  bool missing = false;
  for (std::uint16_t number = 0; number < definition_.sources(); ++number) {
    const std::optional<SourceExtent> ends = source().extent(series.id, number, exactness);
    missing |= !ends;
    if (!ends) continue;
    const bool takes_earliest = definition_.rules.max_wait && extent.last;
    extent.first = takes_earliest ? std::min(extent.first, ends->first) : std::max(extent.first, ends->first);
    extent.last = std::max(extent.last, std::optional(ends->last));
    if (newest && shift(ends->last, *definition_.rules.max_wait) <= *newest && ends->last < *newest) continue;
    extent.waits = true;
    extent.horizon = std::min(extent.horizon.value_or(kForever), ends->last);
  }
  if (!extent.waits && extent.last) extent.horizon = newest;
  if (missing && !definition_.rules.max_wait) extent.horizon.reset();
  return extent;
}

WindowDependencies Deriver::dependencies(const SeriesPosition& series, Interval usable, WindowRange limits) {
  const auto feed = [this, id = series.id](Interval interval) { return source().readings(id, interval); };
  return {definition_.rules, series.windows, feed, usable, limits, context_.interrupts()};
}

std::int64_t Deriver::first_kept(const SeriesPosition& series) {
  const Instant mark = marks_.output_erased(series.key);
  return mark == kBeginning ? INT64_MIN : series.windows.last_labelled(mark - kTick) + 1;
}

DerivationPlan Deriver::plan_new(const SeriesPosition& series, const SeriesExtent& extent, Instant horizon,
                                 std::int64_t last) {
  const Instant erased = std::max(marks_.surely_erased(series.key), series.marked);
  WindowRange limits{series.windows.first_reaching(std::max(extent.first, erased)), last};
  // A series goes on from where it stands, though its first readings are gone or a source has joined it since.
  if (series.newest && erased != kBeginning) {
    limits.first = series.windows.first_reaching(erased);
  } else if (series.newest && definition_.rules.max_wait) {
    limits.first = std::min(limits.first, oldest(series));
  }
  DerivationPlan plan{dependencies(series, {erased, horizon + kTick}, limits), limits};
  plan.range.first = std::max({limits.first, series.newest.value_or(INT64_MIN) + 1, first_kept(series)});
  if (erased == kBeginning || plan.range.empty()) return plan;
  // Retention leaves what the next windows depend on, and a deletion by hand may not.
  const bool is_whole = series.newest && erased != series.marked;
  const auto intact = is_whole ? series.windows.first_starting(erased) : plan.dependencies.first_intact();
  plan.range.first = std::max(plan.range.first, intact.value_or(last + 1));
  return plan;
}

std::optional<DerivationPlan> Deriver::plan_run(const SeriesPosition& series, SeriesExtent& found) {
  if (series.newest) {
    found = extent(series, Exactness::kIndexEnds);
    if (!found.horizon || *found.horizon < series.windows.awaited(*series.newest + 1)) return std::nullopt;
  }
  const bool first_is_past =
      series.newest && !definition_.rules.borrows() && series.windows.first_reaching(found.first) <= *series.newest + 1;
  found = extent(series, first_is_past ? Exactness::kLast : Exactness::kBoth);
  if (!found.horizon) return std::nullopt;
  return plan_new(series, found, *found.horizon, series.windows.last_complete(*found.horizon));
}

DerivationPlan Deriver::plan_stored(const SeriesPosition& series) {
  const SeriesExtent extent = this->extent(series, Exactness::kBoth);
  const std::int64_t newest = series.newest.value();
  const Instant horizon = std::max(extent.horizon.value_or(kBeginning), series.windows.awaited(newest));
  WindowRange limits{oldest(series), series.windows.last_complete(horizon)};
  if (extent.horizon) {
    limits.first = std::min(limits.first, series.windows.first_reaching(std::max(extent.first, series.erased)));
  }
  return {dependencies(series, {series.erased, horizon + kTick}, limits),
          {std::max({limits.first, first_intact(series), first_kept(series)}), newest}};
}

std::int64_t Deriver::first_intact(const SeriesPosition& series) {
  if (series.erased == kBeginning || !series.newest) return INT64_MIN;
  const WindowRange limits{series.windows.first_reaching(series.erased), *series.newest};
  return dependencies(series, {.from = series.erased}, limits).first_intact().value_or(*series.newest + 1);
}

std::int64_t Deriver::first_looked_back(const SeriesPosition& series) {
  const Instant from = shift(series.windows.at(series.newest.value()).end, definition_.lookback.value(), -1);
  const std::int64_t first = series.windows.first_reaching(std::max<Instant>(from, kFirstDay + std::chrono::years{2}));
  return series.windows.at(first).end > from ? first : first + 1;
}

std::int64_t Deriver::derive(WindowDependencies& on, WindowRange range, Undecided undecided, const EmitRow& emit) {
  return derive_windows(on, range, undecided, formulas_.evaluator(source().others()), emit, empty_windows_);
}

bool Deriver::is_beyond_stored(const SeriesPosition& series, Instant time) {
  const Instant end = series.windows.at(series.newest.value()).span.to;
  if (time < end) return false;
  const std::optional<Instant> horizon = extent(series, Exactness::kIndexEnds).horizon;
  if (!horizon || *horizon < series.windows.awaited(*series.newest)) return false;
  const ValueRules& rules = definition_.rules;
  if (!rules.looks_ahead()) return true;
  // A row that was guessed may hang on a whole window that was still to come.
  if (rules.max_wait && rules.has_fill(FillKind::kLinear)) return false;
  return source().shows_readings(series.id, {end, std::min(time, *horizon + kTick)},
                                 std::max<std::size_t>(rules.most_glitches(), 1));
}

Instant Deriver::needed_from(const SeriesPosition& series) {
  if (!series.newest) return kBeginning;
  const std::int64_t settled = definition_.lookback ? first_looked_back(series) - 1 : *series.newest;
  return dependencies(series, {.from = series.erased}, {oldest(series), *series.newest})
      .needed_after(std::min(settled, *series.newest));
}

// A reading before the series' oldest row brings the windows between them too.
WindowRange Deriver::frozen_by(const SeriesPosition& series, Instant mark) {
  const Readings doomed = source().readings(series.id, {series.erased, mark});
  const Instant first = doomed.empty() ? mark - kTick : doomed.front().time();
  const std::int64_t oldest_row = oldest(series);
  const WindowRange limits{std::min(oldest_row, series.windows.first_reaching(first)), series.newest.value()};
  SeriesPosition afterwards = series;
  afterwards.erased = mark;
  return {dependencies(series, {.from = series.erased}, limits).touched_by({first, first + kTick}).first,
          std::max(first_intact(afterwards), oldest_row) - 1};
}

}  // namespace almanac::derive

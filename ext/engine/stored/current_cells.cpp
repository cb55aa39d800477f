#include "engine/stored/current_cells.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/stored/cell_warnings.h"

namespace almanac {
namespace {

std::int64_t count_cells(std::span<const RowGroup* const> groups) {
  std::size_t count = 0;
  for (const RowGroup* group : groups) count += group->rows;
  return static_cast<std::int64_t>(count);
}

}  // namespace

CurrentCells::CurrentCells(const Operator& report, ChunkTable chunks, ExecutionContext& context,
                           std::unique_ptr<ExecutionContext> unlisted, bool is_selective)
    : report_(report),
      chunks_(std::move(chunks)),
      context_(context),
      unlisted_(std::move(unlisted)),
      is_selective_(is_selective) {}

void CurrentCells::add(const StoredInput& input, InputRecord record, const PendingChanges& pending, WorkLimit limit) {
  InputCells& own = inputs_.emplace_back(
      InputCells{input.input(), input.key(), std::move(record), input.runs(chunks_), RefreshScope(std::move(limit))});
  StoredInput::Narrowing narrowing{[&](const OutdatedCells& outdated) { return admitted_of(own, outdated); }};
  narrowing.cells = own.runs.directory().rows();
  if (pending.count > 0 && narrowing.cells > 0 && is_selective_)
    narrowing.share =
        static_cast<double>(count_cells(groups_for(own, filter_of(own)))) / static_cast<double>(narrowing.cells);
  own.changes = input.changes(pending, chunks_, own.record, own.scope, narrowing);
}

CellFilter CurrentCells::filter_of(const InputCells& own) {
  std::vector<std::size_t> dimensions = own.key.dimensions;
  if (!is_selective_) return {context_.row_filter(own.input, dimensions), {}};
  const Schema& schema = report_.schema();
  std::vector<Filter> filters;
  std::vector<Filter> ranges;
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    for (const Filter& filter : context_.filters_on(column)) {
      filters.push_back(filter);
      if (is_equality(filter.comparison) || filter.comparison == Comparison::kNotEqual) continue;
      for (const InputColumn source : schema.columns[column].filters) {
        const auto found = std::ranges::find(dimensions, source.column);
        if (source.input != &own.input || found == dimensions.end()) continue;
        if (own.input[source.column].collation != filter.collation || !catalog::is_utf8(context_.connection().db()))
          continue;
        ranges.emplace_back(filter).column = static_cast<std::size_t>(found - dimensions.begin());
      }
    }
  }
  CellFilter filter(RowFilter(filters, schema, own.input, dimensions), std::move(ranges));
  if (!filter.admits_all()) context_.note_filtered();
  return filter;
}

// A change in one group should not cost the readers of another.
OutdatedCells CurrentCells::admitted_of(const InputCells& own, const OutdatedCells& outdated) {
  const CellFilter filter = filter_of(own);
  if (filter.admits_all() || own.key.keeps_time || context_.is_spooling()) return outdated;
  std::vector<CellTag> tags;
  const auto note = [&](const PartialCell& cell) {
    if (outdated.has_tag(cell.tag) && filter.admits(cell.key)) tags.push_back(cell.tag);
    return false;
  };
  for (const RowGroup* group : groups_for(own, filter)) own.runs.read(*group, note, {});
  return outdated.only(std::move(tags));
}

std::vector<std::int64_t> CurrentCells::time_classes(std::size_t input) {
  std::vector<std::int64_t> classes;
  for (const auto& [time_class, rows] : inputs_[input].record.rows_by_time_class) {
    if (time_class != kOnlyWarnings) classes.push_back(time_class < 0 ? ~time_class : time_class);
  }
  return classes;
}

void CurrentCells::limit_times(std::size_t input, std::int64_t least, std::int64_t greatest) {
  // Where there is next to nothing to gain, groups still come in the order of their first rows of all.
  constexpr std::int64_t kFewCells = 2048;
  InputCells& own = inputs_[input];
  if (!is_selective_ || own.runs.directory().rows() < kFewCells) return;
  own.least_time = least;
  own.greatest_time = greatest;
}

std::vector<const RowGroup*> CurrentCells::groups_for(const InputCells& own, const CellFilter& filter) {
  std::vector<const RowGroup*> groups;
  for (const RowGroup& group : own.runs.directory().groups) {
    const bool is_in_time =
        own.greatest_time == INT64_MAX || CellRuns::may_have_times(group, own.least_time, own.greatest_time);
    if ((is_in_time || CellRuns::has_warnings(group)) && own.runs.may_admit(group, filter)) groups.push_back(&group);
  }
  return groups;
}

// Cells outside the times that are wanted may come too.
void CurrentCells::for_each(InputCells& own, const CellFilter& filter, const CellRuns::CellVisit& visit) {
  const std::vector<const RowGroup*> groups = groups_for(own, filter);
  // Of most cells that a filter rules out, only the key is read.
  own.scope.limit.spend(count_cells(groups), CellRuns::kCostOfReading / (filter.admits_all() ? 1 : 2));
  const auto is_admitted = [&](const PartialCell& cell) { return filter.admits(cell.key); };
  for (const RowGroup* group : groups) {
    context_.interrupts().poll(group->rows);
    own.runs.read(*group, is_admitted, [&](const PartialCell& cell) {
      if (!own.changes.outdated.contains(cell)) visit(cell);
    });
  }
  if (!own.changes.fresh) return;
  for (const StateId number : own.changes.fresh->cells()) {
    if (const PartialCell cell = own.changes.fresh->cell(number); is_admitted(cell)) visit(cell);
  }
}

void CurrentCells::for_each_kept_time(std::size_t input, const std::function<void(Value)>& visit) {
  for_each(inputs_[input], {}, [&](const PartialCell& cell) {
    if (cell.time_class != kOnlyWarnings) visit(cell.key.back());
  });
}

CurrentCells::LoadedCells CurrentCells::load(InputCells& own, const CellFilter& filter) {
  LoadedCells loaded;
  for_each(own, filter, [&](const PartialCell& cell) {
    const bool counts = cell.time_class >= own.least_time && cell.time_class <= own.greatest_time;
    if (!counts && cell.warnings.empty()) return;
    loaded.cells.push_back({cell.first_row, counts ? cell.time_class : kOnlyWarnings, loaded.bytes.keep(cell.states),
                            loaded.bytes.keep(cell.warnings), loaded.keys.size()});
    for (const Value value : cell.key) loaded.keys.push_back(loaded.bytes.keep(value));
  });
  std::ranges::stable_sort(loaded.cells, {}, &LoadedCells::LoadedCell::first_row);
  return loaded;
}

std::vector<std::uint32_t> CurrentCells::probe(InputCells& own, const RowFilter& filter) {
  if (!own.spool) {
    own.all = load(own, {});
    RowSpool spool(own.key.stored_width());
    for (const LoadedCells::LoadedCell& cell : own.all->cells)
      spool.add(Row(own.all->keys).subspan(cell.key, own.key.stored_width()));
    own.spool.emplace(std::move(spool));
  }
  return own.spool->select(filter, context_.interrupts());
}

void CurrentCells::feed(std::size_t input, const CellSink& sink) {
  InputCells& own = inputs_[input];
  const CellFilter filter = filter_of(own);
  std::vector<std::uint32_t> positions;
  if (context_.is_spooling()) {
    positions = probe(own, filter.equalities());
  } else {
    own.all = load(own, filter);
    positions.resize(own.all->cells.size());
    std::iota(positions.begin(), positions.end(), 0);
  }
  Findings findings;
  for (const std::uint32_t position : positions) deserialize_findings(own.all->cells[position].warnings, findings);
  if (!filter.admits_all() &&
      std::ranges::count(findings.tallies, WarningKind::kConflictingValue, &Findings::Tally::kind) > 0)
    throw Error("a key of sum_once may have had its first value in another group");
  repeat_findings(std::move(findings), context_.diagnostics());
  for (const std::uint32_t position : positions) {
    context_.interrupts().poll();
    const LoadedCells::LoadedCell& cell = own.all->cells[position];
    if (cell.time_class >= 0)
      sink(Row(own.all->keys).subspan(cell.key, own.key.stored_width()), cell.time_class, cell.states);
  }
}

}  // namespace almanac

#include "engine/stored/stored_report.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/input_view.h"
#include "engine/stored/cell_warnings.h"
#include "engine/stored/cost_afresh.h"
#include "engine/stored/current_cells.h"
#include "engine/tracking/backlog.h"
#include "engine/tracking/released_tracking.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kFormat = 2;
constexpr const char* kMetaSuffix = "stored:meta";
// Format 1 has this table with more columns, which do no harm.
constexpr const char* kCellsSuffix = "stored:cells";
// Only format 1 has it.
constexpr const char* kReleasedRowsSuffix = "stored:rows";

bool follows(const InputRecord& record, const std::string& table) {
  return record.main_table == table || std::ranges::count(record.links, table, &LinkRecord::table) > 0;
}

bool reads(const Dependencies& dependencies, const Origin& table) {
  return std::ranges::any_of(dependencies.tables,
                             [&](const Dependency& each) { return same_table(each.origin, table); });
}

}  // namespace

Module storable(Module module) {
  module.options.push_back({StoredReport::kOption, "Whether to keep the aggregates in the database, always current"});
  module.stores = true;
  module.storing_option = StoredReport::kOption;
  module.companions = released_tracking_companions();
  for (const char* suffix : {kMetaSuffix, kCellsSuffix, kReleasedRowsSuffix})
    module.companions.push_back({Companion::Kind::kShadowTable, suffix});
  return module;
}

StoredReport::StoredReport(const Operator& report, const MeasureSet& measures)
    : StoredCache(report, kCellsSuffix), report_(report), measures_(measures) {}

StoredFormat StoredReport::format() const { return {report_, kFormat, kMetaSuffix}; }

ChunkTable StoredReport::chunks() const { return {report_.connection().db(), report_.identity(), kCellsSuffix}; }

bool StoredReport::owns(std::string_view suffix) const {
  return !is_released_tracking(suffix) || has_released_tracking(report_.connection().db(), report_.identity(), suffix);
}

std::vector<StoredInput> StoredReport::stored_inputs(ExecutionContext& context) const {
  std::vector<StoredInput> all;
  for (std::size_t input = 0; input < measures_.inputs().size(); ++input) {
    all.emplace_back(
        report_, measures_, input, key_of(input),
        [this, input](ExecutionContext& each) { return time_reader(input, each); }, context);
  }
  return all;
}

std::vector<InputRecord> StoredReport::usable_records(const std::vector<StoredInput>& inputs) const {
  const StoredFormat stored = format();
  stored.require_table(kMetaSuffix);
  if (stored.version() != kFormat || stored.integer("states", 0) != kStateFormat)
    throw Error("its states were stored by another version of almanac");
  if (const std::string problem = stored_bytes(stored, "problem"); !problem.empty()) throw Error(problem);
  const ChunkTable table = chunks();
  std::vector<InputRecord> records;
  records.reserve(inputs.size());
  for (const StoredInput& input : inputs) records.push_back(input.record(table));
  return records;
}

// A table may be followed for one input and not for another, or though its input has turned out to have no use for
// that.
PendingChanges StoredReport::usable_changes(const std::vector<StoredInput>& inputs,
                                            const std::vector<InputRecord>& records) const {
  PendingChanges pending = subscription().changes();
  if (!pending.unknown.empty()) throw Error(pending.unknown);
  const Identity& identity = report_.identity();
  for (const RowChanges& changes : pending.followed) {
    for (std::size_t position = 0; !changes.empty() && position < report_.inputs().size(); ++position) {
      const std::string view = input_view_name(identity.name, position);
      bool is_followed = false;
      for (std::size_t i = 0; i < inputs.size(); ++i)
        is_followed |= inputs[i].view().name == view && follows(records[i], changes.table.name);
      if (!is_followed && reads(dependencies_of(report_.connection(), identity.schema, {view}), changes.table))
        throw Error("the table " + changes.table.name + " has changed");
    }
  }
  return pending;
}

std::unique_ptr<CurrentCells> StoredReport::current_cells(ExecutionContext& context, bool is_selective,
                                                          bool weighs_work) const {
  if (report_.settings().trace_before > 0) throw Error("trace_before needs the input's own rows");
  auto unlisted = std::make_unique<ExecutionContext>(report_, false);
  const std::vector<StoredInput> inputs = stored_inputs(*unlisted);
  std::vector<InputRecord> records = usable_records(inputs);
  WorkLimit limit;
  if (weighs_work) {
    std::vector<const Input*> read;
    read.reserve(inputs.size());
    for (const StoredInput& input : inputs) read.push_back(&input.input());
    limit = WorkLimit(
        [afresh = std::make_shared<CostAfresh>(context, read, records)](double cost) { return afresh->allows(cost); });
    limit.spend(cost_of_finding_changes(report_.connection().db(), report_.identity()));
  }
  const PendingChanges pending = usable_changes(inputs, records);
  auto current = std::make_unique<CurrentCells>(report_, chunks(), context, std::move(unlisted), is_selective);
  for (std::size_t i = 0; i < inputs.size(); ++i) current->add(inputs[i], std::move(records[i]), pending, limit);
  return current;
}

// Any error is left for the plain computation to raise, which may not even meet it: it reads only the rows and the
// columns that the query needs.
std::unique_ptr<RowStream> StoredReport::read(ExecutionContext& context) const {
  if (context.is_rehearsal()) return nullptr;
  // The probes of a join share the context.
  struct SharedByProbes {
    bool afresh;
    int probes = 0;
    std::shared_ptr<CurrentCells> cells = {};
  };
  auto& shared =
      context.once<SharedByProbes>(this, [&] { return SharedByProbes{!measures_.has_default_rows(context)}; });
  if (shared.afresh) return nullptr;
  constexpr int kMostSelectiveProbes = 8;
  const bool is_selective = !context.is_spooling() && shared.probes < kMostSelectiveProbes;
  shared.probes += is_selective ? 1 : 0;
  Findings& findings = context.diagnostics().findings();
  const Findings earlier = findings;
  std::unique_ptr<RowStream> rows;
  std::string obstacle;
  try {
    obstacle = obstacle_in([&] {
      const std::shared_ptr<CurrentCells> current = shared.cells && context.is_spooling()
                                                        ? shared.cells
                                                        : current_cells(context, is_selective, !context.is_spooling());
      if (context.is_spooling()) shared.cells = current;
      rows = compute(*current, context);
    });
  } catch (const TooMuchWork&) {
    obstacle = "the table is quicker to read than so many cells and changes";
  }
  if (context.is_explaining())
    context.explain(nullptr, rows ? "It is read from its stored cells." : "It is computed afresh: " + obstacle + ".");
  shared.afresh = !rows;
  if (shared.afresh) findings = earlier;
  return rows;
}

StoredStatus StoredReport::status(bool with_afresh) const {
  StoredStatus status{.pending = pending()};
  ExecutionContext unlisted(report_, false);
  const std::vector<StoredInput> inputs = stored_inputs(unlisted);
  obstacle_in([&] {
    for (const InputRecord& record : usable_records(inputs)) {
      if (!record.main_table.empty()) status.main_tables.push_back(record.main_table);
      if (!record.note.empty()) status.notes.push_back(record.note);
    }
    const ChunkTable table = chunks();
    for (const StoredInput& input : inputs) status.cells += input.runs(table).directory().rows();
  });
  if (!with_afresh) return status;
  status.afresh = obstacle_in([&] {
    const std::unique_ptr<CurrentCells> current = current_cells(unlisted, false, false);
    for (const StoredInput& input : inputs) input.verify(current->chunks());
  });
  return status;
}

void StoredReport::create() {
  const std::string obstacle = Subscription::obstacle_to_tracking(report_.connection().db(), report_.identity().schema,
                                                                  dependencies_of(report_));
  if (!obstacle.empty())
    throw Error("store: " + obstacle + ", so a change could go unnoticed; do without that, or leave out store");
  StoredCache::create();
}

CacheSources StoredReport::sources() const {
  CacheSources sources{dependencies_of(report_)};
  const std::string obstacle =
      Subscription::obstacle_to_tracking(report_.connection().db(), report_.identity().schema, sources.dependencies);
  if (!obstacle.empty()) throw Error(obstacle);
  ExecutionContext unlisted(report_, false);
  obstacle_in([&] {  // which build() will meet again
    for (const StoredInput& input : stored_inputs(unlisted)) {
      for (FollowedTable& table : input.followed_tables(sources.dependencies))
        sources.followed.push_back(std::move(table));
    }
  });
  return sources;
}

void StoredReport::fold(RefreshScope& scope, ChunkWrites& writes) const {
  ExecutionContext unlisted(report_, false);
  const std::vector<StoredInput> inputs = stored_inputs(unlisted);
  const PendingChanges pending = usable_changes(inputs, usable_records(inputs));
  const ChunkTable table = chunks();
  for (const StoredInput& input : inputs) {
    input.fold(pending, table, scope, writes);
    if (pending.count == 0) input.verify(table);
  }
}

void StoredReport::build(RefreshScope& scope, ChunkWrites& writes) const {
  const Dependencies dependencies = dependencies_of(report_);
  ExecutionContext unlisted(report_, false);
  for (const StoredInput& input : stored_inputs(unlisted)) input.build(dependencies, scope, writes);
}

void StoredReport::clear(const std::string& problem) const {
  const Identity& identity = report_.identity();
  Connection& connection = report_.connection();
  const StoredFormat stored = format();
  stored.reset();
  stored.set("states", Value::of_integer(kStateFormat));
  if (!problem.empty()) stored.set("problem", Value::of_text(problem));
  ChunkTable::reset(connection.db(), identity, kCellsSuffix);
  remove_released_tracking(connection, identity);
  if (connection.db().type_of(identity.schema, identity.companion(kReleasedRowsSuffix)) != "table") return;
  stored.require_table(kReleasedRowsSuffix);
  connection.db().execute("DELETE FROM " + identity.companion_sql(kReleasedRowsSuffix));
  connection.drop_later(identity.schema, identity.companion(kReleasedRowsSuffix));
}

// So that almanac_warnings shows what the rows have raised.
void StoredReport::after_refresh() const {
  ExecutionContext context(report_);
  obstacle_in([&] {
    const ChunkTable table = chunks();
    for (const StoredInput& input : stored_inputs(context))
      repeat_findings(input.runs(table).warnings(), context.diagnostics());
  });
}

}  // namespace almanac

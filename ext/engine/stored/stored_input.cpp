#include "engine/stored/stored_input.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/catalog/input_view.h"
#include "engine/stored/dimension_links.h"
#include "values/text.h"

namespace almanac {
namespace {

// A row that is fetched by itself costs about 30 times what it does in a plain read, and 4 times what it does in a
// rebuild. So each gives up when the changed cells hold more than a few rows, and more than one in this many.
constexpr std::int64_t kFewRows = 10'000;
constexpr std::int64_t kShareForRead = 32;
constexpr std::int64_t kShareForRefresh = 4;

constexpr std::int64_t kCostOfFetchedRow = 1500;

void count_entries(std::span<const RowInCell> entries, std::int64_t change, InputRecord& record) {
  for (const RowInCell& entry : entries) {
    if ((record.rows_by_time_class[entry.time_class] += change) <= 0) record.rows_by_time_class.erase(entry.time_class);
  }
}

// Adds them, and leaves all in order, once each.
void merge_rows(std::vector<std::int64_t>& rows, std::span<const std::int64_t> more) {
  rows.insert(rows.end(), more.begin(), more.end());
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
}

std::int64_t count_rows(sqlite::Database db, const Origin& table) {
  const OwnedValue rows = db.scalar("SELECT count(*) FROM " + sqlite::qualified(table.schema, table.name));
  return rows.get().integer();
}

bool reads_operator(const Dependencies& dependencies) {
  return std::ranges::any_of(dependencies.definitions,
                             [](const Dependency& each) { return each.origin.type != "view"; });
}

}  // namespace

StoredInput::StoredInput(const Operator& report, const MeasureSet& measures, std::size_t position, CellColumns key,
                         MakeTimeReader make_time_reader, ExecutionContext& context)
    : report_(report),
      db_(report.connection().db()),
      measures_(measures),
      input_(*measures.inputs()[position].input),
      position_(position),
      key_(std::move(key)),
      make_time_reader_(std::move(make_time_reader)),
      context_(context) {
  const auto found = std::ranges::find(report.inputs(), &input_, &std::unique_ptr<Input>::get);
  // One that is not among them is supplied by the first, as a model supplies its facts.
  const auto among_all = found == report.inputs().end() ? 0 : static_cast<std::size_t>(found - report.inputs().begin());
  view_ = {report.identity().schema, input_view_name(report.identity().name, among_all), "view"};
}

// A distinct count lists a value once in each cell, so it gains more from large ones.
std::int64_t StoredInput::rows_per_cell() const {
  const auto is_holistic = [&](const AggregateCall& call) {
    return call.input == position_ && call.function->holistic;
  };
  return std::ranges::any_of(measures_.calls(), is_holistic) ? 65'536 : 4096;
}

std::size_t StoredInput::number_of(RecordKind kind) const {
  return position_ * static_cast<std::size_t>(RecordKind::kCount) + static_cast<std::size_t>(kind);
}

std::unique_ptr<PartialScan> StoredInput::start_scan(bool in_order) const {
  return std::make_unique<PartialScan>(measures_, position_, key_, make_time_reader_(context_), in_order,
                                       report_.settings().warn_limit, context_);
}

Collation StoredInput::leading_collation() const {
  return key_.dimensions.empty() ? Collation::kBinary : input_[key_.dimensions[0]].collation;
}

InputRecord StoredInput::record(const ChunkTable& chunks) const {
  return InputRecord::deserialize(chunks.record(number_of(RecordKind::kInput)));
}

CellRuns StoredInput::runs(const ChunkTable& chunks) const {
  return {key_, leading_collation(), chunks, number_of(RecordKind::kCells)};
}

// Does more than the order of the result's rows depend on that of the input's?
bool StoredInput::depends_on_order() const {
  const auto has_collation = [&](std::size_t column) { return input_[column].collation != Collation::kBinary; };
  return !key_.others.empty() || std::ranges::any_of(key_.dimensions, has_collation) ||
         start_scan(false)->reader().request().ordered;
}

// Of the tables that could serve, the largest; among equals, the one that SQLite reads first.
std::optional<MainTable> StoredInput::choose_main_table(const Dependencies& dependencies, bool in_order,
                                                        std::string& note) const {
  note = "the input does more than filter, compute and join the rows of a table that nothing else in the report reads";
  std::optional<MainTable> best;
  std::pair<std::int64_t, bool> best_rank{-1, false};
  for (const Dependency& table : dependencies.tables) {
    const std::string obstacle = Subscription::obstacle_to_following(db_, table.origin);
    std::optional<MainTable> main = MainTable::in(db_, input_, table.origin, dependencies);
    const bool is_input = is_table() && same_name(table.origin.name, input_.origin()->name);
    if (!main && (obstacle.empty() || !is_input)) continue;
    const bool leads = is_table() || main->leads(db_, input_);
    const std::pair rank{dependencies.tables.size() > 1 ? count_rows(db_, table.origin) : 0, leads};
    if (rank <= best_rank) continue;
    best_rank = rank;
    note = !obstacle.empty() || leads || !in_order
               ? obstacle
               : "the order of the rows matters, and SQLite does not read them in that of " + table.origin.name;
    best = note.empty() ? std::move(main) : std::nullopt;
  }
  return best;
}

std::vector<FollowedTable> StoredInput::followed_tables(const Dependencies& dependencies) const {
  std::string note;
  const bool in_order = is_table() || depends_on_order();
  const std::optional<MainTable> main = choose_main_table(dependencies, in_order, note);
  if (!main) return {};
  std::vector<FollowedTable> followed =
      DimensionLinks(report_, input_, columns_read(), main->table, own_dependencies()).followed_tables(in_order);
  followed.push_back({main->table});
  return followed;
}

void StoredInput::build(const Dependencies& dependencies, RefreshScope& scope, ChunkWrites& writes) const {
  InputRecord record{.in_order = is_table() || depends_on_order()};
  std::optional<MainTable> main = choose_main_table(dependencies, record.in_order, record.note);
  const Dependencies own = own_dependencies();
  const std::string plans = is_table() && !reads_operator(own) ? "" : std::to_string(checksum_of_plans(db_, own));
  if (main) record.links = DimensionLinks(report_, input_, columns_read(), main->table, own).start_records();
  Directory row_map = RowMap::empty_directory();
  std::unique_ptr<PartialScan> fresh;
  while (!fresh) {
    record.in_order |= !main;
    try {
      fresh = scan_all(main, record, row_map, scope, writes);
    } catch (const OrderUnknown& obstacle) {
      record.note = obstacle.what();
      main = std::exchange(record.in_order, true) ? std::nullopt : choose_main_table(dependencies, true, record.note);
      for (const RowGroup& group : std::exchange(row_map.groups, {})) writes.erase(group);
      record.rows_by_time_class.clear();
    }
  }
  if (record.in_order || reads_operator(own)) record.plans = plans;
  if (main) {
    record.main_table = main->table.name;
  } else {
    record.links.clear();
  }
  CellRuns cells(key_, leading_collation());
  cells.fold({}, *fresh, scope.limit, writes, context_);
  record.stripes = fresh->stripes();
  writes.set_record(number_of(RecordKind::kInput), record.serialize());
  writes.set_record(number_of(RecordKind::kCells), cells.directory().serialize());
  writes.set_record(number_of(RecordKind::kRowMap), row_map.serialize());
}

std::unique_ptr<PartialScan> StoredInput::scan_all(const std::optional<MainTable>& main, InputRecord& record,
                                                   Directory& row_map, RefreshScope& scope, ChunkWrites& writes) const {
  std::unique_ptr<PartialScan> fresh = start_scan(record.in_order);
  if (main) {
    fresh->stripes() = Stripes(rows_per_cell());
    GroupWriter writer(row_map, {RowMap::kGroupRows}, writes, context_);
    scan_above(*main, std::nullopt, *fresh, record, scope, &writer);
    return fresh;
  }
  std::vector<std::int64_t> numbers{-1};
  fresh->reader().request().ordered = true;
  fresh->reader().scan([&](const Batch& batch) {
    const std::int64_t first = numbers.back() + 1;
    numbers.resize(batch.size());
    std::iota(numbers.begin(), numbers.end(), first);
    fresh->add(batch, numbers);
    count_entries(fresh->take_entries(true), 1, record);
  });
  return fresh;
}

// `row_map` may be null.
void StoredInput::scan_above(const MainTable& main, std::optional<std::int64_t> floor, PartialScan& into,
                             InputRecord& record, RefreshScope& scope, GroupWriter* row_map) const {
  const auto take_entries = [&](bool is_last) {
    const std::vector<RowInCell> entries = into.take_entries(is_last);
    count_entries(entries, 1, record);
    for (std::size_t i = 0; row_map != nullptr && i < entries.size(); ++i) RowMap::write(entries[i], *row_map);
  };
  scope.scan_above(main.table, floor, [&](const RowidRange& range) {
    scan(main, range.condition(MainTable::kRowid), into, [&] { take_entries(false); });
  });
  take_entries(true);
  if (row_map != nullptr) row_map->flush();
}

void StoredInput::scan(const MainTable& main, const std::string& condition, PartialScan& into,
                       const std::function<void()>& after_batch) const {
  const std::string rowid = MainTable::kRowid;
  std::vector<std::string> columns;
  for (const std::size_t column : into.reader().request().columns) columns.push_back(quote(input_[column].name));
  BatchBuilder batch(columns.size());
  std::vector<Value> row(columns.size());
  columns.push_back(rowid);
  // A scan in a view's own order computes all its columns, and so meets their errors.
  if (into.keeps_order() && !is_table()) columns.emplace_back("*");
  sqlite::Statement rows(db_.handle(),
                         "SELECT " + join(columns) + " FROM (" + main.query + ")" +
                             (condition.empty() ? "" : " WHERE " + condition) + " ORDER BY " + rowid,
                         !same_name(view_.schema, "temp"));
  const ViewArguments bound = into.reader().bind_parameters();
  std::vector<std::int64_t> numbers;
  for (bool more = true; more; batch.clear(), numbers.clear()) {
    while (batch.size() < Batch::kRows && (more = rows.step())) {
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = rows.column(static_cast<int>(i));
      batch.add(row);
      numbers.push_back(rows.integer(static_cast<int>(row.size())));
    }
    if (batch.size() > 0) into.add(batch.batch(), numbers);
    if (after_batch) after_batch();
  }
}

// Of a main table.
struct StoredInput::ChangedRows {
  MainTable main;
  std::vector<std::int64_t> noted;    // in order: those that have changed, or whose row of a dimension has
  std::vector<RowInCell> entries;     // that those had
  std::optional<std::int64_t> floor;  // any row above it may be new
  std::int64_t appended;
};

// Each changed row is taken to lie in a cell of its own. Unless that is little, the cells that follow count too.
double StoredInput::cost_of_laying_over(const ChangedRows& changed, const InputRecord& record,
                                        const Narrowing& read) const {
  constexpr double kCostOfMappedRow = 15;
  constexpr double kLittle = 5;
  const auto rows = static_cast<double>(record.rows());
  const auto noted = static_cast<double>(changed.noted.size());
  const auto cells = static_cast<double>(read.cells);
  const auto stretches =
      static_cast<double>(std::max<std::int64_t>(record.stripes.count(), std::ssize(record.rows_by_time_class)));
  const double mapped = std::min(rows, noted * RowMap::kGroupRows) + std::min(rows, noted * rows / stretches);
  const double fetched = noted + read.share * rows * std::min(noted / (cells + 1), 1.0);
  const double cost = mapped * kCostOfMappedRow + fetched * kCostOfFetchedRow +
                      static_cast<double>(changed.appended) * static_cast<double>(cost_of_appended_row());
  return std::min(kLittle * cost, cost + read.share * cells * CellRuns::kCostOfReading);
}

// Nothing where the stored cells are current. `read` is null for a refresh.
std::optional<StoredInput::ChangedRows> StoredInput::changed_rows(const PendingChanges& pending,
                                                                  const ChunkTable& chunks, InputRecord& record,
                                                                  WorkLimit& limit, const Narrowing* read) const {
  const bool is_refresh = read == nullptr;
  if (!record.plans.empty() && record.plans != std::to_string(checksum_of_plans(db_, own_dependencies()))) {
    throw Error(
        "the order of the rows matters, and SQLite now reads the input by another plan, or has other indexes for it");
  }
  const RowChanges* own = pending.of(record.main_table);
  const bool has_linked_changes = std::ranges::any_of(record.links, [&](const LinkRecord& link) {
    const RowChanges* changes = pending.of(link.table);
    return changes != nullptr && !changes->empty();
  });
  if (!has_linked_changes && (own == nullptr || own->empty())) return std::nullopt;
  const Dependencies dependencies = dependencies_of(report_);
  if (!dependencies.untracked.empty()) throw Error("the input uses " + dependencies.untracked.front());
  std::optional<MainTable> main;
  if (own != nullptr && !own->renumbered) main = MainTable::in(db_, input_, own->table, dependencies);
  if (!main) throw Error("the changes to " + record.main_table + " cannot be followed through the input");

  ChangedRows changed{.main = std::move(*main), .noted = own->rows, .floor = own->mark, .appended = own->appended};
  limit.spend(changed.appended, cost_of_appended_row());
  std::optional<DimensionLinks> links;
  if (has_linked_changes || (is_refresh && !record.links.empty())) {
    links.emplace(report_, input_, columns_read(), own->table, own_dependencies());
    const DimensionLinks::SearchLimit search{limit, record.rows(), is_refresh};
    merge_rows(changed.noted, links->affected_rows(pending, record.links, search));
    changed.noted.erase(std::ranges::upper_bound(changed.noted, own->mark), changed.noted.end());
  }
  if (read != nullptr) limit.spend(cost_of_laying_over(changed, record, *read));
  if (!changed.noted.empty()) {
    const RowMap map(chunks, number_of(RecordKind::kRowMap));
    changed.entries = map.entries_of(changed.noted);
    // Once the highest rows are deleted, SQLite gives their rowids away with no note.
    if (changed.noted.back() == own->mark) changed.floor = map.highest_row_but(changed.noted);
  }
  if (links && is_refresh) links->note_missing_keys(pending, changed.floor, record.links);
  return changed;
}

// Reads the changed rows up to the floor, and the others of their cells.
CellChanges StoredInput::read_again(const ChangedRows& changed, const ChunkTable& chunks, InputRecord& record,
                                    WorkLimit& limit, const Narrowing& narrow, std::int64_t share) const {
  CellChanges changes{OutdatedCells(changed.entries, record.stripes), start_scan(record.in_order)};
  const OutdatedCells needed =
      narrow.needed && !changes.outdated.empty() ? narrow.needed(changes.outdated) : changes.outdated;
  std::vector<std::int64_t> wanted = changed.noted;
  if (!needed.empty()) merge_rows(wanted, RowMap(chunks, number_of(RecordKind::kRowMap)).rows_of(needed));
  wanted.erase(changed.floor ? std::ranges::upper_bound(wanted, *changed.floor) : wanted.begin(), wanted.end());
  if (std::ssize(wanted) > kFewRows + record.rows() / share) throw Error("the changed cells hold too many of the rows");
  limit.spend(std::ssize(wanted), kCostOfFetchedRow);

  count_entries(changed.entries, -1, record);
  changes.fresh->stripes() = record.stripes;
  changes.fresh->restrict([&](std::int64_t row) { return !std::ranges::binary_search(changed.noted, row); }, needed);
  for (std::size_t at = 0; at < wanted.size(); at += Batch::kRows) {
    std::vector<std::string> listed;
    for (const std::int64_t row : std::span(wanted).subspan(at, std::min(Batch::kRows, wanted.size() - at)))
      listed.push_back(std::to_string(row));
    scan(changed.main, MainTable::kRowid + (" IN (" + join(listed) + ")"), *changes.fresh);
  }
  changes.fresh->restrict({}, {});
  return changes;
}

CellChanges StoredInput::changes(const PendingChanges& pending, const ChunkTable& chunks, InputRecord& record,
                                 RefreshScope& scope, const Narrowing& narrow) const {
  const std::optional<ChangedRows> changed = changed_rows(pending, chunks, record, scope.limit, &narrow);
  if (!changed) return {};
  CellChanges changes = read_again(*changed, chunks, record, scope.limit, narrow, kShareForRead);
  scan_above(changed->main, changed->floor, *changes.fresh, record, scope, nullptr);
  return changes;
}

void StoredInput::fold(const PendingChanges& pending, const ChunkTable& chunks, RefreshScope& scope,
                       ChunkWrites& writes) const {
  InputRecord stored = record(chunks);
  const std::optional<ChangedRows> changed = changed_rows(pending, chunks, stored, scope.limit, nullptr);
  if (!changed) return;
  const bool has_rows = !changed->noted.empty() || changed->appended > 0;
  if (has_rows && checks_across_rows(measures_, position_)) throw Error("sum_once has to compare all the rows");
  if (has_rows) {
    RowMap map(chunks, number_of(RecordKind::kRowMap));
    CellRuns cells = runs(chunks);
    const CellChanges changes = read_again(*changed, chunks, stored, scope.limit, {}, kShareForRefresh);
    const std::vector<RowInCell> entries = changes.fresh->take_entries(true);
    count_entries(entries, 1, stored);
    GroupWriter writer(map.directory(), {RowMap::kGroupRows}, writes, context_);
    map.change(changed->entries, entries, static_cast<std::size_t>(changed->appended), scope.limit, writer);
    scan_above(changed->main, changed->floor, *changes.fresh, stored, scope, &writer);
    cells.fold(changes.outdated, *changes.fresh, scope.limit, writes, context_);
    stored.stripes = changes.fresh->stripes();
    writes.set_record(number_of(RecordKind::kCells), cells.directory().serialize());
    writes.set_record(number_of(RecordKind::kRowMap), map.directory().serialize());
  }
  writes.set_record(number_of(RecordKind::kInput), stored.serialize());
}

void StoredInput::verify(const ChunkTable& chunks) const {
  chunks.verify(runs(chunks).directory());
  chunks.verify(RowMap(chunks, number_of(RecordKind::kRowMap)).directory());
}

}  // namespace almanac

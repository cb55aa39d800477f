#include "engine/column_index/index_storage.h"

#include <algorithm>
#include <utility>

#include "engine/column_index/current_index.h"
#include "engine/stored/index_files.h"
#include "engine/tracking/tracked_table.h"
#include "values/text.h"

namespace almanac {

std::string obstacle_to_indexing(sqlite::Database db, const std::string& schema, const Input& input) {
  const std::optional<Origin>& table = input.origin();
  if (!table || table->type != "table")
    return "is no ordinary table; index the tables that it reads, and it will be read from their indexes";
  const std::string obstacle = Subscription::obstacle_to_tracking(db, schema, {.tables = {Dependency{*table}}});
  return obstacle.empty() ? "" : obstacle + "; a column index needs triggers on a table of its own database";
}

IndexStorage::IndexStorage(const Operator& index, const Input& input, std::vector<std::size_t> columns,
                           std::size_t group_rows)
    : StoredCache(index, kIndexChunksSuffix), input_(input), columns_(std::move(columns)), group_rows_(group_rows) {}

// It may have given way to a view since.
const Origin& IndexStorage::table() const {
  const std::string obstacle = obstacle_to_indexing(db(), owner().identity().schema, input_);
  if (!obstacle.empty()) throw Error(input_.name() + " " + obstacle);
  return *input_.origin();
}

std::vector<std::string> IndexStorage::columns_of(const KeyedTable& table) const {
  std::vector<std::string> all = table.key();
  for (const std::size_t column : columns_) {
    const std::string name = quote(input_.source_name(column));
    if (std::ranges::count(all, name) == 0) all.push_back(name);
  }
  table.require_readable(all);  // or else others would read the NULLs that this connection is given
  return all;
}

StoredStatus IndexStorage::status(bool with_afresh) const {
  StoredStatus status{.pending = pending(), .main_tables = {table().name}};
  status.afresh = obstacle_in([&] {
    CurrentIndex current(owner().connection(), owner().identity(), table());
    status.cells = current.directory().rows();
    current.require_worth_reading();
    if (with_afresh) current.chunks().verify(current.directory());
  });
  return status;
}

CacheSources IndexStorage::sources() const {
  const TrackedTable tracked(db(), table());
  if (!tracked.obstacle().empty()) throw Error(tracked.obstacle());
  FollowedTable followed{tracked.origin()};
  for (const TrackedTable::KeyTerm& term : tracked.primary_key()) followed.columns.push_back(term.field->name);
  return {Dependencies{.tables = {Dependency{tracked.origin()}}}, {followed}};
}

void IndexStorage::append(const KeyedTable& table, std::optional<std::int64_t> floor, RefreshScope& scope,
                          ExecutionContext& context, GroupWriter& writer) const {
  const std::vector<std::string> columns = columns_of(table);
  ScanStatistics statistics;
  const ScanServices services{
      {db(), context.statements(), context.diagnostics(), statistics}, context.connection(), context.interrupts()};
  const auto scan = [&](const RowidRange& range) {
    table.scan(columns, range.condition(columns[0]), /*typed=*/false, services,
               [&](const Batch& rows) { writer.add(rows); });
  };
  table.has_rowid() ? scope.scan_above(table.origin(), floor, scan) : scan({});
}

void IndexStorage::build(RefreshScope& scope, ChunkWrites& writes) const {
  const KeyedTable keyed(db(), table());
  ExecutionContext context(owner(), false);
  Directory directory{.columns = columns_of(keyed), .key_width = keyed.key().size()};
  GroupWriter writer(directory, {group_rows_}, writes, context);
  append(keyed, std::nullopt, scope, context, writer);
  writer.flush();
  writes.set_record(0, directory.serialize());
}

void IndexStorage::fold(RefreshScope& scope, ChunkWrites& writes) const {
  constexpr std::int64_t kCostOfAppendedValue = 100;
  CurrentIndex current(owner().connection(), owner().identity(), table());
  Directory& directory = current.directory();
  const RowChanges& changes = current.changes();
  if (directory.columns != columns_of(current.table())) throw Error("its columns have changed");
  if (changes.empty()) return current.chunks().verify(directory);
  scope.limit.spend(cost_of_rewriting(directory, changes.notes), 1);
  scope.limit.spend(changes.appended + changes.notes, kCostOfAppendedValue * std::ssize(directory.columns));

  Overlay overlay = current.overlay(directory.columns);
  current.release_snapshot();
  ExecutionContext context(owner(), false);
  GroupWriter writer(directory, {group_rows_}, writes, context);
  writer.carry_over(current.chunks(), overlay, static_cast<std::size_t>(changes.appended));
  if (const std::optional<RowidRange> range = current.appended())
    append(current.table(), range->above, scope, context, writer);
  writer.flush();
  writes.set_record(0, directory.serialize());
}

void IndexStorage::clear(const std::string& problem) const {
  const StoredFormat format = index_format(db(), owner().identity());
  format.reset();
  if (input_.origin()) format.set("table", Value::of_text(input_.origin()->name));
  if (!problem.empty()) format.set("problem", Value::of_text(problem));
  ChunkTable::reset(db(), owner().identity(), kIndexChunksSuffix);
}

}  // namespace almanac

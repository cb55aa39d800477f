// The stored cells of one input: how they are built, and what has become of them since.
//
// Nothing is ever subtracted from a state. A cell that has lost or changed a row is computed again from its rows, which
// the row map finds; other new rows make cells of their own, which are combined with the stored ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/scan/execution_context.h"
#include "engine/stored/cell_runs.h"
#include "engine/stored/input_record.h"
#include "engine/stored/main_table.h"
#include "engine/stored/refresh_scope.h"
#include "engine/stored/row_map.h"

namespace almanac {

// What the changes to the tables make of the stored cells.
struct CellChanges {
  OutdatedCells outdated;              // those that no longer count
  std::unique_ptr<PartialScan> fresh;  // null if nothing has changed
};

class StoredInput {
 public:
  using MakeTimeReader = std::function<TimeReader(ExecutionContext&)>;
  // What a query's filters leave of the stored cells.
  struct Narrowing {
    std::function<OutdatedCells(const OutdatedCells&)> needed = {};  // of the outdated ones; empty for all
    double share = 1;
    std::int64_t cells = 0;  // of all
  };

  // `position` is among the inputs of `measures`.
  StoredInput(const Operator& report, const MeasureSet& measures, std::size_t position, CellColumns key,
              MakeTimeReader make_time_reader, ExecutionContext& context);

  const Input& input() const { return input_; }
  // Its companion.
  const Origin& view() const { return view_; }
  const CellColumns& key() const { return key_; }
  bool is_table() const { return input_.origin() && input_.origin()->type == "table"; }

  // Its main table and the dimension tables of that, if it has any. `dependencies` are the report's.
  std::vector<FollowedTable> followed_tables(const Dependencies& dependencies) const;
  void build(const Dependencies& dependencies, RefreshScope& scope, ChunkWrites& writes) const;

  // All that follows may throw an Error that says why the stored cells cannot serve.
  InputRecord record(const ChunkTable& chunks) const;
  CellRuns runs(const ChunkTable& chunks) const;
  // For a read. It brings the record up to date.
  CellChanges changes(const PendingChanges& pending, const ChunkTable& chunks, InputRecord& record, RefreshScope& scope,
                      const Narrowing& narrow) const;
  void fold(const PendingChanges& pending, const ChunkTable& chunks, RefreshScope& scope, ChunkWrites& writes) const;
  void verify(const ChunkTable& chunks) const;

 private:
  struct ChangedRows;
  // The chunk table's records for this input.
  enum class RecordKind : std::uint8_t { kInput, kCells, kRowMap, kCount };
  std::size_t number_of(RecordKind kind) const;

  std::unique_ptr<PartialScan> start_scan(bool in_order) const;
  std::vector<std::size_t> columns_read() const { return start_scan(true)->reader().request().columns; }
  Collation leading_collation() const;
  std::int64_t rows_per_cell() const;
  std::int64_t cost_of_appended_row() const { return is_table() ? 500 : 1000; }
  bool depends_on_order() const;
  std::optional<MainTable> choose_main_table(const Dependencies& dependencies, bool in_order, std::string& note) const;
  std::unique_ptr<PartialScan> scan_all(const std::optional<MainTable>& main, InputRecord& record, Directory& row_map,
                                        RefreshScope& scope, ChunkWrites& writes) const;
  void scan(const MainTable& main, const std::string& condition, PartialScan& into,
            const std::function<void()>& after_batch = {}) const;
  void scan_above(const MainTable& main, std::optional<std::int64_t> floor, PartialScan& into, InputRecord& record,
                  RefreshScope& scope, GroupWriter* row_map) const;
  std::optional<ChangedRows> changed_rows(const PendingChanges& pending, const ChunkTable& chunks, InputRecord& record,
                                          WorkLimit& limit, const Narrowing* read) const;
  double cost_of_laying_over(const ChangedRows& changed, const InputRecord& record, const Narrowing& read) const;
  CellChanges read_again(const ChangedRows& changed, const ChunkTable& chunks, InputRecord& record, WorkLimit& limit,
                         const Narrowing& narrow, std::int64_t share) const;
  Dependencies own_dependencies() const { return dependencies_of(report_.connection(), view_.schema, {view_.name}); }

  const Operator& report_;
  sqlite::Database db_;
  const MeasureSet& measures_;
  const Input& input_;
  std::size_t position_;
  CellColumns key_;
  MakeTimeReader make_time_reader_;
  ExecutionContext& context_;
  Origin view_;
};

}  // namespace almanac

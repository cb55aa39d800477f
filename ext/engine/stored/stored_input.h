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

#include "engine/execution/execution_context.h"
#include "engine/stored/main_table.h"
#include "engine/stored/partial_scan.h"
#include "engine/tracking/subscription.h"

namespace almanac {

// What the changes to a main table make of the stored cells.
struct CellChanges {
  std::vector<std::int64_t> noted;  // rows
  // The stored cells that no longer count, by id. They are the first cells of `fresh`, and may be empty there.
  std::vector<PartialCell> outdated;
  std::unique_ptr<PartialScan> fresh;
  Arena bytes;
};

// A row that is fetched by itself costs about 30 times what it does in a plain read, and 4 times what it does in a
// rebuild. So each gives up when the changed cells hold more than one row in this many.
enum class Patience : std::uint8_t { kOfRead = 32, kOfRefresh = 4 };

class StoredInput {
 public:
  using MakeTimeReader = std::function<TimeReader(ExecutionContext&)>;

  // `position` is among the inputs of `measures`.
  StoredInput(const Operator& report, const StoredFormat& format, const MeasureSet& measures, std::size_t position,
              CellColumns key, MakeTimeReader make_time_reader);

  const CellColumns& key() const { return key_; }
  std::size_t position() const { return position_; }
  bool has_warnings() const { return !text("warnings").empty(); }
  StoredWarnings warnings() const { return {text("warnings"), key_.dimensions.size()}; }
  // Empty where there is none; note() then says why.
  std::string main_table() const { return text("main table"); }
  std::string note() const { return text("note"); }

  // Adds the cells to a table that has none of this input's. Returns the main table.
  std::optional<Origin> build(const Dependencies& dependencies, CellTable& cells, ExecutionContext& context) const;

  // Throws an Error that says why, if the stored cells cannot serve. Nothing where they are current.
  std::optional<CellChanges> changes(const PendingChanges& watched, CellTable& cells, Patience patience,
                                     ExecutionContext& context) const;
  void fold(CellChanges& changes, CellTable& cells) const;
  // Throws MalformedBytes.
  void verify() const;

 private:
  std::unique_ptr<PartialScan> start_scan(bool in_order, ExecutionContext& context) const;
  std::int64_t rows_per_cell() const;
  bool depends_on_order(ExecutionContext& context) const;
  std::optional<MainTable> choose_main_table(const Dependencies& dependencies, bool in_order, std::string& note) const;
  void build_from(const std::optional<MainTable>& main, bool in_order, CellTable& cells,
                  ExecutionContext& context) const;
  void scan(const MainTable& main, const std::string& condition, PartialScan& into,
            const std::function<void()>& after_batch = {}) const;
  std::vector<std::int64_t> rows_to_read(CellTable& cells, CellChanges& changes, Patience patience,
                                         std::optional<std::int64_t>& floor) const;
  void save_warnings(PartialScan& scan) const;
  bool is_table() const { return input_.origin() && input_.origin()->type == "table"; }
  RowMap row_map() const { return {db_, report_.identity(), format_, position_}; }
  std::string name_of(std::string_view value) const { return std::string(value) + " " + std::to_string(position_); }
  std::string text(std::string_view value) const { return stored_bytes(format_, name_of(value)); }
  Dependencies own_dependencies() const { return dependencies_of(report_.connection(), view_.schema, {view_.name}); }

  const Operator& report_;
  sqlite::Database db_;
  const StoredFormat& format_;
  const MeasureSet& measures_;
  const Input& input_;
  std::size_t position_;
  CellColumns key_;
  MakeTimeReader make_time_reader_;
  Origin view_;
};

}  // namespace almanac

// The option store=true. Its one promise: the report gives what the same definition gives without it, at every moment.
// So whenever the stored cells cannot be shown to be current, for whatever reason, the report is computed afresh. A
// read never writes.
//
//   <report>_stored:meta    the format; 'states', the version of the aggregates' states; and 'problem', which says why
//                           there are no cells
//   <report>_stored:cells   a chunk table, with an InputRecord, CellRuns and a RowMap for each input
//
// It learns of changes as a reader of its tables' logs: tracking/subscription.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/family.h"
#include "engine/scan/execution_context.h"
#include "engine/stored/cell_keys.h"
#include "engine/stored/stored_cache.h"

namespace almanac {

class StoredInput;
class CurrentCells;
struct InputRecord;

// Gives a module the option `store`, and all that goes with it.
Module storable(Module module);

class StoredReport : public StoredCache {
 public:
  static constexpr const char* kOption = "store";

  StoredReport(const Operator& report, const MeasureSet& measures);

  // Null where the operator has to compute its rows afresh.
  std::unique_ptr<RowStream> read(ExecutionContext& context) const;
  StoredStatus status(bool with_afresh) const override;
  CacheSources sources() const override;
  void fold(RefreshScope& scope, ChunkWrites& writes) const override;
  void build(RefreshScope& scope, ChunkWrites& writes) const override;
  void clear(const std::string& problem) const override;
  void after_refresh() const override;

  void create() override;
  bool owns(std::string_view suffix) const override;

 private:
  // `input` is a position among those of the measures.
  virtual CellColumns key_of(std::size_t input) const = 0;
  virtual TimeReader time_reader(std::size_t /*input*/, ExecutionContext& /*context*/) const { return {}; }
  // The operator's rows, from cells.
  virtual std::unique_ptr<RowStream> compute(CellSource& cells, ExecutionContext& context) const = 0;

  StoredFormat format() const;
  ChunkTable chunks() const;
  std::vector<StoredInput> stored_inputs(ExecutionContext& context) const;
  PendingChanges usable_changes(const std::vector<StoredInput>& inputs, const std::vector<InputRecord>& records) const;
  std::vector<InputRecord> usable_records(const std::vector<StoredInput>& inputs) const;
  std::unique_ptr<CurrentCells> current_cells(ExecutionContext& context, bool is_selective, bool weighs_work) const;

  const Operator& report_;
  const MeasureSet& measures_;
};

}  // namespace almanac

// The option store=true. Its one promise: the report gives what the same definition gives without it, at every moment.
// So whenever the stored cells cannot be shown to be current, for whatever reason, the report is computed afresh. A
// read never writes.
//
//   <report>_stored:meta     the format, and named values (storage/format.h)
//   <report>_stored:cells    cell_table.h
//   <report>_stored:rows     row_map.h
//
// It learns of changes as a reader of its tables' logs: tracking/subscription.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/execution/execution_context.h"
#include "engine/stored/cell_keys.h"
#include "engine/stored/stored_cache.h"
#include "engine/table/family.h"

namespace almanac {

class StoredInput;
class StoredFormat;
class Subscription;
struct PendingChanges;

// Gives a module the option `store`, and all that goes with it.
Module storable(Module module);

class StoredReport : public StoredCache {
 public:
  static constexpr const char* kOption = "store";

  StoredReport(const Operator& report, const MeasureSet& measures) : report_(report), measures_(measures) {}

  // Null where the operator has to compute its rows afresh.
  std::unique_ptr<RowStream> read(ExecutionContext& context) const;
  std::int64_t refresh(bool rebuild) const override;
  StoredStatus status(bool with_afresh) const override;
  void create() override;
  void write(const Change& change) override;
  bool owns(std::string_view suffix) const override;

 private:
  // `input` is a position among those of the measures.
  virtual CellColumns key_of(std::size_t input) const = 0;
  virtual TimeReader time_reader(std::size_t /*input*/, ExecutionContext& /*context*/) const { return {}; }
  // The operator's rows, from cells.
  virtual std::unique_ptr<RowStream> compute(CellSource& cells, ExecutionContext& context) const = 0;

  class CurrentCells;
  StoredFormat format() const;
  Subscription subscription() const;
  std::vector<StoredInput> stored_inputs(const StoredFormat& format) const;
  void require_usable(const StoredFormat& format, const PendingChanges& watched) const;
  void load(CurrentCells& current) const;
  void fold(const PendingChanges& watched) const;
  void rebuild(bool creating) const;

  const Operator& report_;
  const MeasureSet& measures_;
};

}  // namespace almanac

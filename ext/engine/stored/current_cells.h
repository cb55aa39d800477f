// The cells as the inputs would give them at this moment: the stored ones, without the outdated, and the fresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/scan/row_spool.h"
#include "engine/stored/stored_input.h"

namespace almanac {

// Any call may throw an Error that says why the stored cells cannot serve, or TooMuchWork.
class CurrentCells final : public CellSource {
 public:
  // `context` is that of a read of `report`, and `unlisted` that of the inputs.
  CurrentCells(const Operator& report, ChunkTable chunks, ExecutionContext& context,
               std::unique_ptr<ExecutionContext> unlisted, bool is_selective);

  const ChunkTable& chunks() const { return chunks_; }
  // For each input in turn. `limit` is for its changes and its cells.
  void add(const StoredInput& input, InputRecord record, const PendingChanges& pending, WorkLimit limit);

  std::vector<std::int64_t> time_classes(std::size_t input) override;
  void for_each_kept_time(std::size_t input, const std::function<void(Value)>& visit) override;
  bool is_selective() const override { return is_selective_; }
  void limit_times(std::size_t input, std::int64_t least, std::int64_t greatest) override;
  void feed(std::size_t input, const CellSink& sink) override;

 private:
  // Cells with their own copies of their bytes.
  struct LoadedCells {
    struct LoadedCell {
      std::int64_t first_row;
      std::int64_t time_class;
      std::string_view states;
      std::string_view warnings;
      std::size_t key;  // a position in `keys`
    };
    std::vector<LoadedCell> cells;  // in the order of their first rows
    std::vector<Value> keys;
    Arena bytes;
  };
  struct InputCells {
    const Input& input;
    CellColumns key;
    InputRecord record;
    CellRuns runs;
    RefreshScope scope;
    CellChanges changes = {};
    std::int64_t least_time = 0;
    std::int64_t greatest_time = INT64_MAX;
    std::optional<LoadedCells> all = {};  // for the probes of a join
    std::optional<RowSpool> spool = {};   // their keys
  };

  CellFilter filter_of(const InputCells& own);
  OutdatedCells admitted_of(const InputCells& own, const OutdatedCells& outdated);
  static std::vector<const RowGroup*> groups_for(const InputCells& own, const CellFilter& filter);
  void for_each(InputCells& own, const CellFilter& filter, const CellRuns::CellVisit& visit);
  LoadedCells load(InputCells& own, const CellFilter& filter);
  std::vector<std::uint32_t> probe(InputCells& own, const RowFilter& filter);

  const Operator& report_;
  ChunkTable chunks_;
  ExecutionContext& context_;
  std::unique_ptr<ExecutionContext> unlisted_;
  bool is_selective_;
  std::deque<InputCells> inputs_;
};

}  // namespace almanac

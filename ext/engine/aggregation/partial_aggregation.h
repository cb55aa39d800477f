// One thread's share of an Aggregation, with groups and states of its own that are merged into the whole at the end.
//
// It takes only batches that raise nothing. Values that would not add up to exactly the same in any order it hands to
// the whole in their turn, with their cells. So it does each new group and label, which the whole thus has in input
// order, and in their first spelling.
//
// For each batch a driver calls start(), find_groups() and update(), on that thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/aggregation/aggregation.h"
#include "engine/core/batch_sink.h"
#include "vector/grouper.h"

namespace almanac {

class PartialAggregation {
 public:
  // `grouper` is the whole's. Precondition: whole.can_be_shared().
  PartialAggregation(Aggregation& whole, Grouper& grouper, const std::vector<Collation>& collations,
                     ExecutionContext& context);
  PartialAggregation(const PartialAggregation&) = delete;
  PartialAggregation& operator=(const PartialAggregation&) = delete;
  ~PartialAggregation() = default;

  // Lists the rows that meet `where`. False if the batch is for the whole.
  bool start(const Batch& batch, std::vector<std::uint32_t>& rows);
  // For a driver that finds so after start(). Returns false.
  bool decline();
  // As Grouper::insert_all().
  void find_groups(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> groups, DeferredWork& later);
  std::uint32_t group_count() const { return groups_.size(); }
  // Each cell is below `cell_count`. By the turn of what `later` has so far, `whole_cells` has the whole's number for
  // each.
  void update(SelectionVector rows, std::span<const StateId> cells, StateId cell_count,
              const std::vector<StateId>& whole_cells, DeferredWork& later);

  // The whole's number for each group whose turn has come. Only the calling thread may look into it.
  const std::vector<std::uint32_t>& whole_groups() const { return whole_groups_; }
  // For the calling thread, after the scan.
  void merge(std::span<const StateId> whole_cells, StateId whole_count);

 private:
  bool is_crowded() const;
  void hand_over(std::size_t call, RowsInStates rows, const std::vector<StateId>& whole_cells, DeferredWork& later);

  Aggregation& whole_;
  ExecutionContext& context_;
  std::unique_ptr<Aggregation> own_;
  Groups groups_;
  Grouper grouper_;
  std::size_t most_entries_;
  std::size_t rows_ = 0;
  std::size_t labels_ = 0;
  // After a batch that it declines, it passes over ever more without a look.
  int pause_ = 0;
  int passed_over_ = 0;
  Batch new_groups_;
  Batch new_labels_{1};

  BatchSink meet_groups_;
  std::vector<BatchSink> meet_labels_;  // for each wanted call
  std::vector<std::uint32_t> whole_groups_;
  std::vector<std::uint32_t> handed_rows_;
};

}  // namespace almanac

// Finds the cells that a term reads: those of the group at hand, or of the total that it lifts to, and within them the
// parts for the keys of its PERs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "aggregate/cell_list.h"
#include "aggregate/grouping_set.h"
#include "engine/aggregation/aggregation.h"
#include "engine/aggregation/timeline.h"

namespace almanac {

// The rows of one line of a result.
struct Scope {
  GroupingMask mask = 0;
  std::uint32_t group = 0;  // in that mask's GroupingSet
  // For the rest of `top`, whose mask totals over the ranked dimension: the values of it that are left out, ascending,
  // as the groups of the set that has only that dimension. And the periods for which it is so.
  std::span<const std::uint32_t> kept = {};
  PeriodRun periods = {};

  bool is_rest() const { return !kept.empty(); }
};

class CellFinder {
 public:
  // `aggregations` is by input.
  CellFinder(const MeasureSet& set, std::vector<Aggregation*> aggregations, GroupingSets& sets, Timeline& timeline,
             InterruptCheck& interrupts);

  // What the other calls give lasts until this one.
  void open(const Scope& scope);
  // Lets go of all that was found for totals.
  void forget_totals();

  // Where the scope lifts to. It is shared if other scopes may lift to the same.
  struct Lifted {
    Scope scope;
    bool is_shared;
  };
  Lifted lift(GroupingMask lifted) { return place_of(lifted).lifted; }
  // The detail groups of an input there, those that a rest leaves out included.
  std::span<const std::uint32_t> details(const Scope& scope, std::size_t input) {
    return sets_.at(scope.mask).details_of(scope.group, input);
  }
  bool is_left_out(std::uint32_t detail, std::size_t input);

  // `keys` has one for `split` and each split above it, from the outermost in.
  CellList cells(GroupingMask lifted, std::size_t input, std::size_t split = kNoSplit,
                 std::span<const std::uint32_t> keys = {});
  // The keys of `split` that have a part there, ascending. `keys` has those of the splits above it.
  std::span<const std::uint32_t> keys_in(GroupingMask lifted, std::size_t input, std::size_t split,
                                         std::span<const std::uint32_t> keys);
  // Starts to fetch the states of some of those keys.
  void prefetch(GroupingMask lifted, std::size_t input, std::size_t split, std::span<const std::uint32_t> keys,
                std::span<const std::uint32_t> coming);
  Value key_value(std::size_t split, std::uint32_t key);

  Aggregation& aggregation(std::size_t input) const { return *aggregations_[input]; }

 private:
  struct FoundCells {
    bool is_known = false;
    CellList cells = {};
    CellBuffer room = {};
    // Their parts, by a split and the keys above it.
    std::map<std::pair<std::size_t, std::vector<std::uint32_t>>, SortedCells> parts = {};
    std::vector<SortedCells*> outermost = {};  // by split: a short cut
  };
  struct LiftedPlace {
    GroupingMask bits = 0;
    Lifted lifted = {};
    std::vector<FoundCells> own = {};       // by input
    std::vector<FoundCells*> lasting = {};  // likewise, in totals_
  };
  // Several inputs number their keys apart.
  struct CommonKeys {
    Groups values;
    std::vector<std::vector<std::uint32_t>> numbers;  // by input and its own number
  };

  LiftedPlace& place_of(GroupingMask lifted);
  FoundCells& found(GroupingMask lifted, std::size_t input, bool lasts);
  FoundCells& total(const Scope& scope, std::size_t input);
  CellList rest_of(const Scope& scope, std::size_t input, CellBuffer& room);
  SortedCells& parts(FoundCells& found, std::size_t input, std::size_t split, std::span<const std::uint32_t> keys);
  const CommonKeys* common_keys(std::size_t split);

  const MeasureSet& set_;
  std::vector<Aggregation*> aggregations_;
  GroupingSets& sets_;
  Timeline& timeline_;
  InterruptCheck& interrupts_;
  GroupingMask ranked_ = 0;  // the dimension of `top`

  Scope scope_;
  std::deque<LiftedPlace> places_;
  std::size_t open_places_ = 0;  // the others wait to be used again
  std::map<std::tuple<GroupingMask, std::uint32_t, std::size_t>, FoundCells> totals_;  // by mask, group and input
  std::vector<std::vector<std::uint32_t>> ranked_values_;                              // by input and cell
  std::map<std::size_t, CommonKeys> common_keys_;                                      // by split
};

}  // namespace almanac

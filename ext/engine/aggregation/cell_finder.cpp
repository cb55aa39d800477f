#include "engine/aggregation/cell_finder.h"

#include <algorithm>
#include <utility>

namespace almanac {

CellFinder::CellFinder(const MeasureSet& set, std::vector<Aggregation*> aggregations, GroupingSets& sets,
                       Timeline& timeline, InterruptCheck& interrupts)
    : set_(set),
      aggregations_(std::move(aggregations)),
      sets_(sets),
      timeline_(timeline),
      interrupts_(interrupts),
      ranked_values_(aggregations_.size()) {
  if (set.top()) ranked_ = mask_of(set.top()->dimension, set.dimensions().size());
}

void CellFinder::open(const Scope& scope) {
  scope_ = scope;
  open_places_ = 0;
}

void CellFinder::forget_totals() {
  open_places_ = 0;
  totals_.clear();
}

CellFinder::LiftedPlace& CellFinder::place_of(GroupingMask lifted) {
  const GroupingMask bits = lifted & ~(scope_.is_rest() ? scope_.mask & ~ranked_ : scope_.mask);
  for (std::size_t i = 0; i < open_places_; ++i) {
    if (places_[i].bits == bits) return places_[i];
  }
  if (open_places_ == places_.size()) places_.emplace_back().own.resize(aggregations_.size());
  Scope scope = scope_;
  scope.mask |= bits;
  if (scope.mask != scope_.mask) scope.group = sets_.at(scope.mask).group_above(sets_.at(scope_.mask), scope_.group);
  if ((bits & ranked_) != 0) scope.kept = {};
  LiftedPlace& place = places_[open_places_++];
  place.bits = bits;
  place.lifted = {scope, bits != 0 && !scope.is_rest()};
  for (FoundCells& own : place.own) own.is_known = false;
  place.lasting.assign(aggregations_.size(), nullptr);
  return place;
}

CellFinder::FoundCells& CellFinder::total(const Scope& scope, std::size_t input) {
  FoundCells& found = totals_[{scope.mask, scope.group, input}];
  if (!found.is_known) found.cells = timeline_.cells_of(input, details(scope, input), found.room);
  found.is_known = true;
  return found;
}

CellFinder::FoundCells& CellFinder::found(GroupingMask lifted, std::size_t input, bool lasts) {
  LiftedPlace& place = place_of(lifted);
  const Scope& scope = place.lifted.scope;
  if (lasts && place.lifted.is_shared) {
    if (place.lasting[input] == nullptr) place.lasting[input] = &total(scope, input);
    return *place.lasting[input];
  }
  FoundCells& own = place.own[input];
  if (own.is_known) return own;
  own.parts.clear();
  own.outermost.clear();
  own.cells =
      scope.is_rest() ? rest_of(scope, input, own.room) : timeline_.cells_of(input, details(scope, input), own.room);
  own.is_known = true;
  return own;
}

bool CellFinder::is_left_out(std::uint32_t detail, std::size_t input) {
  if (!scope_.is_rest()) return false;
  const std::uint32_t value = sets_.at(mask_of_all(set_.dimensions().size()) & ~ranked_).group_of(detail, input);
  return value == GroupingSet::kNoGroup || std::ranges::binary_search(scope_.kept, value);
}

CellList CellFinder::rest_of(const Scope& scope, std::size_t input, CellBuffer& room) {
  std::vector<std::uint32_t>& values = ranked_values_[input];
  if (values.empty()) {
    const GroupingSet& by_value = sets_.at(mask_of_all(set_.dimensions().size()) & ~ranked_);
    values.resize(aggregations_[input]->size());
    for (std::uint32_t detail = 0; detail < sets_.inputs()[input].groups->size(); ++detail) {
      for (const StateId cell : timeline_.cells_of(input, {&detail, 1}, room).states)
        values[cell] = by_value.group_of(detail, input);
    }
  }
  const CellList all = total(scope, input).cells;
  const CellList reached = all.within(timeline_.reach(input, all, scope.periods));
  room.clear();
  for (std::uint32_t i = 0; i < reached.size(); ++i) {
    interrupts_.poll();
    const std::uint32_t value = values[reached.states[i]];
    if (value != GroupingSet::kNoGroup && !std::ranges::binary_search(scope.kept, value))
      room.add(reached.buckets[i], reached.states[i]);
  }
  return room.list();
}

CellList CellFinder::cells(GroupingMask lifted, std::size_t input, std::size_t split,
                           std::span<const std::uint32_t> keys) {
  if (split == kNoSplit) return found(lifted, input, false).cells;
  return parts(found(lifted, input, true), input, split, keys.first(keys.size() - 1)).find(keys.back());
}

std::span<const std::uint32_t> CellFinder::keys_in(GroupingMask lifted, std::size_t input, std::size_t split,
                                                   std::span<const std::uint32_t> keys) {
  return parts(found(lifted, input, true), input, split, keys).numbers();
}

void CellFinder::prefetch(GroupingMask lifted, std::size_t input, std::size_t split,
                          std::span<const std::uint32_t> keys, std::span<const std::uint32_t> coming) {
  const SortedCells& all = parts(found(lifted, input, true), input, split, keys);
  if (std::ranges::is_sorted(coming))
    aggregations_[input]->prefetch(split, all.between(coming.front(), coming.back()).states);
}

SortedCells& CellFinder::parts(FoundCells& found, std::size_t input, std::size_t split,
                               std::span<const std::uint32_t> keys) {
  found.outermost.resize(set_.splits().size());
  if (found.outermost[split] != nullptr) return *found.outermost[split];
  const auto [entry, is_new] = found.parts.try_emplace({split, {keys.begin(), keys.end()}});
  if (keys.empty()) found.outermost[split] = &entry->second;
  if (!is_new) return entry->second;

  const CellList cells =
      keys.empty() ? found.cells
                   : parts(found, input, set_.splits()[split].parent, keys.first(keys.size() - 1)).find(keys.back());
  const CommonKeys* common = common_keys(split);
  const KeyedCells& keyed = aggregations_[input]->split(split).cells();
  CellBuffer all;
  std::vector<std::uint32_t> numbers;
  for (std::uint32_t i = 0; i < cells.size(); ++i) {
    interrupts_.poll();
    keyed.for_each_part(cells.states[i], [&](std::uint32_t key, StateId part) {
      all.add(cells.buckets[i], part);
      numbers.push_back(common != nullptr ? common->numbers[input][key] : key);
    });
  }
  entry->second.assign(all.list(), numbers);
  return entry->second;
}

// Where one input holds them as numbers, '7' is 7, as in a join.
const CellFinder::CommonKeys* CellFinder::common_keys(std::size_t split) {
  const Split& definition = set_.splits()[split];
  if (definition.calls.size() == 1) return nullptr;
  if (const auto known = common_keys_.find(split); known != common_keys_.end()) return &known->second;
  bool to_numbers = false;
  for (const auto& [input, call] : definition.calls)
    to_numbers |= set_.inputs()[input].formulas[set_.calls()[call].argument].affinity == Affinity::kNumeric;
  CommonKeys common{Groups({definition.collation}), {}};
  common.numbers.resize(aggregations_.size());
  for (const auto& [input, call] : definition.calls) {
    if (aggregations_[input]->states(call) == nullptr) continue;
    const ValueNumbers& own = aggregations_[input]->split(split).keys();
    for (std::uint32_t key = 0; key < own.size(); ++key) {
      const Value value = to_numbers ? with_numeric_affinity(own.value(key)) : own.value(key);
      common.numbers[input].push_back(common.values.insert({&value, 1}).id);
    }
  }
  return &common_keys_.emplace(split, std::move(common)).first->second;
}

Value CellFinder::key_value(std::size_t split, std::uint32_t key) {
  const CommonKeys* common = common_keys(split);
  if (common == nullptr)
    return aggregations_[set_.splits()[split].calls.begin()->first]->split(split).keys().value(key);
  Value value;
  common->values.get(key, {&value, 1});
  return value;
}

}  // namespace almanac

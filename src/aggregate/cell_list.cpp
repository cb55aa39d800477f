#include "aggregate/cell_list.h"

#include <algorithm>
#include <array>
#include <utility>

#include "values/numbering.h"

namespace almanac {
namespace {

constexpr std::size_t kFewCells = 64;

}  // namespace

void SortedCells::assign(CellList cells, std::span<const std::uint32_t> numbers) {
  found_ = 0;
  if (cells.size() <= kFewCells) return sort_few(cells, numbers);
  // Numbers that lie far apart are ranked first.
  constexpr std::size_t kSparse = 8;
  std::vector<std::uint32_t> distinct;
  std::vector<std::uint32_t> ranks;
  if (std::ranges::max(numbers) / kSparse > numbers.size()) {
    Numbering numbering;
    ranks.resize(numbers.size());
    numbering.number_all(ranks, [&](std::size_t i) { return numbers[i]; });
    for (std::uint32_t each = 0; each < numbering.size(); ++each)
      distinct.push_back(static_cast<std::uint32_t>(numbering.key(each)));
    std::ranges::sort(distinct);
    std::vector<std::uint32_t> rank_of(distinct.size());
    for (std::uint32_t rank = 0; rank < distinct.size(); ++rank) rank_of[numbering.find(distinct[rank])] = rank;
    for (std::uint32_t& each : ranks) each = rank_of[each];
  }
  const std::span<const std::uint32_t> classes = ranks.empty() ? numbers : ranks;
  std::vector<std::uint32_t> places(std::ranges::max(classes) + std::size_t{1});  // by class: at first its count
  for (const std::uint32_t each : classes) ++places[each];
  numbers_.clear();
  starts_.assign(1, 0);
  for (std::uint32_t each = 0; each < places.size(); ++each) {
    if (places[each] == 0) continue;
    numbers_.push_back(distinct.empty() ? each : distinct[each]);
    starts_.push_back(starts_.back() + std::exchange(places[each], starts_.back()));
  }

  cells_.buckets.resize(cells.size());
  cells_.states.resize(cells.size());
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const std::uint32_t place = places[classes[i]]++;
    cells_.buckets[place] = cells.buckets[i];
    cells_.states[place] = cells.states[i];
  }
}

void SortedCells::sort_few(CellList cells, std::span<const std::uint32_t> numbers) {
  std::array<std::pair<std::uint32_t, std::uint32_t>, kFewCells> room;
  const std::span order = std::span(room).first(cells.size());
  for (std::uint32_t i = 0; i < cells.size(); ++i) order[i] = {numbers[i], i};
  std::ranges::sort(order);
  cells_.clear();
  numbers_.clear();
  starts_.clear();
  for (const auto& [number, position] : order) {
    if (numbers_.empty() || numbers_.back() != number) {
      numbers_.push_back(number);
      starts_.push_back(all().size());
    }
    cells_.add(cells.buckets[position], cells.states[position]);
  }
  starts_.push_back(cells.size());
}

CellList SortedCells::find(std::uint32_t number) {
  const auto is_at = [&](std::size_t position) { return position < numbers_.size() && numbers_[position] == number; };
  if (!is_at(found_) && !is_at(++found_))
    found_ = static_cast<std::size_t>(std::ranges::lower_bound(numbers_, number) - numbers_.begin());
  return is_at(found_) ? all().within({starts_[found_], starts_[found_ + 1]}) : CellList{};
}

CellList SortedCells::between(std::uint32_t first, std::uint32_t last) const {
  return all().within({starts_[std::ranges::lower_bound(numbers_, first) - numbers_.begin()],
                       starts_[std::ranges::upper_bound(numbers_, last) - numbers_.begin()]});
}

CellList combine_buckets(CellList cells, AggregateStates& states, StateId spare, CellBuffer& room,
                         InterruptCheck& interrupts) {
  if (std::ranges::adjacent_find(cells.buckets) == cells.buckets.end()) return cells;
  room.clear();
  for (std::uint32_t from = 0, to = 0; from < cells.size(); from = to) {
    while (to < cells.size() && cells.buckets[to] == cells.buckets[from]) ++to;
    room.add(cells.buckets[from], to - from == 1 ? cells.states[from] : spare);
    if (to - from == 1) continue;
    states.grow(spare + 1);
    states.reset(spare);
    for (const StateId state : cells.within({from, to}).states) {
      interrupts.poll();
      states.combine(spare, state);
    }
    ++spare;
  }
  return room.list();
}

}  // namespace almanac

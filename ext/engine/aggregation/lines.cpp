#include "engine/aggregation/lines.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

namespace almanac {
namespace {

template <class Part>
std::vector<Part> each_of(std::span<const AggregatedInput> inputs, Part AggregatedInput::*part) {
  std::vector<Part> parts;
  for (const AggregatedInput& input : inputs) parts.push_back(input.*part);
  return parts;
}

}  // namespace

Lines::Lines(const MeasureSet& set, std::span<const AggregatedInput> inputs, std::vector<Collation> collations,
             std::span<const GroupingMask> levels, Timeline& timeline, std::size_t types, RankLine rank_line,
             ExecutionContext& context)
    : top_(set.top()),
      sets_(each_of(inputs, &AggregatedInput::details), std::move(collations), context.interrupts()),
      levels_(levels),
      rank_line_(std::move(rank_line)),
      cells_(set, each_of(inputs, &AggregatedInput::aggregation), sets_, timeline, context.interrupts()),
      evaluator_(set, cells_, timeline, types, context),
      dimensions_(set.dimensions().size()) {
  if (!top_) return;
  ranked_ = mask_of(top_->dimension, dimensions_.size());
  if (!top_->others) return;
  const Groups& values = sets_.at(mask_of_all(dimensions_.size()) & ~ranked_).groups();
  for (std::uint32_t group = 0; group < values.size(); ++group) {
    values.get(group, dimensions_);
    const Value value = dimensions_[top_->dimension];
    if (compare(value, Value::of_text(*top_->others), sets_.collations()[top_->dimension]) != 0) continue;
    throw Error(set.dimensions()[top_->dimension].name + " holds " + describe(value) +
                ", which is also the label that top gives the rest; give another as others");
  }
}

void Lines::rewind() {
  level_ = 0;
  set_ = nullptr;
}

void Lines::open_level() {
  if (level_ > 0) {
    evaluator_.forget_totals();
    cells_.forget_totals();
    sets_.forget_totals();
  }
  set_ = &sets_.at(level());
  next_ = 0;
  ranked_lines_.clear();
  next_ranked_ = 0;
  if ((ranked_ & ~level()) == 0) return;
  const GroupingSet& above = sets_.at(level() | ranked_);
  std::vector<std::uint32_t> groups(set_->groups().size());
  std::iota(groups.begin(), groups.end(), 0U);
  std::vector<std::uint32_t> combinations;
  combinations.reserve(groups.size());
  for (const std::uint32_t group : groups) combinations.push_back(above.group_above(*set_, group));
  combinations_.assign({groups, groups}, combinations);
}

bool Lines::next() {
  for (;; ++level_, set_ = nullptr) {
    if (set_ == nullptr) open_level();
    if ((ranked_ & ~level()) != 0) {
      if (next_ranked()) return true;
    } else if (next_ < set_->groups().size()) {
      open({level(), next_++});
      return true;
    }
    if (level_ + 1 == levels_.size()) return false;
  }
}

void Lines::open(const Scope& scope) {
  scope_ = scope;
  (scope.is_rest() ? sets_.at(scope.mask) : *set_).groups().get(scope.group, dimensions_);
  if (scope.is_rest()) dimensions_[top_->dimension] = Value::of_text(*top_->others);
  periods_.reset();
  cells_.open(scope);
}

bool Lines::next_ranked() {
  while (next_ranked_ == ranked_lines_.size()) {
    if (next_ == combinations_.numbers().size()) return false;
    list_ranked_lines(combinations_.numbers()[next_++]);
  }
  const RankedLine& line = ranked_lines_[next_ranked_++];
  open({line.kept.empty() ? level() : level() | ranked_,
        line.group,
        line.kept,
        {line.periods.front(), line.periods.back() + 1}});
  periods_ = line.periods;
  return true;
}

bool Lines::is_better(const Contender& a, const Contender& b) const {
  const int order = compare(a.by.get(), b.by.get());
  return order != 0 ? order > 0 : compare(a.label, b.label, sets_.collations()[top_->dimension]) < 0;
}

// By period.
std::map<std::uint32_t, Lines::Ranking> Lines::rank(std::span<const std::uint32_t> groups) {
  const auto better = [this](const Contender& a, const Contender& b) { return is_better(a, b); };
  std::map<std::uint32_t, Ranking> rankings;
  const RankSink contend = [&](std::uint32_t period, Value by) {
    Ranking& ranking = rankings[period];
    Contender contender{OwnedValue(by), dimensions_[top_->dimension], scope_.group};
    if (ranking.best.size() == top_->count) {
      ranking.has_rest = true;
      if (!better(contender, ranking.best.front())) return;
      std::ranges::pop_heap(ranking.best, better);
      ranking.best.pop_back();
    }
    ranking.best.push_back(std::move(contender));
    std::ranges::push_heap(ranking.best, better);
  };
  for (const std::uint32_t group : groups) {
    open({level(), group});
    rank_line_(contend);
  }
  for (auto& entry : rankings) std::ranges::sort_heap(entry.second.best, better);
  return rankings;
}

void Lines::list_ranked_lines(std::uint32_t combination) {
  ranked_lines_.clear();
  next_ranked_ = 0;
  std::map<std::uint32_t, std::size_t> positions;  // by group
  std::vector<RankedLine> rests;
  for (const auto& [period, ranking] : rank(combinations_.find(combination).states)) {
    for (const Contender& contender : ranking.best) {
      const auto [entry, is_new] = positions.try_emplace(contender.group, ranked_lines_.size());
      if (is_new) ranked_lines_.push_back({contender.group});
      ranked_lines_[entry->second].periods.push_back(period);
    }
    if (!ranking.has_rest || !top_->others) continue;
    const GroupingSet& values = sets_.at(mask_of_all(dimensions_.size()) & ~ranked_);
    std::vector<std::uint32_t> kept;
    for (const Contender& contender : ranking.best) kept.push_back(values.group_above(*set_, contender.group));
    std::ranges::sort(kept);
    if (rests.empty() || rests.back().kept != kept) rests.push_back({combination, {}, std::move(kept)});
    rests.back().periods.push_back(period);
  }
  std::ranges::move(rests, std::back_inserter(ranked_lines_));
}

std::optional<std::uint32_t> Lines::first_detail() {
  if (scope_.mask != 0) return std::nullopt;
  const std::span<const std::uint32_t> details = set_->details_of(scope_.group, 0);
  return details.empty() ? std::nullopt : std::optional(details[0]);
}

void Lines::for_each_detail(const std::function<void(std::optional<std::uint32_t>)>& visit) {
  const GroupingSet& finest = sets_.at(0);
  for (std::size_t input = 0; input < sets_.inputs().size(); ++input) {
    for (const std::uint32_t detail : cells_.details(scope_, input)) {
      if (cells_.is_left_out(detail, input)) continue;
      const std::uint32_t group = finest.group_of(detail, input);
      if (input == 0) visit(detail);
      if (group != GroupingSet::kNoGroup && finest.details_of(group, 0).empty()) visit(std::nullopt);
    }
  }
}

}  // namespace almanac

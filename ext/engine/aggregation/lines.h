// The lines of a result: its groups, level by level, as `top` leaves them. A level is worked out when it is reached.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "engine/aggregation/term_evaluator.h"

namespace almanac {

// What the first stage has made of an input.
struct AggregatedInput {
  GroupedInput details;
  Aggregation* aggregation;
};

class Lines {
 public:
  // Takes each period in which the line at hand has a row, and its value of MeasureSet::ranking() there.
  using RankSink = std::function<void(std::uint32_t period, Value by)>;
  using RankLine = std::function<void(const RankSink&)>;

  // `levels` and `timeline` must outlive this object. Throws if a value is the label of the rest.
  Lines(const MeasureSet& set, std::span<const AggregatedInput> inputs, std::vector<Collation> collations,
        std::span<const GroupingMask> levels, Timeline& timeline, std::size_t types, RankLine rank_line,
        ExecutionContext& context);

  bool next();
  void rewind();

  // Of the line at hand. The dimensions' bytes last as long as this object, but in a subtotal only as long as its
  // level.
  Row dimensions() const { return dimensions_; }
  GroupingMask level() const { return levels_[level_]; }
  // Its group in the first input, if it is a detail group there.
  std::optional<std::uint32_t> first_detail();
  // The only periods in which it may have rows; nothing for all.
  std::optional<PeriodList> periods() const { return periods_; }
  // Calls visit(group) for each detail group under it, with its number in the first input if it is there.
  void for_each_detail(const std::function<void(std::optional<std::uint32_t>)>& visit);

  CellFinder& cells() { return cells_; }
  TermEvaluator& evaluator() { return evaluator_; }

 private:
  struct Contender {
    OwnedValue by;
    Value label;
    std::uint32_t group;
  };
  struct Ranking {
    std::vector<Contender> best = {};  // a heap, with the weakest in front
    bool has_rest = false;
  };
  // One of the best; or with `kept`, the rest for as long as the best are those.
  struct RankedLine {
    std::uint32_t group;
    std::vector<std::uint32_t> periods = {};
    std::vector<std::uint32_t> kept = {};
  };

  void open_level();
  void open(const Scope& scope);
  bool next_ranked();
  std::map<std::uint32_t, Ranking> rank(std::span<const std::uint32_t> groups);
  void list_ranked_lines(std::uint32_t combination);
  bool is_better(const Contender& a, const Contender& b) const;

  const std::optional<Top>& top_;
  GroupingMask ranked_ = 0;  // its dimension
  GroupingSets sets_;
  std::span<const GroupingMask> levels_;
  RankLine rank_line_;
  CellFinder cells_;
  TermEvaluator evaluator_;

  std::size_t level_ = 0;
  const GroupingSet* set_ = nullptr;  // of that level, once it is open
  std::uint32_t next_ = 0;            // group, or combination where the level is ranked
  SortedCells combinations_;          // the groups of a ranked level, by their other dimensions
  std::vector<RankedLine> ranked_lines_;
  std::size_t next_ranked_ = 0;

  Scope scope_;
  std::vector<Value> dimensions_;
  std::optional<PeriodList> periods_;
};

}  // namespace almanac

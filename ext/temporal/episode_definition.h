// The options of episodes, parsed.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/aggregation/measure_set.h"
#include "temporal/episode_finder.h"

namespace almanac {

struct EpisodeDefinition : Operator {
  explicit EpisodeDefinition(BindContext& context);

  bool has_state() const { return labels.size() > dimensions; }
  // Of the first `count` labels.
  std::vector<Collation> collations(std::size_t count) const;
  std::size_t valid_from() const { return labels.size(); }
  std::size_t last_time() const { return valid_from() + 2; }
  std::size_t first_measure() const { return last_time() + 1; }

  Input& input;
  std::vector<std::size_t> labels;  // the columns that an episode's rows share: the dimensions, and any state
  std::size_t dimensions;           // how many of the labels
  std::size_t time;
  TimeFormat format;
  MeasureSet measures;
  std::optional<NodeId> when;
  std::optional<NodeId> ends_when;
  EpisodeRules rules;
};

}  // namespace almanac

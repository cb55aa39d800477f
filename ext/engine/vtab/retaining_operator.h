// How episodes takes part in the retention of derive_series. Retention asks where it may cut, deletes, and says so:
//
//   rows        +  +  -  .  +  +  -  .  +  +  +
//   episodes    |-----|     |-----|     |------->
//   may cut     ^     ^^^^^^^     ^^^^^^^
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/catalog/input.h"
#include "intervals/interval.h"
#include "values/time_format.h"

namespace almanac {

// The episodes as they are before a deletion.
class HeldEpisodes {
 public:
  virtual ~HeldEpisodes() = default;

  // Gives each episode's dimensions, and the time from its start until no later row can change it.
  virtual void each(const std::function<void(Row, Interval)>& visit) = 0;
  // If the operator keeps episodes, stores those that have lost a row since.
  virtual void after_deletion() = 0;
};

class RetainingOperator {
 public:
  static constexpr std::string_view kModule = "episodes";

  struct EpisodeInput {
    const Input& input;
    std::span<const std::size_t> dimensions;
    std::vector<Collation> collations;  // that tell their values apart
    std::size_t time;
    const TimeFormat& times;
    bool keeps;  // else an episode goes with its rows
  };

  virtual ~RetainingOperator() = default;

  virtual EpisodeInput episode_input() const = 0;
  // Reads the input. The result refers to this object.
  virtual std::unique_ptr<HeldEpisodes> hold() const = 0;
  // Removes all that is stored under the dimensions that `goes` accepts.
  virtual void erase(const std::function<bool(Row)>& goes) const = 0;
};

}  // namespace almanac

// Where the kept episodes of each series end, and those of the input begin.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "temporal/episode_rows.h"
#include "temporal/kept_episodes.h"

namespace almanac {

class EpisodeMarks {
 public:
  // Takes the rows before their marks out of `found`, and warns of those that have come late.
  EpisodeMarks(const KeptEpisodes& kept, EpisodeRows& found, ExecutionContext& context);

  // For a series of `found`: its mark, and how many of its rows came late.
  const EpisodeMark& of(std::uint32_t series) const { return marks_[series]; }
  std::int64_t late(std::uint32_t series) const { return late_[series]; }
  // Under merge_labels, the rows that first spelled a label may be gone. Gives a row the spelling of the kept ones.
  void respell(std::span<Value> row);

 private:
  std::vector<EpisodeMark> marks_;
  std::vector<std::int64_t> late_;
  std::optional<Groups> spellings_;
};

}  // namespace almanac

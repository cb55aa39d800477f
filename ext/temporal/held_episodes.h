// What retention asks of episodes.
#pragma once

#include <memory>

#include "engine/vtab/retaining_operator.h"
#include "temporal/kept_episodes.h"

namespace almanac {

// `kept` is null without keep=true.
std::unique_ptr<HeldEpisodes> hold_episodes(const EpisodeDefinition& definition, const KeptEpisodes* kept);

}  // namespace almanac

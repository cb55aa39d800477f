#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace almanac {

// Do equal numbers follow one another in long runs, as those of sorted rows do? It judges by the first few.
inline bool come_in_runs(std::span<const std::uint32_t> numbers) {
  constexpr std::size_t kSampled = 64;
  constexpr std::size_t kShortestRun = 16;
  if (numbers.size() <= kSampled) return false;
  std::size_t changes = 0;
  for (std::size_t i = 0; i < kSampled; ++i) changes += numbers[i] != numbers[i + 1] ? 1 : 0;
  return changes * kShortestRun <= kSampled;
}

}  // namespace almanac

#include "chunks/encoding.h"

namespace almanac {

void CodeStretch::unpack(std::size_t at, std::span<std::int64_t> out) const {
  codes_.unpack(first_ + at, out);
  const auto least = static_cast<std::uint64_t>(bounds_.least);
  const std::uint64_t range = static_cast<std::uint64_t>(bounds_.greatest) - least;
  const auto distance = [&](std::int64_t code) { return static_cast<std::uint64_t>(code) - least; };
  if (range > INT64_MAX) {
    if (std::ranges::any_of(out, [&](std::int64_t code) { return distance(code) > range; })) throw MalformedBytes();
    return;
  }
  // The same test, in a form that vectorises.
  std::uint64_t signs = 0;
  for (const std::int64_t code : out) signs |= distance(code) | (range - distance(code));
  if (signs > INT64_MAX) throw MalformedBytes();
}

}  // namespace almanac

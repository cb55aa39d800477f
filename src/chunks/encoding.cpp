#include "chunks/encoding.h"

#include <limits>
#include <type_traits>

namespace almanac {
namespace {

template <class T>
void require_within(NumberBounds bounds, std::span<T> codes) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr Unsigned kHalf = std::numeric_limits<Unsigned>::max() / 2;
  const auto least = static_cast<Unsigned>(bounds.least);
  const Unsigned range = static_cast<Unsigned>(bounds.greatest) - least;
  const auto distance = [&](T code) { return static_cast<Unsigned>(code) - least; };
  if (range > kHalf) {
    if (std::ranges::any_of(codes, [&](T code) { return distance(code) > range; })) throw MalformedBytes();
    return;
  }
  // The same test, in a form that vectorises.
  Unsigned signs = 0;
  for (const T code : codes) signs |= distance(code) | (range - distance(code));
  if (signs > kHalf) throw MalformedBytes();
}

}  // namespace

void CodeStretch::unpack(std::size_t at, std::span<std::int64_t> out) const {
  read(codes_, at, out);
  if (!proven_) require_within(bounds_, out);
}

void CodeStretch::unpack(std::span<Code> out) const {
  read(codes_, 0, out);
  if (!proven_) require_within(bounds_, out);
}

}  // namespace almanac

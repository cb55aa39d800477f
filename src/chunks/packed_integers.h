// Integers in as few bits as their spread needs, with quick access to any stretch of them.
//
// They are cut into frames. Each frame has a straight line, and keeps how far each integer lies above it. So rowids and
// evenly spaced times take no bits at all, and sorted values only those of their local spread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "values/serialization.h"

namespace almanac {

void pack_integers(std::span<const std::int64_t> integers, Serializer& out);

// Points into the bytes that it was read from.
class PackedIntegers {
 public:
  PackedIntegers() = default;
  // Throws MalformedBytes.
  PackedIntegers(Deserializer& in, std::size_t count);

  // Precondition: there are out.size() from `first` on.
  void unpack(std::size_t first, std::span<std::int64_t> out) const;

 private:
  struct IntegerFrame {
    std::uint64_t base;
    std::uint64_t slope;
    std::size_t width;   // in bits
    std::size_t offset;  // in bits_, in bytes
  };
  void unpack(const IntegerFrame& frame, std::size_t first, std::span<std::int64_t> out) const;

  std::vector<IntegerFrame> frames_;
  std::string_view bits_;
};

}  // namespace almanac

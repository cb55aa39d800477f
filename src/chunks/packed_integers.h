// Integers in as few bits as their spread needs, with quick access to any stretch of them.
//
// They are cut into frames. Each frame has a straight line, and keeps how far each integer lies above it. So rowids and
// evenly spaced times take no bits at all, and sorted values only those of their local spread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "values/serialization.h"
#include "vector/vector.h"

namespace almanac {

void pack_integers(std::span<const std::int64_t> integers, Serializer& out);

// Points into the bytes that it was read from.
class PackedIntegers {
 public:
  PackedIntegers() = default;
  // Throws MalformedBytes.
  PackedIntegers(Deserializer& in, std::size_t count);

  // In all of these, the integers that are asked for must exist. `T` is std::int64_t, or Code for their low bits.
  template <class T>
  void unpack(std::size_t first, std::span<T> out) const;
  // Those at first + rows[i].
  template <class T>
  void gather(std::size_t first, SelectionVector rows, std::span<T> out) const;
  // What the frames of a stretch could hold, whatever their bits. Precondition: `count` is not 0.
  NumberBounds reach(std::size_t first, std::size_t count) const;

 private:
  struct IntegerFrame {
    std::uint64_t base;
    std::uint64_t slope;
    std::size_t width;   // in bits
    std::uint64_t mask;  // of that width
    const char* bits = nullptr;

    std::uint64_t at(std::size_t position) const;
    template <class T>
    void unpack(std::size_t first, std::span<T> out) const;
  };

  std::vector<IntegerFrame> frames_;
};

}  // namespace almanac

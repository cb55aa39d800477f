// All arithmetic is modulo 2^64, so any frame is valid, and any integers have one.
#include "chunks/packed_integers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace almanac {
namespace {

constexpr std::size_t kFrameSize = 1024;
// So that one load of a word reaches any integer, the bits are followed by a spare word, and no width lies between this
// and 64.
constexpr std::size_t kWidestPacked = 56;
constexpr std::size_t kWord = sizeof(std::uint64_t);

std::uint64_t little_endian(std::uint64_t word) {
  return std::endian::native == std::endian::little ? word : __builtin_bswap64(word);
}

std::uint64_t word_at(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, kWord);
  return little_endian(word);
}

std::size_t bytes_for(std::size_t count, std::size_t width) { return (count * width + 7) / 8; }

struct FrameLine {
  std::uint64_t base;
  std::uint64_t slope;
  std::size_t width;
};

FrameLine line_under(std::span<const std::int64_t> frame, std::uint64_t slope) {
  std::int64_t least = INT64_MAX;
  std::int64_t greatest = INT64_MIN;
  for (std::size_t i = 0; i < frame.size(); ++i) {
    const auto level = static_cast<std::int64_t>(static_cast<std::uint64_t>(frame[i]) - i * slope);
    least = std::min(least, level);
    greatest = std::max(greatest, level);
  }
  const auto base = static_cast<std::uint64_t>(least);
  const auto width = static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(greatest) - base));
  return {base, slope, width > kWidestPacked ? 64 : width};
}

FrameLine best_line(std::span<const std::int64_t> frame) {
  const FrameLine level = line_under(frame, 0);
  if (level.width == 0) return level;
  const auto rise =
      static_cast<std::int64_t>(static_cast<std::uint64_t>(frame.back()) - static_cast<std::uint64_t>(frame.front()));
  const FrameLine sloped = line_under(frame, static_cast<std::uint64_t>(rise / (std::ssize(frame) - 1)));
  return sloped.width < level.width ? sloped : level;
}

void append_bits(std::span<const std::int64_t> frame, const FrameLine& line, std::string& bits) {
  const std::size_t start = bits.size();
  bits.resize(start + bytes_for(frame.size(), line.width) + kWord);
  char* out = &bits[start];
  std::uint64_t pending = 0;
  std::size_t filled = 0;
  for (std::size_t i = 0; i < frame.size(); ++i) {
    pending |= (static_cast<std::uint64_t>(frame[i]) - line.base - i * line.slope) << filled;
    const std::uint64_t word = little_endian(pending);
    std::memcpy(out, &word, kWord);
    const std::size_t whole = (filled + line.width) / 8;
    out += whole;
    pending = whole == kWord ? 0 : pending >> (8 * whole);
    filled = (filled + line.width) % 8;
  }
  bits.resize(bits.size() - kWord);
}

// Eight integers take a whole number of bytes, so the compiler knows each one's place.
template <class T, std::size_t kWidth>
void unpack_eights(const char* bits, std::uint64_t base, std::span<T> out) {
  constexpr std::uint64_t kMask = (std::uint64_t{1} << kWidth) - 1;
  for (T* next = out.data(); next != out.data() + out.size(); next += 8, bits += kWidth) {
    [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
      const std::array fields{(word_at(bits + kAt * kWidth / 8) >> (kAt * kWidth % 8) & kMask)...};
      ((next[kAt] = static_cast<T>(base + fields[kAt])), ...);
    }
    (std::make_index_sequence<8>());
  }
}

template <class T>
constexpr auto kUnpackers = []<std::size_t... kWidth>(std::index_sequence<kWidth...>) {
  return std::array{unpack_eights<T, kWidth>...};
}
(std::make_index_sequence<33>());

}  // namespace

void pack_integers(std::span<const std::int64_t> integers, Serializer& out) {
  std::string bits;
  for (std::size_t first = 0; first < integers.size(); first += kFrameSize) {
    const std::span frame = integers.subspan(first, std::min(kFrameSize, integers.size() - first));
    const FrameLine line = best_line(frame);
    out.integer(static_cast<std::int64_t>(line.base)).integer(static_cast<std::int64_t>(line.slope));
    out.integer(static_cast<std::int64_t>(line.width));
    append_bits(frame, line, bits);
  }
  out.bytes(bits.append(kWord, '\0'));
}

PackedIntegers::PackedIntegers(Deserializer& in, std::size_t count) : frames_((count + kFrameSize - 1) / kFrameSize) {
  for (IntegerFrame& frame : frames_) {
    frame.base = static_cast<std::uint64_t>(in.integer());
    frame.slope = static_cast<std::uint64_t>(in.integer());
    frame.width = static_cast<std::size_t>(in.integer(0, 64));
    if (frame.width > kWidestPacked && frame.width < 64) throw MalformedBytes();
    frame.mask = frame.width == 64 ? UINT64_MAX : (std::uint64_t{1} << frame.width) - 1;
  }
  std::string_view bits = in.bytes();
  for (IntegerFrame& frame : frames_) {
    const std::size_t own = std::min(kFrameSize, count);
    if (bits.size() < bytes_for(own, frame.width)) throw MalformedBytes();
    frame.bits = bits.data();
    bits.remove_prefix(bytes_for(own, frame.width));
    count -= own;
  }
  if (bits.size() != kWord) throw MalformedBytes();
}

inline std::uint64_t PackedIntegers::IntegerFrame::at(std::size_t position) const {
  return base + position * slope + (word_at(bits + position * width / 8) >> (position * width % 8) & mask);
}

template <class T>
void PackedIntegers::IntegerFrame::unpack(std::size_t first, std::span<T> out) const {
  const IntegerFrame frame = *this;  // which no store to `out` can change
  const auto one_by_one = [&](std::size_t from, std::size_t to) {
    for (std::size_t i = from; i < to; ++i) out[i] = static_cast<T>(frame.at(first + i));
  };
  if (width >= kUnpackers<T>.size()) return one_by_one(0, out.size());
  const std::size_t head = std::min(out.size(), (8 - first % 8) % 8);
  const std::span<T> eights = out.subspan(head, (out.size() - head) / 8 * 8);
  one_by_one(0, head);
  kUnpackers<T>[width](bits + (first + head) * width / 8, base, eights);
  one_by_one(head + eights.size(), out.size());
  if (slope == 0) return;
  for (std::uint64_t rise = (first + head) * slope; T & integer : eights) {
    integer = static_cast<T>(static_cast<std::uint64_t>(integer) + rise);
    rise += frame.slope;
  }
}

template <class T>
void PackedIntegers::unpack(std::size_t first, std::span<T> out) const {
  while (!out.empty()) {
    const std::size_t count = std::min(out.size(), kFrameSize - first % kFrameSize);
    frames_[first / kFrameSize].unpack(first % kFrameSize, out.first(count));
    first += count;
    out = out.subspan(count);
  }
}

template <class T>
void PackedIntegers::gather(std::size_t first, SelectionVector rows, std::span<T> out) const {
  std::ranges::transform(rows, out.begin(), [first, frames = frames_.data()](std::uint32_t row) {
    return static_cast<T>(frames[(first + row) / kFrameSize].at((first + row) % kFrameSize));
  });
}

template void PackedIntegers::unpack(std::size_t, std::span<std::int64_t>) const;
template void PackedIntegers::unpack(std::size_t, std::span<Code>) const;
template void PackedIntegers::gather(std::size_t, SelectionVector, std::span<std::int64_t>) const;
template void PackedIntegers::gather(std::size_t, SelectionVector, std::span<Code>) const;

NumberBounds PackedIntegers::reach(std::size_t first, std::size_t count) const {
  NumberBounds all{INT64_MAX, INT64_MIN};
  for (const std::size_t end = first + count; first < end; first += kFrameSize - first % kFrameSize) {
    const IntegerFrame& frame = frames_[first / kFrameSize];
    for (const std::size_t edge : {first % kFrameSize, std::min(kFrameSize, first % kFrameSize + end - first) - 1}) {
      NumberBounds own;
      if (__builtin_mul_overflow(static_cast<std::int64_t>(frame.slope), static_cast<std::int64_t>(edge), &own.least) ||
          __builtin_add_overflow(own.least, static_cast<std::int64_t>(frame.base), &own.least) ||
          __builtin_add_overflow(own.least, frame.mask, &own.greatest)) {
        return {INT64_MIN, INT64_MAX};
      }
      all = {std::min(all.least, own.least), std::max(all.greatest, own.greatest)};
    }
  }
  return all;
}

}  // namespace almanac

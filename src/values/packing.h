// The packed form of a value, in memory only: a tag byte, then the payload.
#pragma once

#include <cstdint>
#include <cstring>

#include "values/value.h"

namespace almanac::packing {

enum Tag : std::uint8_t { kNull, kInt32, kInt64, kReal, kText, kBlob, kShortText /* plus its size */ };
inline constexpr std::size_t kLongestShortText = 255 - kShortText;

inline bool is_short_text(Value value) { return value.is_text() && value.bytes().size() <= kLongestShortText; }
inline bool fits_32_bits(Value value) {
  return value.is_integer() && value.integer() == static_cast<std::int32_t>(value.integer());
}

inline std::size_t size_of(Value value) {
  if (value.has_bytes()) return (is_short_text(value) ? 1 : 5) + value.bytes().size();
  if (value.is_null()) return 1;
  return fits_32_bits(value) ? 5 : 9;
}

// Never less than the sum of size_of(), and quicker to work out.
inline std::size_t room_for(Row row) {
  std::size_t room = row.size() * 9;
  for (const Value value : row) room += value.size();
  return room;
}

template <class T>
char* put(char* out, Tag tag, T payload) {
  *out = static_cast<char>(tag);
  std::memcpy(out + 1, &payload, sizeof payload);
  return out + 1 + sizeof payload;
}

template <std::size_t kPart>
[[gnu::always_inline]] inline char* put_both_ends(char* out, std::string_view bytes) {
  std::memcpy(out, bytes.data(), kPart);
  std::memcpy(out + bytes.size() - kPart, bytes.data() + bytes.size() - kPart, kPart);
  return out + bytes.size();
}

// Most texts are short, and two overlapping moves cost less than a call of memcpy.
[[gnu::always_inline]] inline char* put_bytes(char* out, std::string_view bytes) {
  const std::size_t size = bytes.size();
  if (size >= 8 && size <= 16) return put_both_ends<8>(out, bytes);
  if (size >= 2 && size <= 4) return put_both_ends<2>(out, bytes);
  return size > 4 && size < 8 ? put_both_ends<4>(out, bytes) : out + bytes.copy(out, size);
}

// Returns the end of what it wrote.
[[gnu::always_inline]] inline char* pack(char* out, Value value) {
  if (value.has_bytes()) {
    const std::string_view bytes = value.bytes();
    if (is_short_text(value)) {
      *out++ = static_cast<char>(kShortText + bytes.size());
    } else {
      out = put(out, value.is_text() ? kText : kBlob, static_cast<std::uint32_t>(bytes.size()));
    }
    return put_bytes(out, bytes);
  }
  if (fits_32_bits(value)) return put(out, kInt32, static_cast<std::int32_t>(value.integer()));
  if (value.is_integer()) return put(out, kInt64, value.integer());
  if (value.is_real()) return put(out, kReal, value.real());
  *out = kNull;
  return out + 1;
}

template <class T>
T take(const char*& in) {
  T payload;
  std::memcpy(&payload, in, sizeof payload);
  in += sizeof payload;
  return payload;
}

// Moves `in` past the value.
inline Value unpack(const char*& in) {
  const auto tag = take<std::uint8_t>(in);
  if (tag >= kText) {
    const std::size_t size = tag >= kShortText ? tag - kShortText : take<std::uint32_t>(in);
    in += size;
    return Value::of_bytes(tag == kBlob ? Type::kBlob : Type::kText, {in - size, size});
  }
  if (tag == kInt32) return Value::of_integer(take<std::int32_t>(in));
  if (tag == kInt64) return Value::of_integer(take<std::int64_t>(in));
  return tag == kReal ? Value::of_real(take<double>(in)) : Value{};
}

}  // namespace almanac::packing

#include "values/serialization.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>

namespace almanac {

Serializer& Serializer::integer(std::int64_t n) {
  std::uint64_t rest = static_cast<std::uint64_t>(n) << 1 ^ static_cast<std::uint64_t>(n >> 63);
  for (; rest >= 0x80; rest >>= 7) out_ += static_cast<char>(rest | 0x80);
  out_ += static_cast<char>(rest);
  return *this;
}

Serializer& Serializer::real(double x) {
  for (int shift = 0; shift < 64; shift += 8) out_ += static_cast<char>(std::bit_cast<std::uint64_t>(x) >> shift);
  return *this;
}

Serializer& Serializer::bytes(std::string_view bytes) {
  integer(std::ssize(bytes));
  out_ += bytes;
  return *this;
}

Serializer& Serializer::value(Value value) {
  out_ += static_cast<char>(value.type());
  if (value.is_integer()) return integer(value.integer());
  if (value.is_real()) return real(value.real());
  return value.has_bytes() ? bytes(value.bytes()) : *this;
}

std::string_view Deserializer::take(std::size_t size) {
  if (size > in_.size()) throw MalformedBytes();
  const std::string_view taken(in_.data(), size);
  in_.remove_prefix(size);
  return taken;
}

std::int64_t Deserializer::integer() {
  std::uint64_t zigzag = 0;
  const std::size_t longest = std::min<std::size_t>(in_.size(), 10);
  for (std::size_t i = 0; i < longest; ++i) {
    const auto byte = static_cast<std::uint8_t>(in_[i]);
    zigzag |= std::uint64_t{byte & 0x7fU} << (7 * i);
    if (byte >= 0x80) continue;
    in_.remove_prefix(i + 1);
    return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
  }
  throw MalformedBytes();
}

std::int64_t Deserializer::integer(std::int64_t least, std::int64_t greatest) {
  const std::int64_t n = integer();
  if (n < least || n > greatest) throw MalformedBytes();
  return n;
}

double Deserializer::real() {
  const std::string_view eight = take(8);
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 8; ++i) bits |= std::uint64_t{static_cast<std::uint8_t>(eight[i])} << (8 * i);
  return std::bit_cast<double>(bits);
}

std::string_view Deserializer::bytes() { return take(static_cast<std::size_t>(integer(0, INT32_MAX))); }

Value Deserializer::value() {
  const auto type = static_cast<Type>(take(1)[0]);
  if (type == Type::kNull) return {};
  if (type == Type::kInteger) return Value::of_integer(integer());
  if (type == Type::kText || type == Type::kBlob) return Value::of_bytes(type, bytes());
  const double x = real();
  if (type != Type::kReal || std::isnan(x)) throw MalformedBytes();
  return Value::of_real(x);
}

}  // namespace almanac

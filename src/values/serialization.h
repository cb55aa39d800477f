// Numbers and values as bytes that may be stored: they are the same on every platform. An integer is a zigzag varint,
// a real its 8 bytes from the lowest, bytes are their count and themselves, and a value is its Type and its payload.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "values/error.h"
#include "values/value.h"

namespace almanac {

// Appends to a string.
class Serializer {
 public:
  explicit Serializer(std::string& out) : out_(out) {}

  Serializer& integer(std::int64_t n);
  Serializer& real(double x);
  Serializer& bytes(std::string_view bytes);
  Serializer& value(Value value);

 private:
  std::string& out_;
};

class MalformedBytes : public Error {
 public:
  MalformedBytes() : Error("stored bytes are not what almanac wrote; build them again") {}
};

// Trusts nothing: each of these throws MalformedBytes. Views point into the bytes that it was given.
class Deserializer {
 public:
  explicit Deserializer(std::string_view in) : in_(in) {}

  std::int64_t integer();
  std::int64_t integer(std::int64_t least, std::int64_t greatest);
  // Not negative, and small enough that many can be added.
  std::int64_t count() { return integer(0, std::int64_t{1} << 40); }
  double real();
  std::string_view bytes();
  Value value();
  bool at_end() const { return in_.empty(); }

 private:
  std::string_view take(std::size_t size);

  std::string_view in_;
};

}  // namespace almanac

// The bytes that stand for a list of fields. They are a storage format: hashes of them lie in users' tables.
//
//   NULL                                  00
//   text, an integer, a whole real        01  length  UTF-8, or the decimal digits
//   any other real                        02  length  IEEE 754
//   blob                                  03  length  the bytes
//
// A length has four bytes. Lengths and reals are big-endian.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace almanac {

using Digits = std::array<char, 20>;

// A whole number becomes text, written into `digits`. Any other value is returned as it is.
Value spelled_out(Value value, Digits& digits);

// Allocates only for long fields, and then reuses its storage.
class FieldEncoder {
 public:
  void clear() { size_ = 0; }
  void add(Value field, Collation collation = Collation::kBinary);
  std::string_view encode(Row fields);
  std::string_view bytes() const { return {long_.empty() ? short_.data() : long_.data(), size_}; }

 private:
  char* extend(std::size_t size);

  std::array<char, 256> short_{};
  std::vector<char> long_;
  std::size_t size_ = 0;
};

// The fields that `encoded`, which a FieldEncoder wrote, stands for. They point into it, and whole numbers are text.
// None if it is cut short.
std::vector<Value> decode_fields(std::string_view encoded);

// Do the two have the same encoding? 7, 7.0 and '7' have.
bool same_field(Value a, Value b);

// Two lower-case digits a byte.
void append_hex(std::string& text, std::string_view bytes);

}  // namespace almanac

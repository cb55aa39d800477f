// The ways of writing an id that its number can stand for, byte for byte: C00123, user_7, 42@example.com.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "values/value.h"

namespace almanac {

// A prefix, the number with zeros in front up to least_digits(), and a suffix.
class SerialShape {
 public:
  static constexpr std::size_t kMostDigits = 18;
  static constexpr std::int64_t kLimit = 1'000'000'000'000'000'000;  // numbers run from 0 up to this

  // Nothing if the parts are too long. Precondition: `least_digits` is from 1 to kMostDigits.
  static std::optional<SerialShape> of(std::string_view prefix, std::size_t least_digits, std::string_view suffix);
  // Around the last digits of the first text that has some. It takes number_of() to say which values do have it.
  static std::optional<SerialShape> guess(Row values);

  bool operator==(const SerialShape&) const = default;
  std::string_view prefix() const { return {affixes_.data(), prefix_size_}; }
  std::string_view suffix() const { return {affixes_.data() + prefix_size_, suffix_size_}; }
  std::size_t least_digits() const { return least_digits_; }
  std::size_t longest_text() const { return prefix_size_ + kMostDigits + suffix_size_; }

  // False unless the value is text of this shape.
  bool number_of(Value value, std::int64_t& number) const;
  // Returns the size of what it wrote.
  std::size_t write(std::int64_t number, char* out) const;

 private:
  // What lies between the prefix and the suffix. Empty if the value lacks them.
  std::string_view middle_of(Value value) const;

  std::array<char, 29> affixes_{};
  std::uint8_t prefix_size_ = 0;
  std::uint8_t suffix_size_ = 0;
  std::uint8_t least_digits_ = 1;
};

}  // namespace almanac

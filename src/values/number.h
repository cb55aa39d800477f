// Numbers as people type and save them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "values/value.h"

namespace almanac {

// How reading a cell as a number or a time went.
enum class Outcome : std::uint8_t {
  kOk,
  kBlank,
  kNoDigits,  // text such as 'n/a'
  kUnreadable,
};

struct NumberFormat {
  char decimal_mark = 0;  // 0: a point, and no grouping
  std::vector<OwnedValue> missing_values = {};
  std::vector<std::string> unit_marks = {};      // the longest first
  std::vector<std::string> negative_marks = {};  // likewise
};

struct ParsedNumber {
  Outcome outcome;
  Value number;  // an integer or a real when kOk, else NULL
};

ParsedNumber parse_number(Value value, const NumberFormat& format);

// Is it one of the format's missing_values?
inline bool is_missing(Value value, const NumberFormat& format) {
  return !format.missing_values.empty() && parse_number(value, format).outcome == Outcome::kBlank;
}

// What the format lacks to read a text. Both lists are empty where no option would help.
struct NumberOptions {
  std::vector<std::string> marks;          // around the digits, and not listed
  std::vector<std::string> decimal_marks;  // of which one is needed
};
NumberOptions missing_number_options(Value text, const NumberFormat& format);

// Does it spell a number, if perhaps an integer that is too large? Precondition: it is text.
bool spells_number(Value text, const NumberFormat& format);

// What would make an unreadable value readable, as the number that it means.
std::string number_advice(Value value, const NumberFormat& format);

// What a numeric column affinity makes of a value: text that is a number in SQL's own syntax becomes that number.
Value with_numeric_affinity(Value value);

}  // namespace almanac

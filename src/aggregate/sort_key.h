// Bytes that compare, as unsigned bytes, the way that values do in ORDER BY. With them a state can keep a row's place
// in any order and know nothing of that order. They are part of the stored states' format.
#pragma once

#include <string>
#include <string_view>

#include "values/value.h"

namespace almanac {

class SortKey {
 public:
  void clear() { bytes_.clear(); }
  // The next term.
  void add(Value value, Collation collation, bool descending = false);
  std::string_view bytes() const { return bytes_; }

 private:
  void add_word(std::uint64_t word);
  void add_number(Value number);

  std::string bytes_;
};

}  // namespace almanac

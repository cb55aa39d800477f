#pragma once

#include <stdexcept>
#include <string>

namespace almanac {

// A fault in the user's definition or data. The message says what is wrong and, after a semicolon, what to do.
// The binding to SQLite puts the operator's name in front.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace almanac

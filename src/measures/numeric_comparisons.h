// For conditions that SQLite evaluates itself, where the imported text '2' would be above the number 100.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "measures/syntax.h"

namespace almanac {

// The same SQL, except that in <, <=, >, >= and BETWEEN against a number, text that reads as a number is one. It raises
// no error of its own. `options` are for almanac_number. Where `holds_numbers(name)` says that a column has numeric
// affinity, SQLite converts by itself, and the comparison is left for an index to serve.
std::string with_numeric_comparisons(std::string_view sql, std::string_view options,
                                     const std::function<bool(const Syntax&)>& holds_numbers = {});

}  // namespace almanac

#include "derive/binding/series_expressions.h"

namespace almanac::derive {

std::vector<std::string> SeriesExpressions::views() const {
  std::vector<std::string> suffixes;
  while (suffixes.size() < subqueries.size()) suffixes.push_back(SeriesSubquery::suffix(suffixes.size()));
  return suffixes;
}

}  // namespace almanac::derive

#include "engine/columns/row_condition.h"

#include <vector>

#include "engine/columns/interval_columns.h"
#include "measures/numeric_comparisons.h"
#include "values/text.h"

namespace almanac {

std::string condition_sql(const Option& condition, const Input& input, const Options& own, const Options& outer) {
  std::vector<std::string> spelling;
  for (const std::string_view name : {"decimal_mark", "unit_marks"}) {
    if (const Option* option = inherited(name, own, outer))
      spelling.push_back(std::string(name) + "=" + option->source());
  }
  // SQLite has converted what such a column holds, unless it is spelled in a way that only those options read.
  const auto holds_numbers = [&](const Syntax& name) {
    for (std::size_t column = 0; spelling.empty() && column < input.size(); ++column) {
      if (same_name(input[column].name, name.name)) return input[column].affinity() == Affinity::kNumeric;
    }
    return false;
  };
  return with_numeric_comparisons(condition.text(), join(spelling), holds_numbers);
}

}  // namespace almanac

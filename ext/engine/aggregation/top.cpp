#include "engine/aggregation/top.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "aggregate/grouping_set.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

std::size_t ranked_dimension(const Option* option, std::span<const Column> dimensions) {
  if (dimensions.empty()) throw Error("top has no dimension to rank; add one to dimensions");
  if (dimensions.size() > kMostMaskedDimensions) throw Error("the limit for top is 62 dimensions; use fewer");
  if (option == nullptr) return dimensions.size() - 1;
  std::vector<std::string> names;
  for (const Column& dimension : dimensions) {
    if (same_name(dimension.name, option->text())) return names.size();
    names.push_back(dimension.name);
  }
  option->fail("is not among the dimensions; " + suggest(option->text(), names));
}

}  // namespace

OptionSpec top_option() {
  return {.name = "top",
          .help = "Keeps a dimension's values with the greatest measure, as in (n=10, by=revenue, others='All others')",
          .fields = {{"n", "How many values to keep, in each period and combination of the other dimensions"},
                     {"by", "The measure that ranks them, or SQL over measures"},
                     {"others", "The label of one group for the rest; without it the rest is left out"},
                     {"dimension", "The dimension whose values are ranked; default: the last"}}};
}

Top::Top(const Options& record, std::span<const Column> dimensions)
    : count(static_cast<std::size_t>(record.required("n").integer(1, INT32_MAX))),
      dimension(ranked_dimension(record.find("dimension"), dimensions)) {
  if (const Option* label = record.find("others")) others = label->text();
}

}  // namespace almanac

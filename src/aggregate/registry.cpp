// Every aggregate function. Each is defined in a file of aggregate/functions.
#include <algorithm>
#include <array>

#include "aggregate/function.h"
#include "values/text.h"

namespace almanac {

// clang-format off
#define ALMANAC_AGGREGATES(X) \
  X(kSum)                     \
  X(kAverage)                 \
  X(kLeastNumber)             \
  X(kGreatestNumber)          \
  X(kStdDev)                  \
  X(kCountRows)               \
  X(kMedian)                  \
  X(kFirst)                   \
  X(kLast)                    \
  X(kOpening)                 \
  X(kClosing)                 \
  X(kCountDistinct)           \
  X(kTotal)                   \
  X(kStdDevPop)               \
  X(kVariance)                \
  X(kVariancePop)             \
  X(kCount)                   \
  X(kCountNew)                \
  X(kPercentile)              \
  X(kMin)                     \
  X(kMax)                     \
  X(kMinBy)                   \
  X(kMaxBy)                   \
  X(kSumOnce)                 \
  X(kOpeningBalance)          \
  X(kClosingBalance)
// clang-format on

namespace aggregates {
#define ALMANAC_DECLARE(name) extern const AggregateFunction name;
ALMANAC_AGGREGATES(ALMANAC_DECLARE)
}  // namespace aggregates

std::span<const AggregateFunction* const> aggregate_functions() {
#define ALMANAC_LIST(name) &aggregates::name,
  static constexpr std::array kAll{ALMANAC_AGGREGATES(ALMANAC_LIST)};
  return kAll;
}

const AggregateFunction* find_aggregate(std::string_view name) {
  const auto all = aggregate_functions();
  const auto found = std::ranges::find_if(all, [&](const auto* function) { return same_name(function->name, name); });
  return found == all.end() ? nullptr : *found;
}

}  // namespace almanac

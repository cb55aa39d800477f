#include "engine/aggregation/measures.h"

#include <array>
#include <string>

namespace almanac {
namespace {

struct MeasureKind {
  Statistic statistic;
  std::string_view option;
  std::string_view help;
  std::string_view prefix = {};
  std::string_view type = {};
  std::string_view suffix = {};
};

// In the order of the result's columns.
constexpr std::array<MeasureKind, 10> kMeasureKinds{{
    {Statistic::kSum, "summary", "Columns to sum; each keeps its name"},
    {Statistic::kAverage, "average_columns", "Columns whose mean to give, as Average x", "Average ", "REAL"},
    {Statistic::kMin, "min_columns", "Columns whose least number to give, as Min x", "Min "},
    {Statistic::kMax, "max_columns", "Columns whose greatest number to give, as Max x", "Max "},
    {Statistic::kStdDev, "std_dev_columns", "Columns whose sample standard deviation to give, as Std Dev x", "Std Dev ",
     "REAL"},
    {Statistic::kRows, "count_column", "The name of a column that counts the rows", "", "INTEGER"},
    {Statistic::kMedian, "median_columns", "Columns whose median to give, as Median x", "Median ", "REAL"},
    {Statistic::kFirst, "first_columns", "Columns whose first value that is not blank to give, as First x", "First "},
    {Statistic::kLast, "last_columns", "Columns whose last value that is not blank to give, as Last x", "Last "},
    {Statistic::kDistinct, "dimcounts", "Columns whose distinct values to count, as x Count", "", "INTEGER", " Count"},
}};

Column column_of(const MeasureKind& kind, const BindContext& context, const Input& input, std::size_t source) {
  Column column{.name = input[source].name, .type = std::string(kind.type), .sources = {{&input, source}}};
  if (kind.statistic != Statistic::kSum) {
    column.name = context.generated(std::string(kind.prefix) + column.name + std::string(kind.suffix));
  }
  if (kind.statistic == Statistic::kFirst || kind.statistic == Statistic::kLast) {
    column.type = input[source].type;
    column.collation = input[source].collation;
  }
  return column;
}

}  // namespace

OptionList measure_options() {
  OptionList options;
  for (const MeasureKind& kind : kMeasureKinds) options.push_back({kind.option, kind.help});
  options.push_back({"order_by", "What first and last go by, as in (day desc, id); default: the input's order"});
  return options;
}

std::vector<Measure> define_measures(BindContext& context, Input& input, Schema& schema) {
  const Options& options = context.options();
  if (options.has("order_by") && !options.has("first_columns") && !options.has("last_columns")) {
    options.required("order_by").fail("serves only first_columns and last_columns; add one of them, or leave it out");
  }
  std::vector<Measure> measures;
  for (const MeasureKind& kind : kMeasureKinds) {
    const Option* option = options.find(kind.option);
    if (option == nullptr) continue;
    if (kind.statistic == Statistic::kRows) {
      measures.push_back({kind.statistic, 0});
      schema.add({.name = option->text(), .type = std::string(kind.type)});
      continue;
    }
    for (const std::size_t source : input.columns(option)) {
      measures.push_back({kind.statistic, source});
      schema.add(column_of(kind, context, input, source));
    }
  }
  return measures;
}

}  // namespace almanac

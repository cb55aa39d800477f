// The options that squash shares with the other operators that group: other columns, and measures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/checks.h"
#include "engine/workshop.h"
#include "options/options.h"
#include "values/row_store.h"

namespace almanac {

// other_columns (alias info) and remove_other_columns.
OptionList other_column_options();

// The input columns that those options choose. `named` are the ones that the definition uses in other ways.
std::vector<std::size_t> other_columns(const Options& options, Input& input, std::span<const std::size_t> named);

// Each group's first values of the other columns, against which its later rows are checked.
class OtherValues {
 public:
  OtherValues(const Input& input, std::span<const std::size_t> columns);

  // `values` has one value per column. Groups are numbered as they are first seen.
  void add(std::uint32_t group, Row values, Checks& checks, RowKey key);
  void get(std::uint32_t group, std::span<Value> out) const { first_.get(group, out); }

 private:
  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  RowStore first_;
  std::vector<Value> scratch_;
};

enum class Statistic : std::uint8_t { kSum, kAverage, kMin, kMax, kStdDev, kMedian, kFirst, kLast, kDistinct, kRows };

struct Measure {
  Statistic statistic;
  std::size_t column;  // of the input; meaningless for kRows
};

// summary, average_columns, min_columns, max_columns, std_dev_columns, count_column, median_columns, first_columns,
// last_columns, order_by and dimcounts.
OptionList measure_options();

// The measures that the options ask for, in the order of their columns, which are appended to `schema`.
std::vector<Measure> define_measures(Workshop& workshop, Input& input, Schema& schema);

struct SortTerm {
  std::size_t column;
  Collation collation;
  bool descending;
};

// order_by=(x desc, y). None for a null option.
std::vector<SortTerm> sort_terms(const Option* order_by, Input& input);

// Compares two rows that hold one value per term. Text that is a number counts as that number, and text that is a time
// as that time, so imported data sorts as typed data does; blanks come first.
int compare(Row a, Row b, std::span<const SortTerm> terms);

}  // namespace almanac

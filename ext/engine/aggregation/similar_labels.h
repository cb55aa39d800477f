// 'France', 'FRANCE' and ' France ' are three labels, as in SQL, which is seldom meant. The warning similar_labels
// points them out, and the option merge_labels takes them as one.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "aggregate/function.h"
#include "engine/catalog/input.h"
#include "engine/scan/execution_context.h"
#include "values/key.h"

namespace almanac {

OptionSpec merge_labels_option();
bool asks_to_merge_labels(const Options& options);

// How an operator tells the values of its dimensions apart, given the collations of their columns.
std::vector<Collation> label_collations(std::vector<Collation> collations, bool merges);
// For merge_labels, once the schema has its partitioning. `labels` is the number of columns that are merged.
void read_all_spellings(std::size_t labels, Schema& schema);

class SimilarLabels {
 public:
  // It remembers at most `most` labels of each column.
  SimilarLabels(std::vector<std::string> names, std::vector<Collation> collations, Diagnostics& diagnostics,
                std::size_t most = SIZE_MAX);

  // A label for each column.
  void add(Row labels);

 private:
  struct SeenLabels {
    LabelSpellings spellings;
    KeyTable reported;
  };

  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  Diagnostics& diagnostics_;
  std::size_t most_;
  std::vector<SeenLabels> seen_;
};

// For all labels at once, after the scan. `each_row` gives rows of them to a sink, and may be called twice.
void warn_of_similar_labels(const std::function<void(const Sink&)>& each_row, std::vector<std::string> names,
                            std::vector<Collation> collations, ExecutionContext& context);
void warn_of_similar_labels(const Groups& groups, std::vector<std::string> names, ExecutionContext& context);
// For the values of a distinct count.
template <class Values>
void warn_of_similar_labels(const Values& values, const AggregateSettings& count, ExecutionContext& context) {
  const auto each_value = [&](const Sink& sink) {
    for (const Value& value : values) sink({&value, 1});
  };
  if (values.size() > 1) warn_of_similar_labels(each_value, {count.label}, {count.collation}, context);
}

}  // namespace almanac

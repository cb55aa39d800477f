// The warning similar_labels: 'France', 'FRANCE' and ' France ' make three groups, as in SQL, which is seldom meant.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "engine/bind/input.h"
#include "engine/execution/execution_context.h"
#include "values/key.h"

namespace almanac {

class SimilarLabels {
 public:
  // It remembers at most `most` labels of each dimension.
  SimilarLabels(std::vector<std::string> names, std::vector<Collation> collations, Diagnostics& diagnostics,
                std::size_t most = SIZE_MAX);

  // The dimensions of one group.
  void add(Row dimensions);

 private:
  struct SeenLabels {
    KeyTable folded;
    RowStore first_spellings;  // by folded label
    KeyTable reported;
  };

  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  Diagnostics& diagnostics_;
  std::size_t most_;
  std::vector<SeenLabels> seen_;
  std::string folded_;
};

// For all groups at once, after the scan. `each_group` gives their dimensions to a sink, and may be called twice.
void warn_of_similar_labels(const std::function<void(const Sink&)>& each_group, std::vector<std::string> names,
                            std::vector<Collation> collations, ExecutionContext& context);
void warn_of_similar_labels(const Groups& groups, std::vector<std::string> names, ExecutionContext& context);

}  // namespace almanac

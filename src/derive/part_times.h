// Times noted for parts of a table. A part is the rows that hold given values in given columns; two definitions may
// cut one table by different columns, and two parts can share rows unless they differ in a column that both name.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "values/key.h"
#include "values/time.h"

namespace almanac::derive {

// Answers for the parts that are cut by one list of columns, without going through the notes.
class PartTimes {
 public:
  struct NotedTimes {
    std::optional<Instant> earliest;  // among the parts that can share rows with the one asked about
    std::optional<Instant> latest;
    std::optional<Instant> latest_whole;  // among those that hold all its rows
  };

  PartTimes(std::vector<std::string> names, std::vector<Collation> collations)
      : names_(std::move(names)), collations_(std::move(collations)) {}

  void note(std::span<const std::string> names, Row values, Instant time);
  NotedTimes about(Row values) const;
  // Was just this time noted for a part that can share rows with the one asked about?
  bool was_noted(Row values, Instant time) const;
  bool empty() const { return cuts_.empty(); }

 private:
  // The notes that name the same columns of names_.
  struct ColumnSubset {
    std::vector<std::size_t> columns;
    KeyTable keys;
    std::vector<NotedTimes> answers;
    std::set<std::pair<std::uint32_t, Instant>> notes;  // by key
  };

  std::optional<std::uint32_t> find(const ColumnSubset& cut, Row values) const;

  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  std::vector<ColumnSubset> cuts_;
};

}  // namespace almanac::derive

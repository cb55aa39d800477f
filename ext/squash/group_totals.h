// All that one read of squash keeps per group, for just the columns that the query uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aggregate/summaries.h"
#include "engine/execution/execution_context.h"
#include "squash/definition.h"

namespace almanac {

class GroupTotals {
 public:
  GroupTotals(const SquashDefinition& definition, ExecutionContext& context);

  // The rows that add() takes. They begin with the dimensions.
  const ScanRequest& scan() const { return scan_; }

  // Makes room for this many groups; 0 forgets them all.
  void resize(std::uint32_t groups);
  std::uint32_t size() const { return static_cast<std::uint32_t>(rows_.size()); }

  // Counts the row in each of `groups`, of which the first is its own and the rest are subtotals.
  void add(std::span<const std::uint32_t> groups, Row row);

  // Writes the other columns and the measures into a result row that already has its dimensions.
  void write(std::uint32_t group, std::span<Value> row);

 private:
  // Something kept of the scanned column at `position`.
  template <class Summary>
  struct Kept {
    std::size_t position;
    std::string name;
    Summary summary;
  };
  // A measure that the query uses: its column in the result, and its place in the list for its statistic.
  struct Output {
    std::size_t column;
    Statistic statistic;
    std::size_t kept;
  };

  std::size_t scanned(std::size_t column);
  std::size_t keep(const Measure& measure);
  Value result(std::uint32_t group, const Output& output, Row row);

  const SquashDefinition& definition_;
  Diagnostics& diagnostics_;
  std::vector<std::string> dimension_names_;
  ScanRequest scan_;

  std::vector<std::size_t> other_outputs_;  // their values follow the dimensions in the scan
  std::optional<OtherValues> others_;
  std::vector<Output> outputs_;
  std::vector<std::size_t> order_positions_;
  std::vector<Value> scratch_;

  std::vector<std::int64_t> rows_;
  std::vector<Kept<NumberSummaries>> numbers_;
  std::vector<Kept<EndValues>> ends_;
  std::vector<Kept<DistinctCounts>> distincts_;
};

}  // namespace almanac

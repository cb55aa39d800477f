// Supplies a driver with the rows of one wide table:
//
//   scan of the input ──▶ the driver's range of time ──▶ where ──▶ the question's conditions ──▶ driver
//
// A fact that is an interval goes through the later steps once for each window in which it counts, and one under a tree
// reaches the driver once for each node above it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "engine/bind/front_end.h"
#include "model/fact_rows.h"

namespace almanac::model {

class SuppliedFacts final : public SuppliedRows {
 public:
  SuppliedFacts(const ModelDefinition& its_model, std::size_t its_fact);

  void scan(const ScanRequest& request, ExecutionContext& context, const BatchSink& sink) const override;
  std::optional<InputColumn> cell_behind(std::size_t column) const override;

  const ModelDefinition& model;
  std::size_t fact;
  Options options;  // for values_in(), with the driver's time_zone and parameters

  bool reads_time = true;         // else the driver's time is kTimeColumn
  std::optional<Duration> clock;  // the driver's unit, if that is under a day
  FieldTests picks;               // that each row must pass
  FieldTests lifted;  // that the driver applies, through the columns of kMeets; null for a unit that only needs a time
  std::vector<std::size_t> grouped_trees;
};

}  // namespace almanac::model

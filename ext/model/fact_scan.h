// Supplies a driver with the rows of one wide table:
//
//   scan of the input ──▶ the driver's range of time ──▶ where ──▶ the question's conditions ──▶ driver
//
// A fact that is an interval goes through the later steps once for each day on which it counts, and one under a tree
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
  // `values` are the model's options, with the zone of the question.
  SuppliedFacts(const ModelDefinition& its_model, std::size_t its_fact, Options its_values);

  void scan(const ScanRequest& request, ExecutionContext& context, const BatchSink& sink) const override;

  const ModelDefinition& model;
  std::size_t fact;
  Options values;
  std::shared_ptr<const void> owner;  // of the model, where the driver could outlive it

  bool reads_time = true;       // else the driver's time is kTimeColumn
  bool has_no_windows = false;  // then intervals count at the end of time
  FieldTests picks;             // that each row must pass
  FieldTests lifted;            // that the driver applies, through the columns of kMeets
  std::vector<std::size_t> grouped_trees;
};

}  // namespace almanac::model

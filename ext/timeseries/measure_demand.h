// Which measures a read computes. Any measure may be what keeps a row, but one that the query does not use is computed
// only if some row turns out to depend on it. The inputs are then read again.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/scan/execution_context.h"
#include "timeseries/definition.h"

namespace almanac::timeseries {

class MeasureDemand {
 public:
  MeasureDemand(const ReportDefinition& definition, const ExecutionContext& context);

  // The columns that the query uses, among ReportDefinition::columns.
  const std::vector<std::size_t>& shown() const { return shown_; }
  // Those in which a value keeps a row, the shown ones first. If there are none, all rows stay.
  const std::vector<std::size_t>& keepers() const { return keepers_; }
  // By measure.
  const std::vector<bool>& computed() const { return computed_; }
  // The measures of keepers() that are not.
  std::vector<std::size_t> left_out() const;

  // Takes the cheap ones of those that a row depends on, or else all of them.
  void add(const std::vector<bool>& needed);

 private:
  bool is_cheap(const Measure& measure) const;
  void add_one_for(std::size_t input);
  void add_free_ones();

  const ReportDefinition& definition_;
  const MeasureSet& set_;
  std::vector<std::size_t> shown_;
  std::vector<std::size_t> keepers_;
  std::vector<bool> computed_;
};

}  // namespace almanac::timeseries

// Computes a report from its inputs, and reads no more of them than it must.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "engine/bind/front_end.h"
#include "timeseries/report_rows.h"
#include "timeseries/time_index.h"

namespace almanac::timeseries {

// Made once for a statement, and shared by the probes of a join.
class ReportReader {
 public:
  ReportReader(const ReportDefinition& definition, Strictness strictness, ExecutionContext& context);

  std::unique_ptr<RowStream> read();
  // Reads all of that input, but none of its measures.
  KnownTimes times_of(std::size_t input);

 private:
  struct InputAccess {
    BucketRule rule;
    std::unique_ptr<TimeIndex> index = {};
  };
  // Which rows of an input count, and the SQL that leaves out others, if any does.
  struct InputBounds {
    DayWindow reach = kAllDays;
    bool ignores_others = false;  // does nothing depend on the rows outside it?
    std::string condition = {};
    std::optional<std::vector<Instant>> last_periods = {};  // of the windows, for intervals
  };

  std::unique_ptr<RowStream> scan_inputs();
  void lay_out_asked(const AskedPeriods& asked);
  std::shared_ptr<ReportLayout> layout_of(std::vector<KnownTimes> times, const InputSummaries& summaries = {}) const;
  std::vector<KnownTimes> all_times();
  std::unique_ptr<InputSummary> summarize(std::size_t input, const std::vector<bool>& calls, const InputBounds& bounds,
                                          bool filtered);
  std::optional<std::vector<KnownTimes>> times_from_indexes();
  std::optional<InputExtent> narrowed_by_where(std::size_t input, const InputExtent& all);
  std::optional<InputExtent> extent_under_where(std::size_t position, const std::string& condition);
  InputBounds bounds_within(std::size_t input, DayWindow reach) const;
  std::vector<InputBounds> bounds_for(ReportLayout& layout);
  bool may_skip_rows(const ReportInput& input) const {
    return !reads_all_ && !input.is_plan && !input.reads_year_spans();
  }
  bool rows_follow_cells() const;

  const ReportDefinition& definition_;
  ExecutionContext& context_;
  bool reads_all_;
  const AskedPeriods* asked_;  // null but for a question
  ReportRange range_;
  std::vector<InputAccess> inputs_;
  std::shared_ptr<ReportLayout> layout_;  // once the inputs' times are known
  std::vector<InputBounds> bounds_;       // likewise, or earlier where start and end name periods
  bool is_bounded_ = false;               // by layout_
};

}  // namespace almanac::timeseries

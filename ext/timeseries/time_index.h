// What an index on an input's time column proves without a scan: the first and last day, and which rows lie outside a
// report's windows.
//
// Times may be spelled in many ways, which need not sort by time. So nothing is assumed of the column: the index is
// walked from end to end, with one seek for each range of keys whose days are known. All text that begins with
// 2024-03- is such a range, as are the counts of one month under a time_format. Any other value is a range by itself.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/scan/execution_context.h"
#include "timeseries/bucket_rule.h"

namespace almanac::timeseries {

class TimeIndex {
 public:
  // Null if there is no such index, or it holds a value that cannot be read, or too many that sort by no rule.
  static std::unique_ptr<TimeIndex> open(const ReportInput& input, const BucketRule& rule, ExecutionContext& context);
  // For open().
  TimeIndex(const ReportInput& input, const BucketRule& rule) : input_(input), rule_(rule) {}

  // Of the rows up to as_of, whether or not they meet `where`. Nothing where the index cannot tell.
  std::optional<InputExtent> extent();
  // SQL that holds for the rows of those days and for those with no time, and for few others. Empty where a scan is
  // as quick.
  std::string condition(DayWindow wanted);

 private:
  struct IndexRange {
    enum class Kind : std::uint8_t { kMonth, kWholeDay, kValue, kBlank };

    Kind kind;
    OwnedValue from;
    OwnedValue to;            // not included, unless it is one value
    DayWindow days;           // hold every row that can be read
    std::int64_t weight = 1;  // in days: a guess at its share of the rows

    bool is_one_value() const { return kind >= Kind::kValue; }
  };
  enum class End : std::uint8_t { kFirst, kLast };

  bool walk(OwnedValue key, const IndexRange* within, std::vector<IndexRange>& out);
  std::optional<IndexRange> range_from(Value key, bool by_month) const;
  bool find_end(End end, const std::vector<IndexRange>& ranges, InputExtent& found);

  const ReportInput& input_;
  const BucketRule& rule_;
  bool has_nulls_ = false;
  sqlite::Statement at_least_;
  sqlite::Statement above_;
  std::vector<IndexRange> ranges_;
};

}  // namespace almanac::timeseries

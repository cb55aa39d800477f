// The one reading of `from`, `to` and `bounds`, and the one writing of valid_from and valid_to.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/columns/time_column.h"
#include "engine/scan/execution_context.h"
#include "engine/scan/scan_layout.h"
#include "intervals/distance.h"
#include "intervals/span.h"
#include "options/options.h"

namespace almanac {

// from, to and bounds.
OptionList interval_options();
OptionSpec bounds_option();

// The option of an input's own record, else that of the whole operator.
const Option* inherited(std::string_view name, const Options& own, const Options& outer);

// A length of time: a duration, or under time_format=number a plain number. One that ends in days or a longer unit goes
// by the clock of the format's zone.
Distance distance_of(const Option& option, const TimeFormat& format);

// Plain numbers and dates are on different scales. Throws if `formats` has both.
void require_one_scale(const BindContext& context, const std::vector<TimeFormat>& formats);

class IntervalColumns {
 public:
  // With neither `from`, `to` nor `period`, a temporal operator or a history brings its own interval.
  // Days are those of the time_zone in `outer`, if it has one.
  IntervalColumns(const Options& own, const Options& outer, Input& input);

  bool exist() const { return from_ || to_; }
  std::vector<std::size_t> columns() const;
  const TimeFormat& format() const { return format_; }
  // How the bounds are written; nothing where neither an option nor the input says.
  std::optional<Bounds> bounds() const { return bounds_; }

  // As written: it may be empty or inverted.
  Span read(Row row, const ScanLayout& layout, Diagnostics& diagnostics) const;
  // Nothing for a row that holds no time, which raises a warning if it is inverted.
  std::optional<Span> read_valid(Row row, const ScanLayout& layout, Diagnostics& diagnostics) const;
  bool is_inverted(Interval interval) const {
    return bounds_ == Bounds::kClosed ? interval.empty() : interval.from > interval.to;
  }

  // Does the same for the rows of a scan's batches.
  class SpanReader {
   public:
    // All must outlive this object.
    SpanReader(const IntervalColumns& columns, const ScanLayout& layout, Diagnostics& diagnostics);
    void start(const Batch& batch);
    std::optional<Span> read_valid(std::size_t row);

   private:
    const IntervalColumns& columns_;
    const ScanLayout& layout_;
    Diagnostics& diagnostics_;
    std::optional<TimeColumn> from_;
    std::optional<TimeColumn> to_;
    const Batch* batch_ = nullptr;
    std::vector<Value> row_;
  };

 private:
  void warn_if_inverted(const Span& span, Row row, const ScanLayout& layout, Diagnostics& diagnostics) const;

  std::optional<std::size_t> from_;
  std::optional<std::size_t> to_;
  std::optional<Bounds> bounds_;
  TimeFormat format_;
};

// Appends valid_from and valid_to, and returns the position of the first.
std::size_t add_validity(Schema& schema, const Validity& validity, const std::vector<InputColumn>& sources);

// Fills in those two columns, and the interval behind valid_on.
class ValidityWriter {
 public:
  ValidityWriter(const Schema& schema, std::size_t from_column, const ExecutionContext& context);

  bool holds_time(const Span& span) const { return writer_.holds_time(span); }
  void write(const Span& span, std::span<Value> row) {
    const Span written = writer_.on_one_clock(span);
    if (writes_from_) row[from_column_] = writer_.from(written.from);
    if (writes_to_) row[from_column_ + 1] = writer_.to(written.to);
    schema_.put_validity(row, span.interval());
  }

 private:
  const Schema& schema_;
  std::size_t from_column_;
  bool writes_from_;
  bool writes_to_;
  SpanWriter writer_;
};

}  // namespace almanac

#include "intervals/span.h"

#include <algorithm>

namespace almanac {
namespace {

constexpr Day kFirstFarDay = kLastDay - std::chrono::days{364};

Bound plainer(Bound a, Bound b) {
  if (a.at != b.at) return a.at > b.at ? a : b;
  return a.precision <= b.precision ? a : b;
}

// A closed `to` stands for its whole day, second or tick, but a count of seconds cannot stand for a day.
Precision closing_precision(Bound bound, TimeEncoding encoding) {
  if (encoding.kind != TimeEncoding::kText && encoding.unit < CountUnit::kSecond) return Precision::kTick;
  const bool whole_day = encoding.has_dates() && bound.at == day_of(bound.at);
  return whole_day ? bound.precision : std::max(bound.precision, Precision::kSecond);
}

}  // namespace

Bound to_bound(Time time, Bounds bounds, const TimeFormat& format) {
  if (format.encoding.kind != TimeEncoding::kNumber && time.clock() >= kFirstFarDay) {
    return {time.instant, time.precision, Bound::Kind::kFar};
  }
  return {bounds == Bounds::kClosed ? end_of(time, format) : time.instant, time.precision};
}

Bound earlier_bound(Bound a, Bound b) {
  if (a.instant() == b.instant()) return plainer(a, b);
  return a.instant() < b.instant() ? a : b;
}

Bound later_bound(Bound a, Bound b) {
  if (a.instant() == b.instant()) return plainer(a, b);
  return a.instant() > b.instant() ? a : b;
}

// A local midnight that was a date becomes that date again. Any other bound is a timestamp in UTC.
Bound SpanWriter::as_written(Bound bound) const {
  if (bound.precision != Precision::kDay || bound.at == kBeginning || bound.at == kForever) return bound;
  const Day day = day_holding(bound.at, format_);
  if (format_.encoding.has_local_dates() && midnight(day, format_) == bound.at)
    return {day, Precision::kDay, bound.kind};
  return {bound.at, Precision::kSecond, bound.kind};
}

Span SpanWriter::on_one_local_clock(Span span) const {
  if (span.from.at == kBeginning || span.to.instant() == kForever) return span;
  if (as_written(span.from).precision != Precision::kDay || as_written(span.to).precision != Precision::kDay) {
    span.from.precision = std::max(span.from.precision, Precision::kSecond);
    span.to.precision = std::max(span.to.precision, Precision::kSecond);
  }
  return span;
}

Value SpanWriter::from(Bound bound) {
  if (has_local_days()) bound = as_written(bound);
  return bound.at == kBeginning ? Value{} : from_writer_.write(bound.at, bound.precision, format_.encoding);
}

Value SpanWriter::to(Bound bound) {
  if (bound.at == kForever) return {};
  if (has_local_days()) bound = as_written(bound);
  if (bounds_ == Bounds::kHalfOpen || bound.kind == Bound::Kind::kFar) {
    return to_writer_.write(bound.at, bound.precision, format_.encoding);
  }
  const Precision precision = closing_precision(bound, format_.encoding);
  const Instant last = bound.at - length_of(precision, format_.encoding);
  const Value written = to_writer_.write(last, precision, format_.encoding);
  if (precision != Precision::kTick || !written.is_text() || last != std::chrono::floor<std::chrono::seconds>(last)) {
    return written;
  }
  // Without a fraction it would stand for the whole second.
  return Value::of_text(padded_.assign(written.bytes()).append(".000"));
}

}  // namespace almanac

#include "intervals/span.h"

namespace almanac {
namespace {

constexpr Day kFirstFarDay = kLastDay - std::chrono::days{364};

Bound plainer(Bound a, Bound b) {
  if (a.at != b.at) return a.at > b.at ? a : b;
  return a.precision <= b.precision ? a : b;
}

// A closed `to` stands for its whole day, second or tick, but a count of seconds cannot stand for a day.
Precision closing_precision(Bound bound, TimeEncoding encoding) {
  if (encoding == TimeEncoding::kUnixMilliseconds || encoding == TimeEncoding::kNumber) return Precision::kTick;
  const bool whole_day = encoding != TimeEncoding::kUnixSeconds && bound.at == day_of(bound.at);
  return whole_day ? bound.precision : std::max(bound.precision, Precision::kSecond);
}

}  // namespace

Bound to_bound(Time time, Bounds bounds, TimeEncoding encoding) {
  if (encoding != TimeEncoding::kNumber && time.instant + std::chrono::seconds{time.offset_seconds} >= kFirstFarDay) {
    return {time.instant, time.precision, Bound::Kind::kFar};
  }
  return {bounds == Bounds::kClosed ? end_of(time, encoding) : time.instant, time.precision};
}

Bound earlier_bound(Bound a, Bound b) {
  if (a.instant() == b.instant()) return plainer(a, b);
  return a.instant() < b.instant() ? a : b;
}

Bound later_bound(Bound a, Bound b) {
  if (a.instant() == b.instant()) return plainer(a, b);
  return a.instant() > b.instant() ? a : b;
}

Value SpanWriter::from(Bound bound) {
  return bound.at == kBeginning ? Value{} : from_writer_.write(bound.at, bound.precision, encoding_);
}

Value SpanWriter::to(Bound bound) {
  if (bound.at == kForever) return {};
  if (bounds_ == Bounds::kHalfOpen || bound.kind == Bound::Kind::kFar) {
    return to_writer_.write(bound.at, bound.precision, encoding_);
  }
  const Precision precision = closing_precision(bound, encoding_);
  const Instant last = bound.at - length_of(precision, encoding_);
  const Value written = to_writer_.write(last, precision, encoding_);
  if (precision != Precision::kTick || !written.is_text() || last != std::chrono::floor<std::chrono::seconds>(last)) {
    return written;
  }
  // Without a fraction it would stand for the whole second.
  return Value::of_text(padded_.assign(written.bytes()).append(".000"));
}

}  // namespace almanac

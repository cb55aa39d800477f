#include "derive/curve.h"

#include <cassert>

#include "values/error.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

Interpolation method_named(std::string_view name) {
  if (same_name(trim(name), "previous")) return Interpolation::kPrevious;
  if (same_name(trim(name), "linear")) return Interpolation::kLinear;
  throw Error(describe(Value::of_text(name)) + " is not a method; use 'previous' or 'linear'");
}

Value CurveArea::mean() const {
  assert(covered > Duration::zero());
  const Value total = value_seconds.total();
  return total.is_null() ? total : Value::of_real(total.number() / seconds_in(covered));
}

void Curve::add_stretch(CurveArea& area, const TimedReading& from, const TimedReading& to, Interval interval) const {
  const Interval part = interval.shared_with({from.time(), to.time()});
  if (part.empty() || from.is_blank() || !gap_.allows(from.time(), to.time())) return;
  double height = from.value().number();
  if (method_ == Interpolation::kLinear && !to.is_blank() && to.value().number() != height) {
    const double middle = seconds_in((part.from - from.time()) + (part.to - from.time())) / 2;
    height += (to.value().number() - height) * (middle / seconds_in(to.time() - from.time()));
  }
  area.value_seconds.add(Value::of_real(height * seconds_in(part.to - part.from)));
  area.covered += part.to - part.from;
}

CurveArea Curve::between(Readings points, std::size_t first, std::size_t last) {
  return stretches_.over(first, last,
                         [&](CurveArea& area, std::size_t i) { add_stretch(area, points[i], points[i + 1], {}); });
}

CurveArea Curve::over(Readings points, Interval interval, Instant horizon) {
  const std::size_t begin = count_before(points, interval.from);
  const std::size_t end = count_before(points, interval.to, begin);
  CurveArea area = begin < end ? between(points, begin, end - 1) : CurveArea{};
  const auto add_stretch_before = [&](std::size_t next) {
    if (next == 0) return;
    if (next < points.size()) {
      add_stretch(area, points[next - 1], points[next], interval);
    } else if (method_ == Interpolation::kPrevious) {
      add_stretch(area, points.back(), {horizon, points.back().value()}, interval);
    }
  };
  add_stretch_before(begin);
  if (end > begin) add_stretch_before(end);
  return area;
}

}  // namespace almanac::derive

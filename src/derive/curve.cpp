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

inline Curve::CurvePiece Curve::piece(const TimedReading& from, const TimedReading& to, Interval interval) const {
  const Interval part = interval.shared_with({from.time(), to.time()});
  if (part.empty() || from.is_blank() || !gap_.allows(from.time(), to.time())) return {};
  double height = from.value().number();
  if (method_ == Interpolation::kLinear && !to.is_blank() && to.value().number() != height) {
    const double middle = seconds_in((part.from - from.time()) + (part.to - from.time())) / 2;
    height += (to.value().number() - height) * (middle / seconds_in(to.time() - from.time()));
  }
  return {Value::of_real(height * seconds_in(part.to - part.from)), part.to - part.from};
}

// Most windows share no piece, so the pieces are kept only once two do.
CurveArea Curve::between(Readings points, std::size_t first, std::size_t last) {
  CurveArea area;
  if (!total_area_ && first >= reached_) {
    Sum sum;
    Duration covered{0};
    for (std::size_t i = first; i < last; ++i) {
      const CurvePiece next = piece(points[i], points[i + 1], {});
      if (!next.area.is_null()) sum.add(next.area);
      covered += next.covered;
    }
    reached_ = last;
    area.add(sum.total(), covered);
    return area;
  }
  if (!total_area_) {
    total_area_.emplace(*find_aggregate("sum"), AggregateSettings{});
    areas_.reserve(points.size());
    covered_.reserve(points.size());
    covered_.emplace_back(0);
  }
  for (std::size_t i = areas_.size(); i < last; ++i) {
    const CurvePiece next = piece(points[i], points[i + 1], {});
    areas_.push_back(next.area);
    covered_.push_back(covered_.back() + next.covered);
  }
  area.add(total_area_->over({areas_}, first, last), covered_[last] - covered_[first]);
  return area;
}

Value Curve::plain_mean(Readings known, std::size_t begin, std::size_t end) {
  if (!mean_value_) mean_value_.emplace(*find_aggregate("avg"), AggregateSettings{});
  while (values_.size() < end) values_.push_back(known[values_.size()].value());
  return mean_value_->over({values_}, begin, end);
}

CurveArea Curve::over(Readings points, Interval interval, Instant horizon) {
  const std::size_t begin = count_before(points, interval.from);
  const std::size_t end = count_before(points, interval.to, begin);
  CurveArea area = begin < end ? between(points, begin, end - 1) : CurveArea{};
  const auto add_stretch_before = [&](std::size_t next) {
    const bool is_last = next == points.size();
    if (next == 0 || (is_last && method_ != Interpolation::kPrevious)) return;
    const CurvePiece edge =
        piece(points[next - 1], is_last ? TimedReading(horizon, points.back().value()) : points[next], interval);
    area.add(edge.area, edge.covered);
  };
  add_stretch_before(begin);
  if (end > begin) add_stretch_before(end);
  return area;
}

}  // namespace almanac::derive

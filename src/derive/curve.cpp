#include "derive/curve.h"

#include "values/error.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

Method method_named(std::string_view name) {
  if (same_name(trim(name), "previous")) return Method::kPrevious;
  if (same_name(trim(name), "linear")) return Method::kLinear;
  throw Error(describe(Value::of_text(name)) + " is not a method; use 'previous' or 'linear'");
}

Value Area::mean() const {
  const Value total = value_seconds.total();
  return total.is_null() ? total : Value::of_real(total.number() / seconds_in(covered));
}

void Curve::add_stretch(Area& area, const Reading& from, const Reading& to, Interval interval) const {
  const Interval part = interval.shared_with({from.time(), to.time()});
  if (part.empty() || !gap_.allows(from.time(), to.time())) return;
  double height = from.value().number();
  if (method_ == Method::kLinear && to.value().number() != height) {
    const double middle = seconds_in((part.from - from.time()) + (part.to - from.time())) / 2;
    height += (to.value().number() - height) * (middle / seconds_in(to.time() - from.time()));
  }
  area.value_seconds.add(Value::of_real(height * seconds_in(part.to - part.from)));
  area.covered += part.to - part.from;
}

Area Curve::between(Readings known, std::size_t first, std::size_t last) {
  return stretches_.over(first, last,
                         [&](Area& area, std::size_t i) { add_stretch(area, known[i], known[i + 1], {}); });
}

Area Curve::over(Readings known, Interval interval, Instant horizon) {
  const std::size_t begin = count_before(known, interval.from);
  const std::size_t end = count_before(known, interval.to, begin);
  Area area = begin < end ? between(known, begin, end - 1) : Area{};
  const auto add_stretch_before = [&](std::size_t next) {
    if (next == 0) return;
    if (next < known.size()) {
      add_stretch(area, known[next - 1], known[next], interval);
    } else if (method_ == Method::kPrevious) {
      add_stretch(area, known.back(), {horizon, known.back().value()}, interval);
    }
  };
  add_stretch_before(begin);
  if (end > begin) add_stretch_before(end);
  return area;
}

}  // namespace almanac::derive

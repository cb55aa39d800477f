#include "derive/counter.h"

#include <algorithm>
#include <cstdint>

#include "values/error.h"
#include "values/number.h"

namespace almanac::derive {
namespace {

// Wide enough for every 64-bit integer.
long double exactly(Value number) {
  return number.is_integer() ? static_cast<long double>(number.integer()) : number.real();
}

// Is `reading` below `high` by no more than `dip`? Decimal fractions are inexact, so a fall from 10.3 to 10.2 gets the
// benefit of their rounding against a dip of 0.1.
bool is_dip(long double high, long double reading, double dip) {
  constexpr long double kRounding = 0x1p-51L;
  return reading < high && dip > 0 && high - reading <= dip + kRounding * (std::max(reading, -reading) + dip);
}

Value negated(Value number) {
  const bool fits = number.is_integer() && number.integer() != INT64_MIN;
  return fits ? Value::of_integer(-number.integer()) : Value::of_real(-number.number());
}

}  // namespace

double dip_of(Value setting) {
  const Value dip = parse_number(setting, {}).number;
  if (dip.is_null() || dip.number() < 0) throw Error("the dip of counter_delta is not a number of 0 or more; give one");
  return dip.number();
}

Value Counter::next_high(Value high, Value reading) const {
  return is_dip(exactly(high), exactly(reading), dip_) ? high : reading;
}

void Counter::add_step(Sum& sum, Value high, Value reading) const {
  if (is_dip(exactly(high), exactly(reading), dip_)) return;
  sum.add(reading);
  if (exactly(reading) >= exactly(high)) sum.add(negated(high));
}

Value Counter::growth(Readings known, std::size_t origin, std::size_t begin, std::size_t end) {
  if (begin >= end) return {};
  while (highs_.size() < end) {
    const Value reading = known[highs_.size()].value();
    highs_.push_back(highs_.empty() ? reading : next_high(highs_.back(), reading));
  }
  Sum sum;
  sum.add(known[begin].value().is_real() ? Value::of_real(0) : Value::of_integer(0));
  // A later origin gives other highs, until the two meet.
  std::size_t next = origin + 1;
  for (Value high = known[origin].value(); next < end && exactly(high) != exactly(highs_[next - 1]); ++next) {
    if (next >= begin) add_step(sum, high, known[next].value());
    high = next_high(high, known[next].value());
  }
  sum.merge(steps_.over(std::max(begin, next), end,
                        [&](Sum& steps, std::size_t i) { add_step(steps, highs_[i - 1], known[i].value()); }));
  return sum.total();
}

// Follows the least and the greatest high that are possible. The greatest has room for is_dip's rounding.
std::optional<std::size_t> settling_point(Readings known, double dip) {
  constexpr long double kRoom = 0x1p-50L;
  long double least = 0;
  long double greatest = 0;
  for (std::size_t i = 0; i < known.size(); ++i) {
    const long double reading = exactly(known[i].value());
    const long double ceiling = dip > 0 ? reading + dip + kRoom * (std::max(reading, -reading) + dip) : reading;
    if (i > 0 && (greatest <= reading || least > ceiling)) return i;
    if (i == 0 || !is_dip(least, reading, dip) || !is_dip(greatest, reading, dip)) least = reading;
    greatest = i == 0 ? ceiling : std::min(greatest, ceiling);
    if (least == greatest) return i;
  }
  return std::nullopt;
}

}  // namespace almanac::derive

// sum, avg and total.
#include "aggregate/sum.h"

#include <algorithm>

#include "aggregate/small_states.h"

namespace almanac {

bool Sum::is_order_free(SelectionVector rows, const Vector& values) {
  if (values.has_numbers()) return true;
  return std::ranges::all_of(rows, [&](std::uint32_t row) {
    const Value cell = values.value(row);
    Int128 millionths = 0;
    return cell.is_null() || millionths_of(cell, millionths);
  });
}

Value Sum::large_integer_total() const {
  const Int128 whole = millionths_ / kMillion;
  if (whole != static_cast<std::int64_t>(whole)) integer_overflow("a sum");
  return Value::of_integer(static_cast<std::int64_t>(whole));
}

Value Sum::divided_by(std::int64_t divisor) const {
  if ((head_ & kHasOthers) == 0) return Value::of_real(nearest_quotient(millionths_, Int128{divisor} * kMillion));
  if (!std::isfinite(others_.high)) return real_or_null(others_.high);
  const Int128 whole = millionths_ / kMillion;
  const auto high = static_cast<double>(whole);
  DoubleDouble all = others_ + DoubleDouble{high, static_cast<double>(whole - static_cast<Int128>(high))};
  all += DoubleDouble{static_cast<double>(millionths_ - whole * kMillion)} / 1e6;
  return real_or_null((all / static_cast<double>(divisor)).rounded());
}

void Sum::serialize(Serializer& out) const {
  const auto low = static_cast<std::int64_t>(millionths_);
  out.integer(head_).integer(low).integer(static_cast<std::int64_t>((millionths_ - low) >> 64));
  if ((head_ & kHasOthers) != 0) out.real(others_.high).real(others_.low);
}

Sum Sum::deserialize(Deserializer& in) {
  constexpr std::int64_t kLargestHigh = std::int64_t{1} << 52;
  Sum sum;
  sum.head_ = in.count();
  sum.millionths_ = in.integer();
  sum.millionths_ += in.integer(-kLargestHigh, kLargestHigh) * (Int128{1} << 64);
  if ((sum.head_ & kHasOthers) != 0) sum.others_ = {in.real(), in.real()};
  return sum;
}

namespace aggregates {

extern const AggregateFunction kSum{
    .name = "sum", .make = small_states<Sum, &Sum::total>, .option = {"summary", "Columns to sum"}};

extern const AggregateFunction kAverage{
    .name = "avg",
    .make = small_states<Sum, &Sum::mean>,
    .result = AggregateFunction::Result::kReal,
    .option = {"average_columns", "Columns whose mean to give, as Average x", "Average "}};

extern const AggregateFunction kTotal{
    .name = "total", .make = small_states<Sum, &Sum::real_total>, .result = AggregateFunction::Result::kReal};

}  // namespace aggregates
}  // namespace almanac

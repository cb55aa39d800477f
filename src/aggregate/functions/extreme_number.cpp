// The least and the greatest number. Of an integer and an equal real, the integer is kept; of two zeros, 0.0.
#include <cmath>

#include "aggregate/small_states.h"

namespace almanac::aggregates {
namespace {

template <int kDirection>
struct ExtremeNumber {
  Value best;

  static bool is_order_free(SelectionVector /*rows*/, const Vector& /*values*/) { return true; }
  void add(Value number) {
    if (best.is_null() || beats(number)) best = number;
  }
  void merge(const ExtremeNumber& other) {
    if (!other.best.is_null()) add(other.best);
  }
  Value result() const { return best; }

  bool beats(Value number) const {
    if (number.type() != best.type()) return compare(number, best) * kDirection >= (number.is_integer() ? 0 : 1);
    const Value greater = kDirection > 0 ? number : best;
    const Value lesser = kDirection > 0 ? best : number;
    if (number.is_integer()) return greater.integer() > lesser.integer();
    return greater.real() == lesser.real() ? !std::signbit(number.real()) : greater.real() > lesser.real();
  }

  void serialize(Serializer& out) const { out.value(best); }
  static ExtremeNumber deserialize(Deserializer& in) {
    const Value best = in.value();
    if (best.has_bytes()) throw MalformedBytes();
    return {best};
  }
};

}  // namespace

extern const AggregateFunction kLeastNumber{
    .name = "least_number",
    .make = small_states<ExtremeNumber<-1>, &ExtremeNumber<-1>::result>,
    .option = {"min_columns", "Columns whose least number to give, as Min x", "Min "},
    .callable = false};

extern const AggregateFunction kGreatestNumber{
    .name = "greatest_number",
    .make = small_states<ExtremeNumber<1>, &ExtremeNumber<1>::result>,
    .option = {"max_columns", "Columns whose greatest number to give, as Max x", "Max "},
    .callable = false};

}  // namespace almanac::aggregates

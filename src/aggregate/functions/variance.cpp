// Variance and standard deviation, from sums of distances to the first number, in twice the precision of a double.
#include "aggregate/decimal.h"
#include "aggregate/double_double.h"
#include "aggregate/small_states.h"

namespace almanac::aggregates {
namespace {

class VarianceState {
 public:
  void add(Value number) {
    const DoubleDouble x =
        number.is_integer() ? DoubleDouble::of_integer(number.integer()) : DoubleDouble{number.real()};
    const double size = std::abs(x.high);
    while (scale_ > (size < 0x1p-400 ? kStep : (size < 0x1p400 ? 1 : 1 / kStep))) scale_down();
    if (count_++ == 0) origin_ = x.high * scale_;
    DoubleDouble distance = DoubleDouble::sum_of(x.high * scale_, -origin_);
    distance.low += x.low * scale_;
    sum_ += distance;
    squares_ += distance * distance;
  }

  void merge(VarianceState other) {
    if (other.count_ == 0) return;
    while (scale_ > other.scale_) scale_down();
    while (other.scale_ > scale_) other.scale_down();
    if (count_ == 0) origin_ = other.origin_;
    const DoubleDouble step = DoubleDouble::sum_of(other.origin_, -origin_);
    const DoubleDouble moved = other.sum_ + step * DoubleDouble{static_cast<double>(other.count_)};
    squares_ += other.squares_ + step * (other.sum_ + moved);
    sum_ += moved;
    count_ += other.count_;
  }

  Value sample_deviation() const { return real_or_null(std::sqrt(scaled_variance(count_ - 1)) / scale_); }
  Value population_deviation() const { return real_or_null(std::sqrt(scaled_variance(count_)) / scale_); }
  Value sample_variance() const { return real_or_null(scaled_variance(count_ - 1) / scale_ / scale_); }
  Value population_variance() const { return real_or_null(scaled_variance(count_) / scale_ / scale_); }

  void serialize(Serializer& out) const {
    out.integer(count_).integer(scale_ < 1 ? -1 : (scale_ > 1 ? 1 : 0)).real(origin_);
    out.real(sum_.high).real(sum_.low).real(squares_.high).real(squares_.low);
  }
  static VarianceState deserialize(Deserializer& in) {
    VarianceState state;
    state.count_ = in.count();
    for (std::int64_t steps = 1 - in.integer(-1, 1); steps > 0; --steps) state.scale_down();
    state.origin_ = in.real();
    state.sum_ = {in.real(), in.real()};
    state.squares_ = {in.real(), in.real()};
    return state;
  }

 private:
  static constexpr double kStep = 0x1p600;

  void scale_down() {
    const auto shrunk = [](DoubleDouble x) { return DoubleDouble{x.high / kStep, x.low / kStep}; };
    scale_ /= kStep;
    origin_ /= kStep;
    sum_ = shrunk(sum_);
    squares_ = shrunk(shrunk(squares_));
  }

  // NaN where there is none.
  double scaled_variance(std::int64_t degrees_of_freedom) const {
    if (degrees_of_freedom < 1) return NAN;
    const DoubleDouble about_mean = squares_ + -(sum_ * (sum_ / static_cast<double>(count_)));
    const double variance = (about_mean / static_cast<double>(degrees_of_freedom)).rounded();
    return std::isfinite(variance) ? std::max(variance, 0.0) : NAN;
  }

  // Numbers are multiplied by a power of two that suits the largest, so that no square overflows or vanishes.
  double scale_ = kStep;
  double origin_ = 0;
  DoubleDouble sum_;
  DoubleDouble squares_;
  std::int64_t count_ = 0;
};

constexpr auto kReal = AggregateFunction::Result::kReal;

}  // namespace

extern const AggregateFunction kStdDev{
    .name = "std_dev",
    .make = small_states<VarianceState, &VarianceState::sample_deviation>,
    .result = kReal,
    .option = {"std_dev_columns", "Columns whose sample standard deviation to give, as Std Dev x", "Std Dev "}};

extern const AggregateFunction kStdDevPop{
    .name = "std_dev_pop", .make = small_states<VarianceState, &VarianceState::population_deviation>, .result = kReal};

extern const AggregateFunction kVariance{
    .name = "variance", .make = small_states<VarianceState, &VarianceState::sample_variance>, .result = kReal};

extern const AggregateFunction kVariancePop{
    .name = "variance_pop", .make = small_states<VarianceState, &VarianceState::population_variance>, .result = kReal};

}  // namespace almanac::aggregates

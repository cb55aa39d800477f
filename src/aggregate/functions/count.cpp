// count(x) and count(*).
#include "aggregate/small_states.h"

namespace almanac::aggregates {
namespace {

struct CountState {
  std::int64_t rows = 0;

  static bool is_order_free(SelectionVector /*rows*/, const Vector& /*values*/) { return true; }
  void add_any() { ++rows; }
  void add(Value /*any*/) { add_any(); }
  void merge(const CountState& other) { rows += other.rows; }
  Value count() const { return Value::of_integer(rows); }
  void serialize(Serializer& out) const { out.integer(rows); }
  static CountState deserialize(Deserializer& in) { return {in.count()}; }
};

}  // namespace

extern const AggregateFunction kCount{.name = "count",
                                      .make = small_states<CountState, &CountState::count>,
                                      .argument = AggregateFunction::Argument::kAnyValue,
                                      .result = AggregateFunction::Result::kInteger};

extern const AggregateFunction kCountRows{.name = "count_rows",
                                          .make = small_states<CountState, &CountState::count>,
                                          .argument = AggregateFunction::Argument::kRow,
                                          .result = AggregateFunction::Result::kInteger,
                                          .option = {"count_column", "The name of a column that counts the rows"},
                                          .callable = false};

}  // namespace almanac::aggregates

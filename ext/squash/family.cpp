// squash, and its measures as aggregate and window functions.
#include "engine/table/family.h"

#include "aggregate/accumulators.h"
#include "aggregate/frames.h"
#include "engine/aggregation/other_columns.h"
#include "squash/squash.h"

namespace almanac {
namespace {

constexpr std::string_view kArgumentName = "x";

// The warnings of all groups, and all calls of one function, in a statement go together.
class CheckedAggregate : public Aggregate {
 protected:
  Diagnostics& diagnostics(const Call& call) {
    if (!diagnostics_) {
      diagnostics_ = call.per_statement<Diagnostics>(
          [&] { return Diagnostics(call.connection(), std::string(call.function_name()), {}); });
    }
    return *diagnostics_;
  }

 private:
  std::shared_ptr<Diagnostics> diagnostics_;
};

template <class Summary, Value (Summary::*kResult)() const>
class NumberAggregate : public CheckedAggregate {
 public:
  void add(const Call& call) override {
    static const NumberFormat plain;
    Diagnostics& found = diagnostics(call);
    const ParsedNumber parsed = parse_number(call[0], plain);
    if (parsed.outcome == Outcome::kUnreadable) {
      found.unreadable(call[0], "a number", kArgumentName, {},
                       "pass it through almanac_number(x, options) and " + number_advice(call[0], plain));
    }
    frame_.add(parsed.outcome == Outcome::kOk ? parsed.number : found.number(call[0], plain, kArgumentName, {}));
  }
  void remove(const Call& /*call*/) override { frame_.remove(); }
  void result(const Call& call) override { call.result((frame_.total().*kResult)()); }

 private:
  NumberFrame<Summary> frame_;
};

class DistinctAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    if (!call[0].is_blank()) frame_.add(call[0]);
  }
  void remove(const Call& call) override {
    if (!call[0].is_blank()) frame_.remove(call[0]);
  }
  void result(const Call& call) override { call.result(Value::of_integer(frame_.count())); }

 private:
  DistinctFrame frame_;
};

class OtherAggregate : public CheckedAggregate {
 public:
  void add(const Call& call) override {
    Diagnostics& found = diagnostics(call);
    frame_.add(call[0]);
    if (differ(frame_.first(), call[0], Collation::kBinary)) found.conflict(kArgumentName, frame_.first(), call[0], {});
  }
  void remove(const Call& /*call*/) override { frame_.remove(); }
  void result(const Call& call) override { call.result(frame_.first()); }

 private:
  FirstFrame frame_;
};

template <class State>
Function squash_function(std::string_view name, std::string_view help) {
  return {name, kArgumentName, help, 1, 1, Effect::kWarns, nullptr, aggregate<State>};
}

}  // namespace

Family squash_family() {
  return {
      .modules = {squash_module()},
      .functions = {
          squash_function<NumberAggregate<Sum, &Sum::total>>("squash_sum", "Aggregate: the sum, exact for integers"),
          squash_function<NumberAggregate<Sum, &Sum::mean>>("squash_avg", "Aggregate: the mean"),
          squash_function<NumberAggregate<Extremes, &Extremes::min>>("squash_min", "Aggregate: the least number"),
          squash_function<NumberAggregate<Extremes, &Extremes::max>>("squash_max", "Aggregate: the greatest number"),
          squash_function<NumberAggregate<VarianceState, &VarianceState::sample>>(
              "squash_std_dev", "Aggregate: the sample standard deviation"),
          squash_function<NumberAggregate<VarianceState, &VarianceState::population>>(
              "squash_std_dev_pop", "Aggregate: the population standard deviation"),
          squash_function<DistinctAggregate>("squash_count_distinct",
                                             "Aggregate: the number of distinct values that are not blank"),
          squash_function<OtherAggregate>("squash_other",
                                          "Aggregate: the first value, with a warning if another differs")}};
}

}  // namespace almanac

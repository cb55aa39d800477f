#include "squash/window_functions.h"

#include <array>
#include <deque>
#include <utility>

#include "aggregate/sliding_aggregates.h"
#include "engine/aggregation/other_columns.h"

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

struct OfferedFunction {
  std::string_view name;
  std::string_view aggregate;
  std::string_view help;
};

constexpr std::array<OfferedFunction, 7> kOffered{{
    {"squash_sum", "sum", "Aggregate: the sum, exact for integers and money"},
    {"squash_avg", "avg", "Aggregate: the mean"},
    {"squash_min", "least_number", "Aggregate: the least number"},
    {"squash_max", "greatest_number", "Aggregate: the greatest number"},
    {"squash_std_dev", "std_dev", "Aggregate: the sample standard deviation"},
    {"squash_std_dev_pop", "std_dev_pop", "Aggregate: the population standard deviation"},
    {"squash_count_distinct", "count_distinct", "Aggregate: the number of distinct values that are not blank"},
}};

class FrameAggregate : public CheckedAggregate {
 public:
  explicit FrameAggregate(const AggregateFunction& function)
      : takes_numbers_(function.argument == AggregateFunction::Argument::kNumber), frame_(function, {}) {}

  void add(const Call& call) override { frame_.push(takes_numbers_ ? number(call) : call[0]); }
  void remove(const Call& call) override { frame_.pop(takes_numbers_ ? parse_number(call[0], {}).number : call[0]); }
  void result(const Call& call) override { call.result(frame_.value()); }

 private:
  Value number(const Call& call) {
    static const NumberFormat plain;
    Diagnostics& found = diagnostics(call);
    const ParsedNumber parsed = parse_number(call[0], plain);
    if (parsed.outcome == Outcome::kUnreadable) {
      found.unreadable(call[0], "a number", kArgumentName, {},
                       "pass it through almanac_number(x, options) and " + number_advice(call[0], plain));
    }
    return parsed.outcome == Outcome::kOk ? parsed.number : found.number(call[0], plain, kArgumentName, {});
  }

  bool takes_numbers_;
  QueueAggregate frame_;
};

template <std::size_t kPosition>
std::unique_ptr<Aggregate> offered_aggregate() {
  static const AggregateFunction& function = *find_aggregate(kOffered[kPosition].aggregate);
  return std::make_unique<FrameAggregate>(function);
}

// Memory follows the changes of value.
class OtherAggregate : public CheckedAggregate {
 public:
  void add(const Call& call) override {
    Diagnostics& found = diagnostics(call);
    const Value value = call[0];
    const Value last = repeats_.empty() ? Value{} : repeats_.back().first.get();
    if (repeats_.empty() || last.type() != value.type() || compare(last, value) != 0) repeats_.emplace_back(value, 0);
    ++repeats_.back().second;
    if (differ(first(), value, Collation::kBinary)) found.conflict(kArgumentName, first(), value, {});
  }
  void remove(const Call& /*call*/) override {
    if (--repeats_.front().second == 0) repeats_.pop_front();
  }
  void result(const Call& call) override { call.result(first()); }

 private:
  Value first() const { return repeats_.empty() ? Value{} : repeats_.front().first.get(); }

  std::deque<std::pair<OwnedValue, std::int64_t>> repeats_;  // each value, and how often it comes in a row
};

Function squash_function(std::string_view name, std::string_view help, std::unique_ptr<Aggregate> (*make)()) {
  return {.name = name,
          .arguments = kArgumentName,
          .help = help,
          .least = 1,
          .most = 1,
          .effect = Effect::kWarns,
          .aggregate = make};
}

}  // namespace

std::vector<Function> squash_functions() {
  std::vector<Function> functions;
  [&]<std::size_t... kAll>(std::index_sequence<kAll...>) {
    (functions.push_back(squash_function(kOffered[kAll].name, kOffered[kAll].help, offered_aggregate<kAll>)), ...);
  }
  (std::make_index_sequence<kOffered.size()>());
  functions.push_back(squash_function("squash_other", "Aggregate: the first value, with a warning if another differs",
                                      aggregate<OtherAggregate>));
  return functions;
}

}  // namespace almanac

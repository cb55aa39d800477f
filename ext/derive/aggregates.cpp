#include "derive/aggregates.h"

#include <deque>

#include "derive/frame.h"
#include "derive/time_functions.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// Keeps the rows that can still become the answer as older ones leave. Ties go by the order of arrival.
template <bool kLast>
class EdgeAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    const std::int64_t row = added_++;
    const std::optional<Instant> time = time_argument(call[0]);
    if (!time || call[1].is_blank()) return;
    while (!candidates_.empty() && (candidates_.back().time <= *time) == kLast) candidates_.pop_back();
    candidates_.push_back({row, *time, OwnedValue(as_reading(call[1]))});
  }
  void remove(const Call& /*call*/) override {
    if (!candidates_.empty() && candidates_.front().row == removed_) candidates_.pop_front();
    ++removed_;
  }
  void result(const Call& call) override {
    if (!candidates_.empty()) call.result(candidates_.front().value.get());
  }

 private:
  // Imported numbers are text, but so are codes such as '007'.
  static Value as_reading(Value value) {
    const bool is_code =
        value.is_text() && value.bytes().size() > 1 && value.bytes()[0] == '0' && is_digit(value.bytes()[1]);
    const Value number = parse_number(value, {}).number;
    return is_code || number.is_null() ? value : number;
  }

  struct Candidate {
    std::int64_t row;
    Instant time;
    OwnedValue value;
  };
  std::deque<Candidate> candidates_;
  std::int64_t added_ = 0;
  std::int64_t removed_ = 0;
};

template <Measure::Kind kKind>
class MeasureAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    if (!diagnostics_) {
      diagnostics_ = call.per_statement<Diagnostics>(
          [&] { return Diagnostics(call.connection(), std::string(call.function_name()), {}); });
    }
    const Measure measure = measure_in(call);
    if (!frame_) frame_.emplace(measure);
    if (measure != frame_->measure()) throw Error("its third argument differs from row to row; give a constant");
    const std::optional<Instant> time = time_argument(call[0]);
    const Value number = diagnostics_->number(call[1], {}, "value", {});
    if (time && !number.is_null()) frame_->add({*time, number});
  }
  void remove(const Call& call) override {
    if (frame_ && !call[0].is_blank() && parse_number(call[1], {}).outcome == Outcome::kOk) frame_->remove();
  }
  void result(const Call& call) override {
    if (frame_) call.result(frame_->result());
  }

 private:
  static Measure measure_in(const Call& call) {
    if (call.size() < 3) return {kKind};
    if (kKind == Measure::Kind::kCounterDelta) return {.kind = kKind, .dip = dip_of(call[2])};
    return {kKind, method_named(call.text(2))};
  }

  std::shared_ptr<Diagnostics> diagnostics_;
  std::optional<Frame> frame_;
};

}  // namespace

std::vector<Function> time_aggregates() {
  using enum Measure::Kind;
  return {
      {"first_by_time", "time, value", "Aggregate: the earliest value that is not blank", 2, 2, Effect::kWarns, nullptr,
       aggregate<EdgeAggregate<false>>},
      {"last_by_time", "time, value", "Aggregate: the latest value that is not blank", 2, 2, Effect::kWarns, nullptr,
       aggregate<EdgeAggregate<true>>},
      {"time_weighted_avg", "time, value[, method]", "Aggregate: the mean over time, by steps or along straight lines",
       2, 3, Effect::kWarns, nullptr, aggregate<MeasureAggregate<kWeightedAverage>>},
      {"integral", "time, value[, method]", "Aggregate: the area under the values, in value times seconds", 2, 3,
       Effect::kWarns, nullptr, aggregate<MeasureAggregate<kIntegral>>},
      {"counter_delta", "time, value[, dip]", "Aggregate: the growth of a meter, through its resets", 2, 3,
       Effect::kWarns, nullptr, aggregate<MeasureAggregate<kCounterDelta>>}};
}

}  // namespace almanac::derive

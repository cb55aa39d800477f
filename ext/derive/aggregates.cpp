#include "derive/aggregates.h"

#include <deque>

#include "derive/reading_frame.h"
#include "derive/time_functions.h"
#include "measures/operations.h"

namespace almanac::derive {
namespace {

// Keeps the rows that can still become the answer as older ones leave. Ties go by the order of arrival.
template <bool kLast>
class EdgeAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    const std::int64_t row = added_++;
    const std::optional<Time> time = time_argument(call[0]);
    if (!time || call[1].is_blank()) return;
    const std::int64_t order = order_key(*time);
    while (!candidates_.empty() && (candidates_.back().order <= order) == kLast) candidates_.pop_back();
    const Value number = operations::is_code(call[1]) ? Value{} : parse_number(call[1], {}).number;
    candidates_.push_back({row, order, OwnedValue(number.is_null() ? call[1] : number)});
  }
  void remove(const Call& /*call*/) override {
    if (!candidates_.empty() && candidates_.front().row == removed_) candidates_.pop_front();
    ++removed_;
  }
  void result(const Call& call) override {
    if (!candidates_.empty()) call.result(candidates_.front().value.get());
  }

 private:
  struct EdgeCandidate {
    std::int64_t row;
    std::int64_t order;  // of its time
    OwnedValue value;
  };
  std::deque<EdgeCandidate> candidates_;
  std::int64_t added_ = 0;
  std::int64_t removed_ = 0;
};

template <WindowMeasure::Kind kKind, bool kFalls = false>
class MeasureAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    if (!diagnostics_) {
      diagnostics_ = call.per_statement<Diagnostics>(
          [&] { return Diagnostics(call.connection(), std::string(call.function_name()), {}); });
    }
    if (!frame_) {
      const WindowMeasure measure{.kind = kKind, .meter = {.falls = kFalls}};
      setting_.assign(call[2]);
      frame_.emplace(call.size() < 3 ? measure : with_setting(measure, call[2]));
    } else if (compare(call[2], setting_.get()) != 0) {
      const WindowMeasure other = with_setting({kKind}, call[2]);
      if (other.method != frame_->measure().method || other.meter != frame_->measure().meter) {
        throw Error("its third argument differs from row to row; give a constant");
      }
    }
    const std::optional<Time> time = time_argument(call[0]);
    const Value number = diagnostics_->number(call[1], {}, "value", {});
    if (time && !number.is_null()) frame_->add({time->instant, number, 0, 0, time->nanoseconds});
  }
  void remove(const Call& call) override {
    if (frame_ && time_argument(call[0]) && parse_number(call[1], {}).outcome == Outcome::kOk) frame_->remove();
  }
  void result(const Call& call) override {
    if (frame_) call.result(frame_->result());
  }

 private:
  OwnedValue setting_;
  std::shared_ptr<Diagnostics> diagnostics_;
  std::optional<ReadingFrame> frame_;
};

}  // namespace

std::vector<Function> time_aggregates() {
  using enum WindowMeasure::Kind;
  return {
      {"first_by_time", "time, value", "Aggregate: the earliest value that is not blank", 2, 2, Effect::kWarns, nullptr,
       aggregate<EdgeAggregate<false>>},
      {"last_by_time", "time, value", "Aggregate: the latest value that is not blank", 2, 2, Effect::kWarns, nullptr,
       aggregate<EdgeAggregate<true>>},
      {"time_weighted_avg", "time, value[, method]", "Aggregate: the mean over time, by steps or along straight lines",
       2, 3, Effect::kWarns, nullptr, aggregate<MeasureAggregate<kWeightedAverage>>},
      {"integral", "time, value[, method]", "Aggregate: the area under the values, in value times seconds", 2, 3,
       Effect::kWarns, nullptr, aggregate<MeasureAggregate<kIntegral>>},
      {"counter_delta", "time, value[, options]", "Aggregate: the growth of a meter, through its resets", 2, 3,
       Effect::kWarns, nullptr, aggregate<MeasureAggregate<kMeter>>},
      {"delta", "time, value", "Aggregate: the latest value minus the earliest", 2, 2, Effect::kWarns, nullptr,
       aggregate<MeasureAggregate<kMeter, true>>}};
}

}  // namespace almanac::derive

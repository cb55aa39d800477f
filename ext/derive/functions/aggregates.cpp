#include "derive/functions/aggregates.h"

#include <deque>

#include "derive/functions/time_functions.h"
#include "derive/reading_frame.h"
#include "measures/operations.h"
#include "options/formats.h"

namespace almanac::derive {
namespace {

const OptionList& spelling_options() {
  static const OptionList options = time_options() + number_options();
  return options;
}

const OptionList& curve_options() {
  static const OptionList options =
      OptionList{{"method", "previous (default) or linear: how the value moves between readings"}} + spelling_options();
  return options;
}

const OptionList& counter_options() {
  static const OptionList options = meter_options() + spelling_options();
  return options;
}

// How a group's times and values are written, according to the third argument.
class ReadingSpelling {
 public:
  // True for the group's first row. Throws if a later one has another third argument.
  bool is_new(const Call& call) {
    if (!argument_) {
      argument_.emplace(call[2]);
      return true;
    }
    if (call.size() < 3 || compare(call[2], argument_->get()) == 0) return false;
    throw Error("its third argument differs from row to row; give a constant");
  }
  void set(const Options& options) {
    times = time_format(options);
    numbers = number_format(options);
  }

  TimeFormat times;
  NumberFormat numbers;

 private:
  std::optional<OwnedValue> argument_;
};

// Keeps the rows that can still become the answer as older ones leave. Ties go by the order of arrival.
template <bool kLast>
class EdgeAggregate : public Aggregate {
 public:
  void add(const Call& call) override {
    const std::int64_t row = added_++;
    if (spelling_.is_new(call) && call.size() > 2) spelling_.set({call.text(2), spelling_options()});
    const std::optional<Time> time = time_argument(call[0], spelling_.times);
    if (!time || call[1].is_blank() || is_missing(call[1], spelling_.numbers)) return;
    const std::int64_t order = order_key(*time);
    while (!candidates_.empty() && (candidates_.back().order <= order) == kLast) candidates_.pop_back();
    const Value number = operations::is_code(call[1]) ? Value{} : parse_number(call[1], spelling_.numbers).number;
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
  ReadingSpelling spelling_;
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
    if (spelling_.is_new(call)) frame_.emplace(measure_of(call));
    const std::optional<Time> time = time_argument(call[0], spelling_.times);
    const Value number = diagnostics_->number(call[1], spelling_.numbers, "value", {});
    if (time && !number.is_null()) frame_->add({time->instant, number, 0, 0, time->nanoseconds});
  }
  void remove(const Call& call) override {
    if (frame_ && time_argument(call[0], spelling_.times) &&
        parse_number(call[1], spelling_.numbers).outcome == Outcome::kOk) {
      frame_->remove();
    }
  }
  void result(const Call& call) override {
    if (frame_) call.result(frame_->result());
  }

 private:
  WindowMeasure measure_of(const Call& call) {
    WindowMeasure measure{.kind = kKind, .meter = {.falls = kFalls}};
    if (call.size() < 3) return measure;
    if constexpr (kFalls) {
      spelling_.set({call.text(2), spelling_options()});
    } else if (!call[2].is_text() || !lists_options(call.text(2))) {
      measure = with_setting(measure, call[2]);
    } else if (measure.is_weighted()) {
      const Options options = options_argument(call.text(2), curve_options(), "method");
      spelling_.set(options);
      measure.method = method_named(options.text("method", "previous"));
      if (kKind == WindowMeasure::Kind::kIntegral && spelling_.times.encoding == TimeEncoding::kNumber)
        options.required("time_format").fail("has no seconds; name the unit, as in 'seconds since 1970-01-01'");
    } else {
      const Options options = options_argument(call.text(2), counter_options(), "dip");
      spelling_.set(options);
      measure.meter = meter_rules(options);
    }
    return measure;
  }

  ReadingSpelling spelling_;
  std::shared_ptr<Diagnostics> diagnostics_;
  std::optional<ReadingFrame> frame_;
};

}  // namespace

std::vector<Function> time_aggregates() {
  using enum WindowMeasure::Kind;
  return {
      {"first_by_time", "time, value[, options]", "Aggregate: the earliest value that is not blank", 2, 3,
       Effect::kWarns, nullptr, aggregate<EdgeAggregate<false>>, spelling_options()},
      {"last_by_time", "time, value[, options]", "Aggregate: the latest value that is not blank", 2, 3, Effect::kWarns,
       nullptr, aggregate<EdgeAggregate<true>>, spelling_options()},
      {"time_weighted_avg", "time, value[, method or options]",
       "Aggregate: the mean over time, by steps or along straight lines", 2, 3, Effect::kWarns, nullptr,
       aggregate<MeasureAggregate<kWeightedAverage>>, curve_options()},
      {"integral", "time, value[, method or options]", "Aggregate: the area under the values, in value times seconds",
       2, 3, Effect::kWarns, nullptr, aggregate<MeasureAggregate<kIntegral>>, curve_options()},
      {"counter_delta", "time, value[, dip or options]", "Aggregate: the growth of a meter, through its resets", 2, 3,
       Effect::kWarns, nullptr, aggregate<MeasureAggregate<kMeter>>, counter_options()},
      {"delta", "time, value[, options]", "Aggregate: the latest value minus the earliest", 2, 3, Effect::kWarns,
       nullptr, aggregate<MeasureAggregate<kMeter, true>>, spelling_options()}};
}

}  // namespace almanac::derive

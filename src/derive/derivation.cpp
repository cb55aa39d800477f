#include "derive/derivation.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "aggregate/decimal.h"
#include "values/error.h"

namespace almanac::derive {
namespace {

// Can the windows between two readings be passed over unseen, if they get no row?
bool may_leap(const WindowDependencies& dependencies) {
  return !dependencies.rules().is_weighted() && dependencies.windows().starts_in_order();
}

bool leaps(const WindowDependencies& dependencies) {
  return !dependencies.rules().keeps_empty && may_leap(dependencies);
}

void check_empty_windows(std::int64_t count, const WindowDependencies& dependencies) {
  constexpr std::int64_t kMostEmptyWindows = 5'000'000;
  if (count <= kMostEmptyWindows) return;
  throw Error(
      "the run would pass the limit of 5 million empty windows; look for a reading with a wrong time, or use min_time" +
      std::string(may_leap(dependencies) ? ", fill=none" : "") + " or a longer frequency");
}

class Derivation {
 public:
  Derivation(WindowDependencies& dependencies, WindowRange range, Readings all, ValueEvaluator& evaluator)
      : dependencies_(dependencies),
        rules_(dependencies.rules()),
        range_(range),
        evaluator_(evaluator),
        stretch_(rules_, all, dependencies.usable().to - kTick),
        arguments_(evaluator.arguments(all)),
        aggregator_(rules_, stretch_, arguments_),
        values_(rules_.values.size()),
        row_(values_.size()),
        missing_(values_.size()),
        leaps_(leaps(dependencies)),
        borrows_(rules_.borrows()),
        curve_looks_ahead_(rules_.curve_looks_ahead()) {}

  std::int64_t run(WindowRange wanted, Undecided undecided, const EmitRow& emit, std::int64_t& empty_windows) {
    for (std::int64_t number = range_.first; number <= wanted.last; ++number) {
      dependencies_.interrupts().poll();
      const TimeWindow window = dependencies_.windows().at(number);
      if (!window.exists) continue;
      const MeasuredWindow measured = aggregator_.measure(window);
      compute(measured);
      if (measured.has_value && borrows_) before_ = {number, window.end, values_};
      if (number < wanted.first) {
        number = wanted.first - 1;  // that was the last anchor before them
        continue;
      }
      if (measured.readings.empty() && !leaps_) check_empty_windows(++empty_windows, dependencies_);
      const bool filled = measured.has_value || fill(number, window);
      if (undecided == Undecided::kStop && (!filled || measured.undecided || awaits_reading(window))) return number - 1;
      if (rules_.keeps_empty || std::ranges::count(missing_, false) > 0) {
        emit(number, window.label, row_);
      } else if (measured.readings.empty() && leaps_) {
        const std::size_t next = count_before(stretch_.all, window.span.to);
        if (next == stretch_.all.size()) break;
        number = std::max(number, dependencies_.windows().first_reaching(stretch_.all[next].time()) - 1);
      }
    }
    return wanted.last;
  }

 private:
  struct FillAnchor {
    std::int64_t number;
    Instant end;
    std::vector<OwnedValue> values;
  };

  // A value is missing where the window gives it nothing to go on.
  void compute(const MeasuredWindow& measured) {
    if (!measured.readings.empty() || measured.covered) evaluator_.evaluate(measured, values_);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool computed = !measured.readings.empty() || (measured.covered && rules_.values[i].weighted);
      row_[i] = computed ? values_[i].get() : Value{};
      missing_[i] = !measured.has_value && row_[i].is_null();
    }
  }

  // Could a reading still come that is near enough to the last one?
  bool gap_is_open() const {
    return !stretch_.known.empty() && rules_.gap.allows(stretch_.known.back().time(), stretch_.horizon);
  }

  bool awaits_reading(const TimeWindow& window) const {
    return curve_looks_ahead_ && gap_is_open() && !stretch_.points.back().is_blank() &&
           stretch_.points.back().time() < window.end;
  }

  // No value is carried past an outage, and no line drawn through one.
  bool can_fill(FillKind kind, const TimeWindow& window) const {
    if (kind == FillKind::kNull || kind == FillKind::kConstant) return kind == FillKind::kConstant;
    if (!before_) return false;
    const Readings points = stretch_.points;
    if (points.size() == stretch_.known.size()) return true;
    const std::size_t next = count_before(points, window.span.to);
    return (next == 0 || !points[next - 1].is_blank()) &&
           (kind == FillKind::kPrevious || next == points.size() || !points[next].is_blank());
  }

  // False if it is too early to say.
  bool fill(std::int64_t number, const TimeWindow& window) {
    bool decided = true;
    for (std::size_t i = 0; i < row_.size(); ++i) {
      const ValueRule& rule = rules_.values[i];
      if (!missing_[i] || !can_fill(rule.fill, window)) continue;
      if (rules_.gap.longest) {
        const Readings known = stretch_.known;
        const std::size_t next = count_before(known, window.span.from);
        if (next == known.size()) return !gap_is_open();
        if (next == 0 || !rules_.gap.allows(known[next - 1].time(), known[next].time())) return true;
      }
      if (rule.fill != FillKind::kLinear) {
        row_[i] = rule.fill == FillKind::kConstant ? rule.constant : before_.value().values[i].get();
      } else if (find_anchor_after(number)) {
        row_[i] = on_line(before_.value(), after_.value(), i, window.end);
      } else {
        decided = false;
      }
    }
    return decided;
  }

  static Value on_line(const FillAnchor& before, const FillAnchor& after, std::size_t position, Instant end) {
    const Value from = before.values[position].get();
    const Value to = after.values[position].get();
    if (!from.is_number() || !to.is_number()) return {};
    const std::int64_t passed = (end - before.end).count();
    const std::int64_t whole = (after.end - before.end).count();
    // In lowest terms, so that halves and thirds of plain numbers come out plain.
    const std::int64_t unit = std::gcd(passed, whole);
    const std::int64_t steps = passed / unit;
    const std::int64_t all_steps = whole / unit;
    return real_or_null(from.number() +
                        (to.number() - from.number()) * static_cast<double>(steps) / static_cast<double>(all_steps));
  }

  bool find_anchor_after(std::int64_t number) {
    if (after_ && after_->number > number) return true;
    for (scouted_ = std::max(scouted_, number + 1); scouted_ <= range_.last; ++scouted_) {
      dependencies_.interrupts().poll();
      const TimeWindow window = dependencies_.windows().at(scouted_);
      if (!window.exists || within(stretch_.known, window.span).empty()) continue;
      if (awaits_reading(window)) return false;
      if (!scout_) scout_.emplace(rules_, stretch_, arguments_);
      const MeasuredWindow measured = scout_->measure(window);
      if (measured.undecided) return false;
      after_ = {scouted_, window.end, std::vector<OwnedValue>(values_.size())};
      evaluator_.evaluate(measured, after_->values);
      return true;
    }
    return false;
  }

  WindowDependencies& dependencies_;
  const ValueRules& rules_;
  WindowRange range_;
  ValueEvaluator& evaluator_;
  ReadingStretch stretch_;
  std::span<const AggregateInput> arguments_;
  WindowAggregator aggregator_;
  std::vector<OwnedValue> values_;
  std::vector<Value> row_;
  std::vector<bool> missing_;
  bool leaps_;
  bool borrows_;
  bool curve_looks_ahead_;
  std::optional<FillAnchor> before_;
  std::optional<FillAnchor> after_;
  std::optional<WindowAggregator> scout_;  // measures anchors ahead, so that aggregator_ only ever moves forward
  std::int64_t scouted_ = INT64_MIN;
};

}  // namespace

std::int64_t derive_windows(WindowDependencies& dependencies, WindowRange range, Undecided undecided,
                            ValueEvaluator& evaluator, const EmitRow& emit, std::int64_t& empty_windows) {
  if (range.empty()) return range.last;
  for (const WindowRange part : dependencies.outside_long_gaps(range)) {
    const WindowRange wide = dependencies.with_anchors(part);
    const Readings readings = dependencies.readings_for(wide);
    if (!leaps(dependencies)) check_empty_windows(empty_windows + part.size() - std::ssize(readings), dependencies);
    const std::int64_t done =
        Derivation(dependencies, wide, readings, evaluator).run(part, undecided, emit, empty_windows);
    if (done < part.last) return done;
  }
  return range.last;
}

}  // namespace almanac::derive

#include "derive/derivation.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "values/error.h"

namespace almanac::derive {
namespace {

// Can the windows between two readings be passed over unseen?
bool leaps(const Timeline& timeline) {
  const Recipe& recipe = timeline.recipe();
  return recipe.fill == Fill::kNone && !recipe.is_weighted() && timeline.windows().starts_in_order();
}

void check_empty_windows(std::int64_t count) {
  constexpr std::int64_t kMostEmptyWindows = 5'000'000;
  if (count <= kMostEmptyWindows) return;
  throw Error(
      "the run would pass the limit of 5 million empty windows; look for a reading with a wrong time, or use "
      "fill=none or a longer frequency");
}

class Derivation {
 public:
  Derivation(Timeline& timeline, Range range, Readings all, const Evaluate& evaluate)
      : timeline_(timeline),
        recipe_(timeline.recipe()),
        range_(range),
        evaluate_(evaluate),
        all_(all),
        known_(without_blanks(all, storage_)),
        horizon_(timeline.usable().to - kTick),
        measurer_(recipe_, all_, known_, horizon_),
        values_(recipe_.weighted.size()),
        row_(values_.size()),
        missing_(values_.size()),
        curve_looks_ahead_(std::ranges::any_of(recipe_.measures, [&](const Measure& measure) {
          return measure.is_weighted() && (measure.method == Method::kLinear || recipe_.gap.longest);
        })) {}

  std::int64_t run(Range wanted, Undecided undecided, const Emit& emit, std::int64_t& empty_windows) {
    for (std::int64_t number = range_.first; number <= wanted.last; ++number) {
      timeline_.interrupts().poll();
      const Window window = timeline_.windows().at(number);
      if (!window.exists) continue;
      const Measured measured = measurer_.measure(window);
      compute(measured);
      if (measured.known > 0 && recipe_.borrows()) before_ = {number, window.end, values_};
      if (number < wanted.first) continue;
      if (measured.readings.empty() && !leaps(timeline_)) check_empty_windows(++empty_windows);
      const bool filled = measured.known > 0 || !recipe_.fills() || fill(number, window);
      if (undecided == Undecided::kStop && (!filled || awaits_reading(window))) return number - 1;
      if (recipe_.fill != Fill::kNone || std::ranges::count(missing_, false) > 0) {
        emit(number, window.label, row_);
      } else if (measured.readings.empty() && leaps(timeline_)) {
        const std::size_t next = count_before(all_, window.span.to);
        if (next == all_.size()) break;
        number = std::max(number, timeline_.windows().first_reaching(all_[next].time()) - 1);
      }
    }
    return wanted.last;
  }

 private:
  struct Anchor {
    std::int64_t number;
    Instant end;
    std::vector<OwnedValue> values;
  };

  // A value is missing where the window gives it nothing to go on.
  void compute(const Measured& measured) {
    if (!measured.readings.empty() || measured.covered) evaluate_(measured, values_);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const bool computed = !measured.readings.empty() || (measured.covered && recipe_.weighted[i]);
      row_[i] = computed ? values_[i].get() : Value{};
      missing_[i] = measured.known == 0 && row_[i].is_null();
    }
  }

  // Could a reading still come that is near enough to the last one?
  bool gap_is_open() const { return !known_.empty() && recipe_.gap.allows(known_.back().time(), horizon_); }

  bool awaits_reading(const Window& window) const {
    return curve_looks_ahead_ && gap_is_open() && known_.back().time() < window.end;
  }

  // False if it is too early to say.
  bool fill(std::int64_t number, const Window& window) {
    if (std::ranges::count(missing_, true) == 0 || (recipe_.borrows() && !before_)) return true;
    if (recipe_.gap.longest) {
      const std::size_t next = count_before(known_, window.span.from);
      if (next == known_.size()) return !gap_is_open();
      if (next == 0 || !recipe_.gap.allows(known_[next - 1].time(), known_[next].time())) return true;
    }
    if (recipe_.fill == Fill::kLinear && !find_anchor_after(number)) return false;
    for (std::size_t i = 0; i < row_.size(); ++i) {
      if (missing_[i]) row_[i] = filling(i, window);
    }
    return true;
  }

  Value filling(std::size_t position, const Window& window) const {
    if (!before_) return recipe_.constant;
    const Value from = before_->values[position].get();
    if (!after_) return from;
    const Value to = after_->values[position].get();
    if (!from.is_number() || !to.is_number()) return {};
    const auto passed = static_cast<long double>((window.end - before_->end).count());
    const auto whole = static_cast<long double>((after_->end - before_->end).count());
    const long double rise = static_cast<long double>(to.number()) - from.number();
    return Value::of_real(static_cast<double>(from.number() + rise * passed / whole));
  }

  bool find_anchor_after(std::int64_t number) {
    if (after_ && after_->number > number) return true;
    for (scouted_ = std::max(scouted_, number + 1); scouted_ <= range_.last; ++scouted_) {
      timeline_.interrupts().poll();
      const Window window = timeline_.windows().at(scouted_);
      if (!window.exists || within(known_, window.span).empty()) continue;
      if (awaits_reading(window)) return false;
      if (!scout_) scout_.emplace(recipe_, all_, known_, horizon_);
      after_ = {scouted_, window.end, std::vector<OwnedValue>(values_.size())};
      evaluate_(scout_->measure(window), after_->values);
      return true;
    }
    return false;
  }

  Timeline& timeline_;
  const Recipe& recipe_;
  Range range_;
  const Evaluate& evaluate_;
  std::vector<Reading> storage_;
  Readings all_;
  Readings known_;
  Instant horizon_;
  Measurer measurer_;
  std::vector<OwnedValue> values_;
  std::vector<Value> row_;
  std::vector<bool> missing_;
  bool curve_looks_ahead_;
  std::optional<Anchor> before_;
  std::optional<Anchor> after_;
  std::optional<Measurer> scout_;  // measures anchors ahead, so that measurer_ only ever moves forward
  std::int64_t scouted_ = INT64_MIN;
};

}  // namespace

std::int64_t derive_windows(Timeline& timeline, Range range, Undecided undecided, const Evaluate& evaluate,
                            const Emit& emit, std::int64_t& empty_windows) {
  if (range.empty()) return range.last;
  const Range wide = timeline.with_anchors(range);
  const Readings readings = timeline.readings_for(wide);
  if (!leaps(timeline)) check_empty_windows(empty_windows + range.size() - std::ssize(readings));
  return Derivation(timeline, wide, readings, evaluate).run(range, undecided, emit, empty_windows);
}

}  // namespace almanac::derive

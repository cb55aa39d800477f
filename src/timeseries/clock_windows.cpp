#include "timeseries/clock_windows.h"

#include <cstdint>
#include <cstdlib>
#include <utility>

namespace almanac::timeseries {
namespace {

using Shape = PeriodType::Shape;

// Moves the start of a period by a fixed number of periods. It goes on from its last answer where that is nearer.
class PeriodShift {
 public:
  PeriodShift(const ClockPeriods& clock, int count) : clock_(clock), count_(count) {}

  Instant operator()(Instant start) {
    const std::int64_t most = std::abs(count_);
    const std::int64_t gone = from_ ? clock_.count_between(*from_, start, most) : most;
    from_ = start;
    return to_ = std::abs(gone) < most ? clock_.after(to_, gone) : clock_.after(start, count_);
  }

 private:
  const ClockPeriods& clock_;
  int count_;
  std::optional<Instant> from_;
  Instant to_;
};

// 29 February has no counterpart, since the windows must not go through the 28th twice.
std::optional<Instant> years_before(const ClockPeriods& clock, Instant start, int years) {
  if (years == 0) return start;
  CivilDate date = civil_date(clock.day_holding(start));
  date.year -= years;
  return is_valid(date) ? clock.on_day(start, day_of(date)) : std::nullopt;
}

PeriodType without_offsets(PeriodType type) {
  type.start_offset = type.end_offset = 0;
  return type;
}

// The windows of a type with no regard to its moves.
class UnmovedClockRule {
 public:
  UnmovedClockRule(const ClockPeriods& clock, const PeriodType& type, const ClockWindowRule::DayRuleOf& day_rule_of)
      : clock_(clock),
        type_(type),
        days_(day_rule_of(without_offsets(type))),
        shift_start_(clock, type.start_offset),
        shift_end_(clock, type.end_offset) {}

  std::optional<Interval> operator()(Instant start) {
    const std::optional<Interval> own = type_.has_span() ? in_span(start) : moved_period(start);
    if (!own) return std::nullopt;
    const Instant from = type_.shape == Shape::kInception ? Bucket::kEarliest : shift_start_(own->from);
    const Interval window{from, shift_end_(own->to)};
    return window.empty() ? std::nullopt : std::optional(window);
  }

 private:
  std::optional<Interval> moved_period(Instant start) const {
    const std::optional<Instant> moved = years_before(clock_, start, type_.years_back);
    return moved ? std::optional(Interval{*moved, clock_.end_of(*moved)}) : std::nullopt;
  }

  std::optional<Interval> in_span(Instant start) const {
    const Day day = clock_.day_holding(start);
    const std::optional<DayWindow> days = days_(day);
    if (!days) return std::nullopt;
    const Interval whole{clock_.midnight(days->from), clock_.midnight(days->to)};
    const Instant end = clock_.end_of(start);
    if (type_.shape != Shape::kToDate || end == clock_.midnight(day + kOneDay)) return whole;
    if (days->to == day + kOneDay) return Interval{whole.from, end};
    // A shorter month has been used up by the day before; a longer one counts whole only once this one has ended.
    const std::optional<DayWindow> before = day > kFirstDay ? days_(day - kOneDay) : std::nullopt;
    if (before && before->to == days->to) return whole;
    const bool goes_on = type_.span_before && before && before->from == days->from;
    return Interval{whole.from, clock_.as_far_into(goes_on ? before->to : days->to - kOneDay, start)};
  }

  const ClockPeriods& clock_;
  PeriodType type_;
  ClockWindowRule::DayRule days_;
  PeriodShift shift_start_;
  PeriodShift shift_end_;
};

}  // namespace

ClockWindowRule::ClockWindowRule(const ClockPeriods& clock, const PeriodType& type, const DayRuleOf& day_rule_of) {
  PeriodType in_force = type;
  for (const PeriodType& move : type.moves) {
    const bool is_year_back = !move.custom && move.name == "SPLY";
    if (is_year_back && in_force.span_before) {
      steps_.emplace_back([&clock](Instant start) { return years_before(clock, start, 1); });
    } else if (is_year_back) {
      ++in_force.years_back;
    } else if (!move.custom && move.name == "PP") {
      steps_.emplace_back([&clock](Instant start) { return clock.after(start, -1); });
    } else {
      steps_.emplace_back([&clock, rule = UnmovedClockRule(clock, in_force, day_rule_of)](Instant start) mutable {
        const std::optional<Interval> window = rule(start);
        return window ? std::optional(clock.after(window->to, -1)) : std::nullopt;
      });
      in_force = move;
    }
  }
  last_ = UnmovedClockRule(clock, in_force, day_rule_of);
  is_inception_ = in_force.shape == Shape::kInception;
}

std::optional<Interval> ClockWindowRule::window(Instant start, std::optional<Instant> whole_from) {
  std::optional<Instant> period = start;
  for (auto step = steps_.begin(); period && step != steps_.end(); ++step) period = (*step)(*period);
  const std::optional<Interval> window = period ? last_(*period) : std::nullopt;
  return window && whole_from && window->from < *whole_from && !is_inception_ ? std::nullopt : window;
}

}  // namespace almanac::timeseries

#include "timeseries/asked_periods.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "calendar/period_names.h"
#include "timeseries/part_windows.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

using Shape = PeriodType::Shape;

bool reads_intervals(const ReportDefinition& definition) {
  return std::ranges::any_of(definition.inputs, [](const ReportInput& input) {
    return holds_intervals(input.table) && input.table.state().supplied->is_read;
  });
}

bool is_lift(const PeriodType& move) { return move.name.starts_with(AskedPeriods::kLift); }

// Is its window the output period, whatever that is?
bool is_plain(const PeriodType& type) { return type.shape == Shape::kRange && is_own_period(type, Unit::kDay); }

// A type taken apart at the moves that lift units.
struct LiftedType {
  explicit LiftedType(const PeriodType& type) : whole(type), outer(type), inner{.name = "PERIOD"} {
    for (const PeriodType& move : type.moves) {
      if (is_lift(move)) units.push_back(move.name.substr(AskedPeriods::kLift.size()));
    }
    const auto after_lifts = std::find_if(type.moves.rbegin(), type.moves.rend(), is_lift).base();
    inner.moves.assign(after_lifts, type.moves.end());
    std::erase_if(whole.moves, is_lift);
    outer.moves.assign(whole.moves.begin(), whole.moves.end() - std::ssize(inner.moves));
  }

  PeriodType whole;  // without those
  PeriodType outer;  // what stands around the last of them
  PeriodType inner;  // and what stands inside it
  std::vector<std::string> units = {};
};

class AskedLayout {
 public:
  AskedLayout(const AskedPeriods& asked, const ReportDefinition& definition, const ReportRange& range,
              ReportLayout& layout, InterruptCheck& interrupts)
      : asked_(asked), definition_(definition), range_(range), layout_(layout), interrupts_(interrupts) {}

  void finish(const InputSummaries& summaries) {
    if (asked_.grain.length && asked_.split && !summaries.empty()) {
      add_occupied_parts(summaries);
    } else {
      parts_ = parts_of(asked_, shown_time());
      if (parts_.size() > kMostPeriods)
        throw Error("the periods are more than the limit of 100000; add a condition on time, or use a longer unit");
    }
    for (const Interval part : parts_)
      layout_.names.push_back(range_.clock && asked_.split ? range_.clock->spell(part.from)
                                                           : spell_day(days_of(part).from));
    layout_.periods.start = Period{1};
    layout_.periods.end = Period{static_cast<std::int32_t>(parts_.size())};
    for (const ReportInput& input : definition_.inputs) {
      PeriodWindows& windows =
          layout_.windows.emplace_back(layout_.periods, definition_.types,
                                       PeriodWindows::InputTraits{input.is_plan, {}, holds_intervals(input.table)});
      for (std::size_t type = 0; type < definition_.types.size(); ++type)
        windows.set(type, lifted_windows(LiftedType(definition_.types[type]), input.is_plan));
    }
  }

 private:
  // Under a day, the last day of all is left out, so that no period ends outside the calendar.
  Interval time_of(DayWindow days) const {
    const OutputPeriods& periods = layout_.periods;
    return {periods.midnight(days.from), periods.midnight(periods.clock ? std::min(days.to, kLastDay) : days.to)};
  }
  Interval time_of(const AskedPeriods& asked) const { return time_of(asked.days).shared_with(asked.times); }

  DayWindow days_of(Interval time) const {
    if (!range_.clock) return days_met(time);
    const Day last = range_.clock->day_holding(time.to - Duration{1});
    return {range_.clock->day_holding(time.from), time.to == time_of(kAllDays).to ? kAllDays.to : last + kOneDay};
  }

  // The whole periods that meet the time.
  Interval widened(Interval time, Grain grain) const {
    if (grain.length) {
      const ClockPeriods clock(*grain.length, range_.format);
      return {clock.start_of(time.from), clock.end_of(time.to - Duration{1})};
    }
    const Periods periods(range_.calendar, grain.unit);
    const DayWindow days = days_of(time);
    return time_of(
        DayWindow{periods.first_day(periods.of(days.from)), periods.first_day(periods.of(days.to - kOneDay) + 1)});
  }

  // From the oldest row of any input to the newest. Intervals that are open reach further.
  Interval shown_time() const {
    InputExtent all;
    for (const KnownTimes& times : layout_.times) all.cover(times.extent);
    Interval shown{kForever, kBeginning};
    if (!all.empty() && asked_.split) {
      shown = widened(
          range_.clock ? Interval{all.earliest, all.latest + Duration{1}} : Interval{all.first, all.last + kOneDay},
          asked_.grain);
    }
    if (reads_intervals(definition_) && asked_.days.from > kAllDays.from) shown.from = kBeginning;
    if (reads_intervals(definition_) && asked_.days.to < kAllDays.to) shown.to = kForever;
    return shown;
  }

  std::vector<Interval> parts_of(const AskedPeriods& asked, Interval within) const {
    within = asked.split ? within.shared_with(time_of(asked)) : time_of(asked);
    if (within.empty()) return {};
    if (!asked.split) return {within};
    if (asked.split_times) return asked.split_times(within, kMostPeriods + 1);
    std::vector<Interval> parts;
    for (const DayWindow days : asked.split(days_of(within))) parts.push_back(time_of(days));
    return parts;
  }

  void add_occupied_parts(const InputSummaries& summaries) {
    const ClockPeriods clock(*asked_.grain.length, range_.format);
    std::set<Instant> starts;
    for (const std::unique_ptr<InputSummary>& summary : summaries) {
      for (std::uint32_t i = 0; i < summary->cells.bucket_count(); ++i)
        starts.insert(clock.start_of(summary->cells.bucket(i).start()));
    }
    for (const Instant start : starts) {
      interrupts_.poll();
      std::ranges::copy(parts_of(asked_, clock.holding(start)), std::back_inserter(parts_));
    }
  }

  // With units lifted, a window is that of the longer period which holds the output period.
  std::vector<Interval> lifted_windows(const LiftedType& type, bool is_plan) const {
    if (type.units.empty() || parts_.empty()) return windows(type.whole, asked_, parts_, is_plan);
    const AskedPeriods wider = asked_.without(type.units);
    const std::vector<Interval> all = parts_of(wider, widened({parts_.front().from, parts_.back().to}, wider));
    std::vector<Interval> holders;
    for (const Interval part : parts_) holders.push_back(*std::ranges::upper_bound(all, part.from, {}, &Interval::to));
    if (wider.is_stretch && time_of(wider) == time_of(kAllDays)) return windows(type.inner, wider, holders, is_plan);
    if (wider.is_stretch != asked_.is_stretch || wider.grain != asked_.grain) require_sense_around(type, wider);
    return windows(type.whole, wider, holders, is_plan);
  }

  Interval widened(Interval time, const AskedPeriods& asked) const {
    return asked.split ? widened(time, asked.grain) : time;
  }

  // The period before a month lies in the same year or not, so it is no use to take the year before.
  static void require_sense_around(const LiftedType& type, const AskedPeriods& wider) {
    const auto goes_by_period = [&](const PeriodType& each) {
      return has_offsets(each) || each.shape == Shape::kDays || is_finer(each, wider.grain.unit) ||
             (wider.is_stretch && each.shape != Shape::kRange);
    };
    if (!goes_by_period(type.outer) && std::ranges::none_of(type.outer.moves, goes_by_period)) return;
    throw Error(name_of(type.outer) + " goes by the period that AT (ALL " + to_lower(join(type.units)) +
                ") lifts; ask for that measure without it");
  }

  std::vector<Interval> windows(const PeriodType& type, const AskedPeriods& asked, const std::vector<Interval>& parts,
                                bool is_plan) const {
    if (type.fiscal_column()) throw Error("a model has one fiscal year for all groups; use fiscal_end");
    if (is_plain(type) || parts.empty()) return parts;
    if (asked_.has_gaps) {
      throw Error(
          name_of(type) +
          " needs a period with no gaps, and the conditions on time leave some; group by the unit that they name");
    }
    OutputPeriods periods = layout_.periods;
    periods.grain = {range_.calendar, asked.grain.unit};
    if (asked.grain.length) periods.clock.emplace(*asked.grain.length, range_.format);
    const PartWindows rule(std::move(periods), is_plan, asked.ends_with_months, interrupts_);
    if (asked.grain.length) return rule.of_clock_periods(type, parts);

    const InputExtent& extent = layout_.extent;
    std::vector<DayWindow> days;
    for (const Interval part : parts) {
      if (time_of(days.emplace_back(days_of(part))) == part) continue;
      if (!asked.is_stretch) refuse_within_day(type);
      std::optional<Instant> last = range_.clock->after(part.to, -1);
      if (days[0].to == kAllDays.to) last = extent.empty() ? std::nullopt : std::optional(extent.latest);
      return {parts.size(), rule.of_clock_stretch(type, part, last)};
    }
    std::optional<Day> newest;
    if (!extent.empty()) newest = range_.clock ? range_.clock->day_holding(extent.latest) : extent.last;
    std::vector<Interval> all;
    for (const DayWindow window : asked.is_stretch ? std::vector(days.size(), rule.of_stretch(type, days[0], newest))
                                                   : rule.of_parts(type, days))
      all.push_back(window.empty() ? kNoTime : time_of(window));
    return all;
  }

  const AskedPeriods& asked_;
  const ReportDefinition& definition_;
  const ReportRange& range_;
  ReportLayout& layout_;
  InterruptCheck& interrupts_;
  std::vector<Interval> parts_;  // the output periods
};

}  // namespace

bool needs_extent_first(const ReportDefinition& definition, const ReportRange& range, const AskedPeriods& asked) {
  if (range.as_of_last) return true;
  if (asked.split) {
    return !std::ranges::all_of(definition.types, is_plain) || definition.blank_rows == BlankRows::kKeep ||
           asked.fills_periods || reads_intervals(definition);
  }
  return std::ranges::any_of(definition.types, [&](const PeriodType& type) {
    const LiftedType lifted(type);
    return !is_plain(lifted.whole) &&
           (lifted.units.empty() ? asked : asked.without(lifted.units)).days.to == kAllDays.to;
  });
}

ReportLayout asked_layout(const AskedPeriods& asked, const ReportDefinition& definition, const ReportRange& range,
                          std::vector<KnownTimes> times, const InputSummaries& summaries, InterruptCheck& interrupts) {
  ReportLayout layout(definition, std::move(times), range);
  AskedLayout(asked, definition, range, layout, interrupts).finish(summaries);
  return layout;
}

}  // namespace almanac::timeseries

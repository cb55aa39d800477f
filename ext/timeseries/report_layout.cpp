#include "timeseries/report_layout.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "calendar/period_names.h"
#include "engine/bind/front_end.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

// A year's name may be compared as a number, so it is no use to compare it as text.
bool may_meet(const Filter& filter, const std::string& name) {
  const auto is_label = [](const OwnedValue& value) { return value.get().is_text(); };
  if (filter.collation != Collation::kBinary || !std::ranges::all_of(filter.values, is_label)) return true;
  if (!is_equality(filter.comparison) && std::ranges::all_of(name, is_digit)) return true;
  return std::ranges::any_of(filter.values, [&](const OwnedValue& value) {
    // Beyond ASCII, the order of texts depends on the database's encoding.
    const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
    if (!is_equality(filter.comparison) && !std::ranges::all_of(value.get().bytes(), is_ascii)) return true;
    const int order = compare(Value::of_text(name), value.get());
    switch (filter.comparison) {
      case Comparison::kLess:
      case Comparison::kLessOrEqual:
        return order <= 0;
      case Comparison::kGreater:
      case Comparison::kGreaterOrEqual:
        return order >= 0;
      default:
        return order == 0;
    }
  });
}

InputExtent extent_of(const ReportDefinition& definition, std::span<const KnownTimes> times) {
  assert(times.size() == definition.inputs.size());
  InputExtent all;
  for (std::size_t input = 0; input < times.size(); ++input) {
    if (!definition.inputs[input].is_plan) all.cover(times[input].extent);
  }
  return all;
}

OutputPeriods output_periods(const ReportRange& range, const InputExtent& extent, std::span<const Filter> filters) {
  OutputPeriods periods = range.periods(extent);
  const auto is_refused = [&](Period period) {
    return std::ranges::any_of(filters,
                               [&](const Filter& filter) { return !may_meet(filter, range.spell(periods, period)); });
  };
  while (periods.size() > 0 && is_refused(periods.start)) ++periods.start;
  while (periods.size() > 0 && is_refused(periods.end)) periods.end = periods.end - 1;
  return periods;
}

}  // namespace

ReportLayout::ReportLayout(const ReportDefinition& definition, const ReportRange& range,
                           std::vector<KnownTimes> input_times, std::span<const Filter> filters)
    : times(std::move(input_times)),
      extent(extent_of(definition, times)),
      periods(output_periods(range, extent, filters)) {
  const Periods& grain = periods.grain;
  const std::optional<ClockPeriods>& clock = periods.clock;
  for (std::size_t input = 0; input < times.size(); ++input) {
    PeriodWindows::InputTraits traits{
        definition.inputs[input].is_plan, {}, holds_intervals(definition.inputs[input].table)};
    if (definition.whole_windows_only && !traits.is_plan && !times[input].extent.empty())
      traits.whole_from =
          clock ? clock->start_of(times[input].extent.earliest) : grain.first_day(grain.of(times[input].extent.first));
    windows.emplace_back(periods, definition.types, traits);
  }
  for (Period period = periods.start; period <= periods.end; ++period) {
    names.push_back(range.spell(periods, period));
    if (!definition.has_period_bounds) continue;
    bounds.push_back(clock ? names.back() : spell_day(grain.first_day(period)));
    bounds.push_back(clock ? clock->spell(clock->last_of(periods.start_of(period)))
                           : spell_day(grain.last_day(period)));
  }
}

ReportLayout::ReportLayout(const ReportDefinition& definition, std::vector<KnownTimes> input_times,
                           const ReportRange& range)
    : times(std::move(input_times)), extent(extent_of(definition, times)), periods(range.periods({})) {
  if (range.as_of_last && !extent.empty())
    periods.as_of =
        range.periods({extent.last, extent.last, extent.last_is_period, extent.latest, extent.latest}).as_of;
}

bool needs_input_times(const ReportDefinition& definition, const ReportRange& range) {
  return !range.has_known_edges() || range.as_of_last || definition.whole_windows_only || definition.has_snapshots;
}

DayWindow reach_of(const ReportDefinition& definition, ReportLayout& layout, std::size_t input,
                   InterruptCheck& interrupts) {
  DayWindow reach = layout.windows[input].reach(interrupts);
  if (!reach.empty() && definition.looks_back(input)) reach.from = kAllDays.from;
  return reach;
}

}  // namespace almanac::timeseries

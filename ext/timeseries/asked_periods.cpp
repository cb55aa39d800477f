#include "timeseries/asked_periods.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "calendar/period_names.h"
#include "timeseries/part_windows.h"

namespace almanac::timeseries {
namespace {

bool reads_intervals(const ReportDefinition& definition) {
  return std::ranges::any_of(definition.inputs, [](const ReportInput& input) {
    return holds_intervals(input.table) && input.table.state().supplied->is_read;
  });
}

// The whole periods from the oldest row of any input to the newest. Intervals that are open reach further.
DayWindow shown_days(const AskedPeriods& asked, const ReportDefinition& definition, const ReportLayout& layout) {
  const Periods& grain = layout.periods.grain;
  InputExtent all;
  for (const KnownTimes& times : layout.times) all.cover(times.extent);
  DayWindow days{kAllDays.to, kAllDays.from};
  if (!all.empty()) days = {grain.first_day(grain.of(all.first)), grain.first_day(grain.of(all.last) + 1)};
  if (reads_intervals(definition)) {
    const bool has_start = asked.days.from > kAllDays.from;
    const bool has_end = asked.days.to < kAllDays.to;
    days = {has_start ? asked.days.from : days.from, has_end ? asked.days.to : days.to};
  }
  return days.shared_with(asked.days);
}

const PeriodType* reaching_type(const ReportDefinition& definition) {
  const auto found = std::ranges::find_if(definition.types, [&](const PeriodType& type) {
    return type.shape != PeriodType::Shape::kRange || !is_own_period(type, definition.grain);
  });
  return found == definition.types.end() ? nullptr : &*found;
}

}  // namespace

bool needs_extent_first(const ReportDefinition& definition, const ReportRange& range, const AskedPeriods& asked) {
  const bool reaches = reaching_type(definition) != nullptr;
  if (range.as_of_last) return true;
  if (!asked.split) return reaches && asked.days.to == kAllDays.to;
  return reaches || definition.blank_rows == BlankRows::kKeep || reads_intervals(definition) ||
         definition.measures.spanned_by(std::vector(definition.measures.measures().size(), true)) != 0;
}

ReportLayout asked_layout(const AskedPeriods& asked, const ReportDefinition& definition, const ReportRange& range,
                          std::vector<KnownTimes> times, InterruptCheck& interrupts) {
  ReportLayout layout(definition, std::move(times), range);
  if (const PeriodType* type = asked.admits ? reaching_type(definition) : nullptr) {
    throw Error(
        (type->moves.empty() ? type->name : type->moves[0].name) +
        " needs a period with no gaps, and the conditions on time leave some; group by the unit that they name");
  }
  std::vector<DayWindow> parts{asked.days};
  if (asked.split) parts = asked.split(shown_days(asked, definition, layout));
  if (asked.days.empty()) parts.clear();
  if (parts.size() > kMostPeriods)
    throw Error("the periods are more than the limit of 100000; add a condition on time, or use a longer unit");
  for (const DayWindow part : parts) layout.names.push_back(spell_day(part.from));
  layout.periods.start = Period{1};
  layout.periods.end = Period{static_cast<std::int32_t>(parts.size())};

  const std::optional<Day> newest = layout.extent.empty() ? std::nullopt : std::optional(layout.extent.last);
  for (const ReportInput& input : definition.inputs) {
    const PartWindows rule(layout.periods, input.is_plan, asked.ends_with_months, interrupts);
    PeriodWindows& windows = layout.windows.emplace_back(
        layout.periods, definition.types, PeriodWindows::InputTraits{input.is_plan, {}, holds_intervals(input.table)});
    for (std::size_t position = 0; position < definition.types.size(); ++position) {
      const PeriodType& type = definition.types[position];
      if (type.fiscal_column()) throw Error("a model has one fiscal year for all groups; use fiscal_end");
      const bool is_stretch = asked.is_stretch && !parts.empty();
      windows.set(position,
                  is_stretch ? std::vector{rule.of_stretch(type, asked.days, newest)} : rule.of_parts(type, parts));
    }
  }
  return layout;
}

}  // namespace almanac::timeseries

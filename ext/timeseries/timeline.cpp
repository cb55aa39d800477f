#include "timeseries/timeline.h"

#include <algorithm>

namespace almanac::timeseries {

Timeline::Timeline(const Definition& definition, ExecutionContext& context)
    : definition_(definition),
      diagnostics_(context.diagnostics()),
      calendar_(definition.calendar.load(context)),
      grain_(calendar_, definition.grain),
      fiscal_(calendar_, Unit::kFiscalPeriod),
      coarsest_(calendar_, bucket_unit(calendar_, definition.grain, definition.types)),
      // The cut at as_of may fall on any day.
      buckets_(definition.has_as_of() ? Periods(calendar_, Unit::kDay) : coarsest_),
      reach_{buckets_.first(), buckets_.last() + 1} {
  // What the input decides can only shorten a window.
  const std::shared_ptr<Layout> widest = make_layout({});
  if (definition.as_of) cuts_ = widest->windows.cuts();
  if (!definition.start.option || !definition.end.option) return;
  reach_ = widest->windows.reach(context.interrupts());
  if (definition.is_self_contained()) fixed_ = widest;
}

const Moment* Timeline::locate_afresh(Value cell, RowKey key, Spelling spelling, Recent& recent) {
  const std::optional<Time> time = read_time(cell, key);
  if (!time) return nullptr;
  const Day day = time->written_day();
  if (definition_.as_of && day > *definition_.as_of) return nullptr;
  if (day != latest_.day) {
    fiscal_.require(day);
    latest_ = {{}, day, bucket_of(day)};
  }
  latest_.instant = time->instant;
  if (spelling.size != Spelling::kOther) recent = {spelling, latest_};
  return &latest_;
}

// Where the cuts are known beforehand, days that no window parts share the bucket of the first.
Period Timeline::bucket_of(Day day) const {
  if (cuts_.empty()) return buckets_.of(day);
  const Day opening = coarsest_.first_day(coarsest_.of(day));
  const auto later = std::ranges::upper_bound(cuts_, day);
  return buckets_.of(later == cuts_.begin() ? opening : std::max(opening, *std::prev(later)));
}

std::optional<Time> Timeline::read_time(Value cell, RowKey key) {
  const std::string& column = definition_.input[definition_.period_column].name;
  const TimeFormat format = definition_.times;
  const ParsedTime parsed = parse_time(cell, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kBlank) {
    diagnostics_.warn(WarningKind::kBlankTime, column, cell, key,
                      [&] { return "a row with no time in column " + column + " is left out; give it one"; });
    return std::nullopt;
  }
  if (parsed.outcome == Outcome::kOk) {
    if (parsed.time.precision != Precision::kMonth || coarsest_.holding(parsed.time)) return parsed.time;
    diagnostics_.unreadable(
        cell, "a day", column, key,
        "it names a month, which this report's periods cut across, so give days or report by month");
    return std::nullopt;
  }
  // Another report's period, such as 2024-Q3. Bare numbers other than years could mean too many things.
  const bool may_be_name = months_in(grain_.unit()) == 12 || !with_numeric_affinity(cell).is_number();
  if (may_be_name && coarsest_.unit() == grain_.unit()) {
    if (const std::optional<Period> period = grain_.read_name(cell)) return Time{grain_.first_day(*period)};
  }
  diagnostics_.unreadable(cell, "a time", column, key, time_advice(cell, format));
  return std::nullopt;
}

std::shared_ptr<Layout> Timeline::layout(Extent extent) const { return fixed_ ? fixed_ : make_layout(extent); }

std::shared_ptr<Layout> Timeline::make_layout(Extent extent) const {
  Frame frame{calendar_, grain_, buckets_, Period{1}, Period{0}, definition_.as_of};
  frame.as_of_month = definition_.as_of_month;
  if (!extent.empty()) {
    const Period first = grain_.of(extent.first);
    std::tie(frame.start, frame.end) = definition_.output_range(calendar_, first, grain_.of(extent.last));
    if (definition_.as_of_last) frame.as_of = extent.last;
    if (definition_.whole_windows_only) frame.whole_from = grain_.first_day(first);
  } else if (definition_.start.option && definition_.end.option) {
    std::tie(frame.start, frame.end) = definition_.output_range(calendar_, {}, {});
  }
  std::vector<std::string> names;
  for (Period period = frame.start; period <= frame.end; ++period) {
    std::string& name = names.emplace_back(grain_.spell(period));
    if (definition_.slashed) std::ranges::replace(name, '-', '/');
  }
  return std::make_shared<Layout>(Layout{{std::move(frame), definition_.types}, std::move(names)});
}

}  // namespace almanac::timeseries

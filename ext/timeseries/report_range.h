// start, end and as_of. They may name today or a parameter, so each read resolves them afresh.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "calendar/calendar.h"
#include "options/options.h"
#include "timeseries/snapshot_times.h"
#include "timeseries/windows.h"

namespace almanac::timeseries {

// What first, last and as_of=last stand for: the days of an input's rows, or of their buckets.
struct InputExtent {
  Day first = Day::max();
  Day last = Day::min();
  bool last_is_period = false;  // only rows that name a longer period reach that day
  // For a unit under a day: an instant in the first period, and one in the last.
  Instant earliest = kForever;
  Instant latest = kBeginning;

  bool empty() const { return last < first; }
  void cover(const InputExtent& other);
  void cover(DayWindow days) {
    const Day end = days.to - kOneDay;
    cover(InputExtent{days.from, end, end > days.from});
  }
  void cover(Bucket bucket);
};

// What all of an input's rows say of its times, whichever groups or slices a query wants.
struct KnownTimes {
  InputExtent extent = {};
  SnapshotTimes snapshots = {};  // only with snapshots=true
};

struct RangeEdge {
  enum class Kind : std::uint8_t { kFirst, kLast, kToday, kNamed };

  Kind kind;
  Period period = {};  // for kToday and kNamed
  int offset = 0;      // in output periods
  Instant start = {};  // in place of `period`, under a day

  bool is_known() const { return kind == Kind::kToday || kind == Kind::kNamed; }
};

// The three options as one read has them.
struct ReportRange {
  Calendar calendar;
  Periods grain;
  RangeEdge start{RangeEdge::Kind::kFirst};
  RangeEdge end{RangeEdge::Kind::kLast};
  std::optional<AsOf> as_of = {};  // where it is known before the input is
  bool as_of_last = false;
  bool slashed = false;                    // 2024/08
  TimeFormat format = {};                  // with this read's time_zone
  std::optional<ClockPeriods> clock = {};  // for a unit under a day; the grain is then the day

  bool has_known_edges() const { return start.is_known() && end.is_known(); }
  bool goes_by(RangeEdge::Kind kind) const { return start.kind == kind || end.kind == kind; }
  // There are none if an edge needs the extent and that is empty. Throws past the limit on their number.
  OutputPeriods periods(const InputExtent& extent) const;
  std::string spell(const OutputPeriods& output, Period period) const;

  // For periods(), under a day.
  void list_starts(const InputExtent& extent, OutputPeriods& output) const;
};

// The value of the parameter of that name. Throws if there is none.
using ParameterLookup = std::function<Value(std::string_view)>;

class RangeOptions {
 public:
  static OptionList declared();

  // With `reads_year_spans`, a report by fiscal year takes 2004-05 for one, as its input does.
  RangeOptions(const Options& options, Grain grain, TimeFormat format, bool reads_year_spans);

  bool has_as_of() const { return as_of_ != nullptr; }
  // Throws for a value that cannot be read.
  ReportRange resolve(const Calendar& calendar, const ParameterLookup& parameters) const;
  // The same, but leaves start and end unread: for a calendar whose table is not at hand.
  ReportRange resolve_as_of(const Calendar& calendar, const ParameterLookup& parameters) const;

 private:
  RangeEdge edge(const Option& option, bool is_end, const ParameterLookup& parameters, ReportRange& range) const;

  const Option* start_;
  const Option* end_;
  const Option* as_of_;
  const Option* zone_;
  Grain grain_;
  TimeFormat format_;
  bool reads_year_spans_;
};

}  // namespace almanac::timeseries

// How a front end, such as a model, has timeseries do its aggregating. It writes that driver's options, and supplies
// the rows of its inputs:
//
//   front end ──FrontEnd::options──▶ driver ──ScanRequest──▶ SuppliedRows ──▶ the front end's own scans and joins
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "calendar/clock_periods.h"
#include "calendar/day_window.h"
#include "engine/catalog/input.h"
#include "engine/core/scan_request.h"
#include "options/options.h"

namespace almanac {

class Connection;
class ExecutionContext;
class Operator;
struct Module;

const Module& driver_module(const Connection& connection);

// The output periods of a question, in the place of start and end. The result names each by its start.
struct AskedPeriods {
  DayWindow days = kAllDays;      // from the first to the last that its conditions leave
  bool ends_with_months = false;  // was their end named as a month or longer, which is whole in any year?
  Grain grain = {};               // each period to show lies within one of these
  bool is_stretch = true;         // else the one period is of no unit
  // Cuts some of those days into the periods to show. Null where all are one.
  std::function<std::vector<DayWindow>(DayWindow within)> split = {};
  bool splits_periods = false;  // does it cut elsewhere than at the edges of the grain?

  // These two take the place of `days` and `split` for a driver by a unit under a day. It stops after `most` periods.
  Interval times = {};
  std::function<std::vector<Interval>(Interval within, std::size_t most)> split_times = {};

  bool has_gaps = false;  // inside a period, or inside one that `without` gives
  // Which days count then. Null for all.
  std::function<bool(Day)> admits = {};
  // For a measure's AT ("ALL month"): the periods if those units were neither grouped nor under a condition.
  std::function<AskedPeriods(std::span<const std::string> units)> without = {};

  bool fills_periods = false;  // then a group that has a row in one period has one in each
  bool is_for_squash = false;  // then the result has just its groups, and the measures under their own names

  static constexpr std::string_view kLift = "ALL ";
};

class SuppliedRows {
 public:
  virtual ~SuppliedRows() = default;
  // The query's filters are not applied.
  virtual void scan(const ScanRequest& request, ExecutionContext& context, const BatchSink& sink) const = 0;
  // The column of the front end's own input that this one shows as it is. Nothing for one that is joined or computed.
  virtual std::optional<InputColumn> cell_behind(std::size_t column) const = 0;

  std::shared_ptr<const Operator> front_end;  // null for a question, which does not outlive it

  bool is_read = true;           // else it has rows only for ScanRequest::for_extent
  bool holds_intervals = false;  // a row comes once for each of ScanRequest::last_periods at whose end it is valid
  bool counts_undated = false;   // a row with no time counts in a window with no end
  bool drops_rows = false;       // has Input::relation() rows that have no say in the first and last day?
  bool has_slicers = false;      // has a plain scan fewer rows than one for the extent?
  std::size_t parameters = 0;    // the rows depend on so many of the driver's, from the first
  // The names that AT (ALL ...) may lift, each with its condition if it has one.
  std::vector<std::pair<std::string, std::optional<Option>>> fields;
  std::shared_ptr<const AskedPeriods> periods;
  std::vector<std::size_t> period_dimensions;  // those of the driver's that hold periods longer than a day
};

inline bool holds_intervals(const Input& input) {
  return input.state().supplied != nullptr && input.state().supplied->holds_intervals;
}

// Null unless it is the input of a question.
inline const AskedPeriods* asked_periods(const Input& input) {
  return input.state().supplied != nullptr ? input.state().supplied->periods.get() : nullptr;
}

struct FrontEnd {
  std::string options;
  // For each source that the options name. Nothing for one that is to be bound as usual.
  std::function<std::optional<InputState>(const Option& source)> input;
};

// An operator that squash and timeseries look through, where it is their input, derives from this too. Either is then
// built as the driver.
class FrontEndOperator {
 public:
  virtual ~FrontEndOperator() = default;
  // For a report that has been given `options`, out of those `declared`. `self` owns this object.
  virtual FrontEnd front_end_for(const Options& options, const OptionList& declared,
                                 const std::shared_ptr<const Operator>& self) const = 0;
};

}  // namespace almanac

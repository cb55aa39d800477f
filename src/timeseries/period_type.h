// Period types: which days a column sums, relative to the output period.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calendar/calendar.h"

namespace almanac::timeseries {

// The limit on output periods, rolling lengths and offsets.
inline constexpr int kMostPeriods = 100'000;

// Where a fiscal type takes its year from. With neither member it is the table's own calendar.
struct FiscalRule {
  int end = 0;                             // a last month
  std::optional<std::size_t> column = {};  // or one of the definition's fiscal end columns

  bool is_own() const { return end != 0 || column.has_value(); }
};

struct PeriodType {
  enum class Shape : std::uint8_t {
    kRange,      // from the output period to the output period
    kToDate,     // from the start of the span that holds its last day, to the output period
    kWholeSpan,  // all of that span
    kInception,  // from the beginning of time to the output period
    kDays,       // the output period's last day, and the offsets count days
  };

  std::string name;
  Shape shape = Shape::kRange;
  Unit span = Unit::kYear;  // for kToDate and kWholeSpan
  int years_back = 0;       // moves the output period, before anything else
  int start_offset = 0;     // in output periods, added last
  int end_offset = 0;
  bool cut_at_as_of = false;  // in an earlier year or span, the window stops where as_of does in this one
  bool custom = false;        // an end_offset of whole years then means an earlier year too
  bool span_before = false;   // for kToDate: as far into the span before
  FiscalRule fiscal = {};
  // The types that a measure's AT names, from the outermost in. Each takes its window from the one before.
  std::vector<PeriodType> moves = {};

  bool has_span() const { return shape == Shape::kToDate || shape == Shape::kWholeSpan; }
  bool is_to_date() const { return (shape == Shape::kToDate || shape == Shape::kInception) && end_offset <= 0; }
  bool is_fiscal() const { return has_span() && almanac::is_fiscal(span); }
  // Does the type or a move?
  bool counts_days() const;
  // Of the type or of a move. They have no more than one.
  std::optional<std::size_t> fiscal_column() const;
};

// YTD, R12LY, ... in any letter case. Throws for a rolling length past the limits.
std::optional<PeriodType> named_type(std::string_view name);
// Names to suggest.
std::vector<std::string> type_names();

// Is its span shorter than one period of `grain`?
bool is_finer(const PeriodType& type, Unit grain);

// Is its window always just the output period?
bool is_own_period(const PeriodType& type, Unit grain);

}  // namespace almanac::timeseries

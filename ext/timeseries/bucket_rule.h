// From an input's time cells to buckets.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/execution/diagnostics.h"
#include "timeseries/definition.h"
#include "timeseries/report_range.h"

namespace almanac::timeseries {

// Where a row lies in time.
struct RowTime {
  Time time;
  Bucket bucket;
};

class BucketRule {
 public:
  // Serves every start, end and as_of: in a report with as_of, the buckets are days.
  BucketRule(const ReportDefinition& definition, const ReportInput& input, const Calendar& calendar);
  // Serves this range alone: rows after its as_of are skipped, and the buckets are as long as it allows.
  BucketRule(const ReportDefinition& definition, const ReportInput& input, const ReportRange& range);

  // The quick way, for a cell that was met lately; else null.
  const RowTime* recall(Value cell) const {
    const Spelling spelling = spelling_of(cell);
    const Recent& recent = recent_[spelling.hash() % kRecentCells];
    return recent.spelling == spelling ? &recent.place : nullptr;
  }
  // Null for a row to skip: one with no time, or after as_of. The result lasts until the next call.
  const RowTime* locate(Value cell, Diagnostics& diagnostics, RowKey key);

  // The days that a cell stands for, if it can be read.
  std::optional<DayWindow> days_of(Value cell) const;
  // Widens the extent by the cell's days, unless its row is one to skip. False if it cannot be read.
  bool cover(Value cell, InputExtent& extent) const;
  Day last_counted() const { return last_counted_; }
  Bucket bucket_of(DayWindow days) const;

 private:
  static constexpr std::size_t kRecentCells = 4096;

  // All of a short cell, such as a date, in a form that compares at once.
  struct Spelling {
    static constexpr std::uint32_t kInteger = 100;
    static constexpr std::uint32_t kOther = 101;

    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::uint32_t size = 0;

    bool operator==(const Spelling&) const = default;
    std::size_t hash() const { return ((head * 31 + tail) * 0x9e3779b97f4a7c15 >> 32) * 0x9e3779b97f4a7c15 >> 40; }
  };
  struct Recent {
    Spelling spelling;
    RowTime place;
  };
  struct TimeCell {
    Outcome outcome;
    Time time = {};
    DayWindow days = {};
    Unit unit = Unit::kDay;  // of the period that it names
  };

  template <class Word>
  static Spelling from_both_ends(std::string_view text) {
    Word head;
    Word tail;
    std::memcpy(&head, text.data(), sizeof head);
    std::memcpy(&tail, text.data() + text.size() - sizeof tail, sizeof tail);
    return {head, tail, static_cast<std::uint32_t>(text.size())};
  }
  static Spelling spelling_of(Value cell) {
    if (cell.is_integer()) return {static_cast<std::uint64_t>(cell.integer()), 0, Spelling::kInteger};
    if (!cell.is_text() || cell.bytes().size() < 4 || cell.bytes().size() > 16) return {0, 0, Spelling::kOther};
    return cell.bytes().size() < 8 ? from_both_ends<std::uint32_t>(cell.bytes())
                                   : from_both_ends<std::uint64_t>(cell.bytes());
  }

  TimeCell read(Value cell) const;
  bool is_ambiguous(Value cell) const;
  bool could_be_fiscal(Value cell, const TimeCell& found) const;
  void reject_bare_period(Value cell, Unit unit, Diagnostics& diagnostics, RowKey key) const;
  bool is_cut_across(DayWindow days) const;
  void complain(Value cell, const TimeCell& found, Diagnostics& diagnostics, RowKey key) const;

  const ReportInput& input_;
  Unit grain_;
  Periods fiscal_;
  Periods coarsest_;  // but in a plan, no cell may stand for days that cross the edge of one of these
  std::optional<Periods> input_unit_;
  std::vector<Periods> named_units_;   // whose names a cell may be
  std::vector<Periods> fiscal_twins_;  // in a plan by a unit that is not fiscal: the fiscal quarters and years
  bool has_own_fiscal_years_ = false;  // has some type one that is not the table's?
  bool by_day_;
  bool keeps_lengths_;
  Day last_counted_ = kLastDay;
  std::vector<Day> cuts_;

  std::vector<Recent> recent_;
  DayWindow latest_days_ = {};
  RowTime latest_ = {};
};

}  // namespace almanac::timeseries

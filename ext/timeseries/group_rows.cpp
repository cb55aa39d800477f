#include "timeseries/group_rows.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/bind/front_end.h"
#include "timeseries/comparison.h"

namespace almanac::timeseries {
namespace {

// Bounds a block's memory to about 100 MB. A group with more starts its windows afresh in each block.
constexpr std::size_t kMostValuesInBlock = std::size_t{1} << 22;

}  // namespace

GroupRows::GroupRows(const ReportDefinition& definition, const MeasureDemand& demand, Lines& lines,
                     ReportTimeline& timeline, InterruptCheck& interrupts)
    : definition_(definition),
      demand_(demand),
      lines_(lines),
      timeline_(timeline),
      interrupts_(interrupts),
      own_windows_(definition.columns.size()),
      missed_(demand.computed().size()),
      changes_(definition.columns.size()) {
  const AskedPeriods* asked = asked_periods(definition.inputs[0].table);
  fills_periods_ = asked != nullptr && asked->fills_periods;
  const std::size_t terms = definition.measures.terms().size() * definition.shown_types();
  most_rows_ = kMostValuesInBlock / (std::max(definition.columns.size(), terms) + 1) + 1;
  std::map<std::size_t, std::size_t> positions;  // by type
  for (const std::size_t position : demand.keepers()) {
    const ReportColumn& column = definition.columns[position];
    for (const std::size_t context : definition.measures.measures()[column.measure].time_contexts) {
      for (const WindowKind window : {WindowKind{column.type, context}, WindowKind{column.base_type, context}}) {
        const auto [entry, is_new] = positions.try_emplace(definition.type_of(window), windows_.size());
        if (is_new) windows_.push_back({window});
        own_windows_[position].push_back(entry->second);
      }
    }
  }
}

void GroupRows::open() {
  choose_periods();
  next_block_ = 0;
  block_ = {};
}

// Those in which some window that could keep the row holds a cell.
void GroupRows::choose_periods() {
  const std::optional<PeriodList> only = lines_.periods();
  const PeriodRun run = only ? PeriodRun{only->front(), only->back() + 1} : timeline_.periods();
  periods_.resize(windows_.empty() ? run.to - run.from : 0);
  std::iota(periods_.begin(), periods_.end(), run.from);
  for (PeriodsWithCells& each : windows_) {
    interrupts_.poll();
    each.periods.clear();
    for (std::size_t input = 0; input < definition_.inputs.size(); ++input) {
      const std::size_t known = each.periods.size();
      timeline_.find_periods(each.window, input, lines_.cells().cells(0, input), run, each.periods);
      merge_ascending(each.periods, known);
    }
    periods_.insert(periods_.end(), each.periods.begin(), each.periods.end());
    merge_ascending(periods_, periods_.size() - each.periods.size());
  }
  if (fills_periods_ && (!periods_.empty() || definition_.dimensions.empty())) {
    periods_.resize(run.to - run.from);
    std::iota(periods_.begin(), periods_.end(), run.from);
  }
  if (only) std::erase_if(periods_, [&](std::uint32_t period) { return !std::ranges::binary_search(*only, period); });
}

bool GroupRows::next() {
  do {
    if (++row_ >= block_.size() && !fill()) return false;
  } while (kept_[row_] == 0);
  return true;
}

bool GroupRows::fill() {
  block_ = PeriodList(periods_).subspan(next_block_, std::min(most_rows_, periods_.size() - next_block_));
  if (block_.empty()) return false;
  next_block_ += block_.size();
  row_ = 0;
  for (std::vector<Value>& values : changes_) values.clear();
  shown_.clear();
  lines_.evaluator().start(lines_.dimensions(), block_);
  mark_rows_to_keep();
  return true;
}

void GroupRows::write(std::span<Value> out) {
  const std::vector<std::size_t>& columns = demand_.shown();
  while (shown_.size() < columns.size()) shown_.push_back(column_values(columns[shown_.size()]));
  for (std::size_t i = 0; i < columns.size(); ++i) out[columns[i]] = shown_[i][row_];
}

Row GroupRows::column_values(std::size_t column) {
  const ReportColumn& definition = definition_.columns[column];
  const Measure& measure = definition_.measures.measures()[definition.measure];
  const Row now = lines_.evaluator().values(measure, definition.type);
  if (definition.kind == ReportColumn::Kind::kValue) return now;
  const Row base = lines_.evaluator().values(measure, definition.base_type);
  std::vector<Value>& values = changes_[column];
  for (std::size_t row = values.size(); row < now.size(); ++row)
    values.push_back(compared(definition, now[row], base[row]));
  return values;
}

// A first or last value may be text, which counts if it reads as a number.
Value GroupRows::compared(const ReportColumn& column, Value value, Value base) const {
  if (value.is_null() && base.is_null()) return {};
  const Measure& measure = definition_.measures.measures()[column.measure];
  for (Value* side : {&value, &base}) {
    if (side->is_null() && definition_.blank_as_zero) *side = Value::of_integer(0);
    if (side->has_bytes()) {
      const std::size_t input = measure.term ? definition_.measures.terms()[*measure.term].call.input : 0;
      *side = parse_number(*side, definition_.inputs[input].numbers).number;
    }
    if (side->is_null()) return {};
  }
  if (column.kind == ReportColumn::Kind::kPercent) return percent_change(value, base);
  return difference(value, base, measure.column.name);
}

bool GroupRows::has_cells(std::size_t column, std::uint32_t period) const {
  return std::ranges::any_of(own_windows_[column], [&](std::size_t window) {
    const std::vector<std::uint32_t>& periods = windows_[window].periods;
    return (!lines_.periods() && periods.size() == periods_.size()) || std::ranges::binary_search(periods, period);
  });
}

// A column that the query does not show is worked out only while some row is still in doubt. What a formula makes of
// empty windows keeps no row.
void GroupRows::mark_rows_to_keep() {
  kept_.assign(block_.size(), demand_.keepers().empty() || fills_periods_ ? 1 : 0);
  const auto is_in_doubt = [&](std::size_t column, std::size_t row) {
    return kept_[row] == 0 && has_cells(column, block_[row]);
  };
  std::size_t kept = 0;
  for (const bool are_computed : {true, false}) {
    for (const std::size_t column : demand_.keepers()) {
      if (kept == block_.size()) return;
      const std::size_t measure = definition_.columns[column].measure;
      if (demand_.computed()[measure] != are_computed) continue;
      std::size_t row = 0;
      while (row < block_.size() && !is_in_doubt(column, row)) ++row;
      if (row == block_.size()) continue;
      missed_[measure] = !are_computed;
      for (const Row values = are_computed ? column_values(column) : Row(); row < values.size(); ++row) {
        if (values[row].is_null() || !is_in_doubt(column, row)) continue;
        kept_[row] = 1;
        ++kept;
      }
    }
  }
}

}  // namespace almanac::timeseries

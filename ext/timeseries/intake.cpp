#include "timeseries/intake.h"

#include <algorithm>

#include "aggregate/grouping_sets.h"

namespace almanac::timeseries {
namespace {

// Tens of thousands of rows: the scan pushes each table out of the cache, and then one fetch serves many look-ups.
constexpr std::size_t kBytesPerBatch = std::size_t{6} << 20;

// The dimensions, the period, the sources, the other columns and the fiscal ends.
std::vector<std::size_t> scanned_columns(const Definition& definition) {
  std::vector<std::size_t> columns = definition.dimensions;
  columns.push_back(definition.period_column);
  for (const Source& source : definition.sources) columns.push_back(source.column);
  columns.insert(columns.end(), definition.others.begin(), definition.others.end());
  columns.insert(columns.end(), definition.fiscal_end_columns.begin(), definition.fiscal_end_columns.end());
  return columns;
}

}  // namespace

Intake::Intake(const Definition& definition, ExecutionContext& context, Timeline& timeline)
    : definition_(definition),
      diagnostics_(context.diagnostics()),
      timeline_(timeline),
      reach_(timeline.reach()),
      minds_times_(std::ranges::any_of(definition.measures, Track::minds_times, &Cells::Measure::kind)),
      dimension_names_(definition.input.names(definition.dimensions)),
      details_(definition.input.collations(definition.dimensions)),
      others_(definition.input, definition.others),
      cells_(definition.measures) {
  waiting_.sources.resize(definition.sources.size());
  for (const Source& source : definition.sources) {
    const Column& column = definition.input[source.column];
    counted_.push_back(source.counted ? std::make_optional<ValueNumbers>(column.collation) : std::nullopt);
  }
  const bool ordered = !definition.others.empty() || !definition.fiscal_end_columns.empty();
  context.scan({definition.input, scanned_columns(definition), ordered}, [this](Row row) { take(row); });
  add_waiting();
  waiting_ = {};
  counted_.clear();
  std::ranges::replace(fiscal_ends_, 0, 12);
  if (definition.levels.size() > 1) add_subtotals(context.interrupts());
  cells_.finish(groups(), context.interrupts());
}

void Intake::take(Row row) {
  const RowKey key{dimension_names_, row};
  const Moment* moment = timeline_.locate(row[details_.width()], key);
  if (moment == nullptr) return;
  extent_ = {std::min(extent_.first, moment->day), std::max(extent_.last, moment->day)};

  const bool in_reach = reach_.from <= moment->bucket && moment->bucket < reach_.to;
  if (in_reach) {
    waiting_.places.emplace_back() = {static_cast<std::uint32_t>(waiting_.rows), moment->bucket};
    if (minds_times_) waiting_.times.push_back(moment->instant);
  }
  const Value* cell = &row[dimension_names_.size() + 1];
  std::vector<Value>* column = waiting_.sources.data();
  for (const Source& source : definition_.sources) {
    if (!source.counted) {
      const Value number = diagnostics_.number(*cell, definition_.numbers, definition_.input[source.column].name, key);
      if (in_reach) column->push_back(number);
    } else if (in_reach) {
      column->push_back(is_missing(*cell, definition_.numbers) ? Value{} : waiting_.keep(*cell));
    }
    ++cell;
    ++column;
  }
  for (; cell != row.data() + row.size(); ++cell) waiting_.constants.push_back(waiting_.keep(*cell));
  details_.stage(row);
  ++waiting_.rows;
  waiting_.size += row.size_bytes();
  if (waiting_.size + details_.staged_bytes() >= kBytesPerBatch) add_waiting();
}

void Intake::Waiting::clear() {
  bytes.clear();
  constants.clear();
  rows = 0;
  size = 0;
  places.clear();
  times.clear();
  for (std::vector<Value>& values : sources) values.clear();
}

void Intake::add_waiting() {
  std::vector<std::uint32_t> row_groups(waiting_.rows);
  details_.insert_staged(row_groups);
  for (Cells::Place& place : waiting_.places) place.group = row_groups[place.group];
  for (std::size_t i = 0; i < counted_.size(); ++i) {
    if (std::optional<ValueNumbers>& numbers = counted_[i]) numbers->replace(waiting_.sources[i]);
  }
  cells_.add(waiting_.places, waiting_.times, waiting_.sources);
  if (!waiting_.constants.empty()) take_constants(row_groups);
  waiting_.clear();
}

void Intake::take_constants(std::span<const std::uint32_t> row_groups) {
  const std::size_t others = definition_.others.size();
  const std::size_t width = others + definition_.fiscal_end_columns.size();
  std::vector<Value> dimensions(details_.width());
  const RowKey key{dimension_names_, dimensions};
  for (std::size_t row = 0; row < row_groups.size(); ++row) {
    details_.get(row_groups[row], dimensions);
    const Row values = Row(waiting_.constants).subspan(row * width, width);
    if (others > 0) others_.add(row_groups[row], values.first(others), diagnostics_, key);
    take_fiscal_ends(row_groups[row], values.subspan(others), key);
  }
}

void Intake::take_fiscal_ends(std::uint32_t group, Row cells, RowKey key) {
  fiscal_ends_.resize(details_.size() * cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].is_blank()) continue;
    const std::string& column = definition_.input[definition_.fiscal_end_columns[i]].name;
    const ParsedNumber parsed = parse_number(cells[i], definition_.numbers);
    if (parsed.outcome == Outcome::kBlank) continue;
    std::int64_t month = 0;
    if (parsed.outcome != Outcome::kOk || !whole_number(parsed.number.number(), month) || month < 1 || month > 12) {
      diagnostics_.unreadable(cells[i], "a fiscal year's last month", column, key, "fiscal_end_column takes 1 to 12");
      continue;
    }
    std::uint8_t& known = fiscal_ends_[group * cells.size() + i];
    if (known == 0) known = static_cast<std::uint8_t>(month);
    if (known != month) diagnostics_.conflict(column, Value::of_integer(known), cells[i], key);
  }
}

// From the detail groups' cells, so a cube costs nothing per row.
void Intake::add_subtotals(InterruptCheck& interrupts) {
  GroupingSets levelled(definition_.input.collations(definition_.dimensions), definition_.levels);
  std::vector<Value> row(details_.width() + 1);
  std::vector<std::uint32_t> renumbered;  // the levelled numbers have the details among them
  std::vector<std::uint32_t> memberships;
  for (std::uint32_t detail = 0; detail < details_.size(); ++detail) {
    details_.get(detail, row);
    for (const std::uint32_t number : levelled.insert(row).subspan(1)) {
      interrupts.poll();
      if (number >= renumbered.size()) {
        renumbered.resize(number + std::size_t{1});
        renumbered[number] = groups();
        row.back() = Value::of_integer(static_cast<std::int64_t>(levelled.get(number, row)));
        totals_.add(row);
      }
      memberships.push_back(renumbered[number]);
      share_fiscal_ends(detail, renumbered[number]);
    }
  }
  cells_.add_to_totals(memberships, definition_.levels.size() - 1, interrupts);
}

void Intake::share_fiscal_ends(std::uint32_t detail, std::uint32_t total) {
  const std::size_t columns = definition_.fiscal_end_columns.size();
  for (std::size_t i = 0; i < columns; ++i) {
    const std::uint8_t month = fiscal_ends_[detail * columns + i];
    if (total * columns + i == fiscal_ends_.size()) fiscal_ends_.push_back(month);
    if (fiscal_ends_[total * columns + i] != month) fiscal_ends_[total * columns + i] = 0;
  }
}

std::uint64_t Intake::describe(std::uint32_t group, std::span<Value> out) const {
  const std::span<Value> others = out.subspan(details_.width(), definition_.others.size());
  if (group < details_.size()) {
    details_.get(group, out);
    if (!others.empty()) others_.get(group, others);
    return 0;
  }
  totals_.get(group - details_.size(), out.first(details_.width() + 1));
  const auto mask = static_cast<std::uint64_t>(out[details_.width()].integer());
  std::ranges::fill(others, Value{});
  return mask;
}

}  // namespace almanac::timeseries

#include "engine/stored/partial_scan.h"

#include <algorithm>

#include "engine/stored/cell_warnings.h"
#include "values/checksum.h"
#include "values/serialization.h"

namespace almanac {

PartialScan::PartialScan(const MeasureSet& measures, std::size_t input, const CellColumns& key, TimeReader read_time,
                         bool in_order, std::int64_t warn_limit, ExecutionContext& context)
    : key_(key),
      has_slicers_(measures.inputs()[input].has_slicers()),
      diagnostics_(context.diagnostics()),
      warn_limit_(warn_limit),
      read_time_(std::move(read_time)),
      aggregation_(measures, input, std::vector(measures.calls().size(), true), key.leading(), context),
      in_order_(in_order),
      values_(key.stored_width()) {}

void PartialScan::restrict(std::function<bool(std::int64_t)> is_unchanged, OutdatedCells outdated) {
  is_unchanged_ = std::move(is_unchanged);
  outdated_ = std::move(outdated);
}

void PartialScan::add(const Batch& batch, std::span<const std::int64_t> numbers) {
  struct Filing {
    Diagnostics& diagnostics;
    ~Filing() { diagnostics.file_in({}); }
  };
  const Filing filing{diagnostics_};
  std::size_t row = 0;
  row_cells_.assign(batch.size(), kNoState);
  diagnostics_.file_in([&]() -> Findings& { return findings_for(batch, row, numbers[row]); });
  reader().start(batch);
  for (; row < batch.size(); ++row) {
    if (reader().passes(row)) {
      add_row(batch, row, numbers[row]);
    } else if (key_.time && has_slicers_) {
      add_sliced_out(batch, row, numbers[row]);
    }
    for (const auto [findings, first] : filed_) {
      for (Warning& warning : std::span(findings->warnings).subspan(first)) warning.id = numbers[row];
    }
    filed_.clear();
  }
  aggregation_.grow(size());
  aggregation_.update(row_cells_);
}

Findings& PartialScan::findings_for(const Batch& batch, std::size_t row, std::int64_t number) {
  Findings& findings =
      findings_[row_cells_[row] != kNoState ? row_cells_[row] : cell_of(batch, row, number, kOnlyWarnings)];
  filed_.push_back({&findings, findings.warnings.size()});
  return findings;
}

void PartialScan::add_row(const Batch& batch, std::size_t row, std::int64_t number) {
  const std::optional<CellTime> when =
      key_.time ? read_time_(batch.column(key_.width())[row], reader(), row) : CellTime{};
  if (!when) return;
  require_order(batch, row, number);
  row_cells_[row] = cell_of(batch, row, number, when->time_class);
  if (row_cells_[row] != kNoState) reader().read(row, {when->time.instant, when->time.nanoseconds, number});
}

void PartialScan::add_sliced_out(const Batch& batch, std::size_t row, std::int64_t number) {
  const Diagnostics::Muted muted(diagnostics_);
  std::optional<CellTime> when;
  sqlite::problem_of([&] {
    if (reader().counts_for_extent(row)) when = read_time_(batch.column(key_.width())[row], reader(), row);
  });
  if (when) cell_of(batch, row, number, ~when->time_class);
}

void PartialScan::require_order(const Batch& batch, std::size_t row, std::int64_t number) {
  if (std::exchange(last_number_, number) == number && in_order_)
    throw OrderUnknown("a row of the main table gives several rows, and their order matters");
  for (std::size_t column = 0; !in_order_ && column < key_.width(); ++column) {
    const Value value = batch.column(column)[row];
    if (std::int64_t whole = 0; value.is_real() && whole_number(value.real(), whole))
      throw OrderUnknown("a group may be spelled as 1 or as 1.0, so the order of the rows matters");
  }
}

StateId PartialScan::cell_of(Row key, std::int64_t stripe, std::int64_t time_class) {
  bytes_.clear();
  Serializer out(bytes_);
  out.integer(time_class).integer(stripe);
  for (const Value value : key) out.value(value);
  const KeyTable::Entry entry = keys_.insert(bytes_);
  if (entry.is_new) facts_.push_back({static_cast<CellTag>(checksum(bytes_) & kMostCellTag)});
  return entry.id;
}

StateId PartialScan::cell_of(const Batch& batch, std::size_t row, std::int64_t number, std::int64_t time_class) {
  batch.get(row, values_);
  const StateId cell = cell_of(values_, stripes_.add(number), time_class);
  CellFacts& facts = facts_[cell];
  if (!is_unchanged_ || !is_unchanged_(number)) {
    entries_.push_back({number, time_class, facts.tag});
  } else if (!outdated_.contains(RowInCell{number, time_class, facts.tag})) {
    return kNoState;
  }
  if (!facts.first_row) {
    facts.first_row = number;
    stripes_.count_cell(number, 1);
  }
  return cell;
}

std::vector<RowInCell> PartialScan::take_entries(bool is_last) {
  if (!std::ranges::is_sorted(entries_)) std::ranges::sort(entries_);
  entries_.erase(std::unique(entries_.begin(), entries_.end()), entries_.end());
  const auto end = is_last || entries_.empty()
                       ? entries_.end()
                       : std::ranges::lower_bound(entries_, entries_.back().row, {}, &RowInCell::row);
  std::vector<RowInCell> taken(entries_.begin(), end);
  entries_.erase(entries_.begin(), end);
  return taken;
}

void PartialScan::absorb(const PartialCell& stored) {
  const StateId cell = cell_of(stored.key, stripes_.number_of(stored.first_row), stored.time_class);
  aggregation_.grow(size());
  aggregation_.deserialize(cell, stored.states);
  if (!stored.warnings.empty()) deserialize_findings(stored.warnings, findings_[cell]);
  std::optional<std::int64_t>& first_row = facts_[cell].first_row;
  if (first_row) stripes_.count_cell(stored.first_row, -1);
  first_row = std::min(first_row.value_or(INT64_MAX), stored.first_row);
}

std::vector<StateId> PartialScan::cells() const {
  std::vector<StateId> filled;
  for (StateId cell = 0; cell < size(); ++cell) {
    if (facts_[cell].first_row) filled.push_back(cell);
  }
  return filled;
}

std::int64_t PartialScan::describe(StateId cell, std::span<Value> key) const {
  Deserializer in(keys_.key(cell));
  const std::int64_t time_class = in.integer();
  in.integer();  // the stripe
  for (Value& value : key) value = in.value();
  return time_class;
}

PartialCell PartialScan::cell(StateId cell) {
  bytes_.clear();
  aggregation_.serialize(cell, bytes_);
  const auto found = findings_.find(cell);
  warnings_ = found == findings_.end() ? "" : serialize_findings(found->second, warn_limit_);
  return {values_, describe(cell, values_), facts_[cell].tag, *facts_[cell].first_row, bytes_, warnings_};
}

// From a sample, which is all of them where they are few.
std::size_t PartialScan::estimate_bytes() {
  constexpr std::size_t kSample = 64;
  constexpr std::size_t kBesideStates = 8;
  const std::vector<StateId> all = cells();
  const std::size_t step = all.size() / kSample + 1;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < all.size(); i += step) bytes += step * (cell(all[i]).states.size() + kBesideStates);
  return bytes;
}

}  // namespace almanac

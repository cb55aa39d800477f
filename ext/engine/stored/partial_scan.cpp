#include "engine/stored/partial_scan.h"

#include <algorithm>
#include <cassert>

namespace almanac {

void StoredKey::get_values(std::span<Value> out) const {
  Deserializer in = rest_;
  in.integer();  // the stripe
  for (Value& value : out) value = in.value();
}

PartialScan::PartialScan(const MeasureSet& measures, std::size_t input, const CellColumns& key, TimeReader read_time,
                         bool in_order, ExecutionContext& context)
    : input_(static_cast<std::int64_t>(input)),
      key_(key),
      has_slicers_(measures.inputs()[input].has_slicers()),
      diagnostics_(context.diagnostics()),
      read_time_(std::move(read_time)),
      aggregation_(measures, input, std::vector(measures.calls().size(), true), key.leading(), context),
      in_order_(in_order) {}

void PartialScan::reserve(std::string_view key) {
  assert(!last_number_);
  if (!keys_.insert(key).is_new) throw MalformedBytes();
  reserved_ = keys_.size();
  first_rows_.emplace_back();
}

void PartialScan::add(const Batch& batch, std::span<const std::int64_t> numbers) {
  struct Filing {
    Diagnostics& diagnostics;
    ~Filing() { diagnostics.file_in({}); }
  };
  const Filing filing{diagnostics_};
  std::size_t row = 0;
  std::vector<Value> dimensions(key_.dimensions.size());
  diagnostics_.file_in([&]() -> Findings& {
    batch.get(row, dimensions);
    return findings_.of(dimensions);
  });
  reader().start(batch);
  row_cells_.assign(batch.size(), kNoState);
  for (; row < batch.size(); ++row) {
    if (reader().passes(row)) {
      add_row(batch, row, numbers[row]);
    } else if (key_.time && has_slicers_) {
      add_sliced_out(batch, row, numbers[row]);
    }
  }
  aggregation_.grow(size());
  aggregation_.update(row_cells_);
}

void PartialScan::add_row(const Batch& batch, std::size_t row, std::int64_t number) {
  const std::optional<CellTime> when =
      key_.time ? read_time_(batch.column(key_.width())[row], reader(), row) : CellTime{};
  if (!when) return;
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

StateId PartialScan::cell_of(const Batch& batch, std::size_t row, std::int64_t number, std::int64_t time_class) {
  if (std::exchange(last_number_, number) == number && in_order_) {
    throw OrderUnknown("a row of the main table gives several rows, and their order matters");
  }
  bytes_.clear();
  Serializer key(bytes_);
  key.integer(input_).integer(time_class).integer(stripes_.add(number));
  for (std::size_t column = 0; column < key_.width(); ++column) {
    const Value value = batch.column(column)[row];
    if (std::int64_t whole = 0; !in_order_ && value.is_real() && whole_number(value.real(), whole)) {
      throw OrderUnknown("a group may be spelled as 1 or as 1.0, so the order of the rows matters");
    }
    key.value(value);
  }
  if (key_.keeps_time) key.value(batch.column(key_.width())[row]);
  StateId cell = kNoState;
  if (only_reserved_ && only_reserved_(number)) {
    cell = keys_.find(bytes_).value_or(kNoState);
    if (cell >= reserved_) return kNoState;
  } else {
    const KeyTable::Entry entry = keys_.insert(bytes_);
    cell = entry.id;
    if (entry.is_new) stripes_.count_cell(number, 1);
    first_rows_.resize(keys_.size());
    entries_.push_back({number, cell});
  }
  if (!first_rows_[cell]) first_rows_[cell] = number;
  return cell;
}

void PartialScan::absorb(StateId cell, const PartialCell& stored) {
  assert(!is_empty(cell));
  aggregation_.deserialize(cell, stored.states);
  stripes_.count_cell(stored.first_row, -1);
  first_rows_[cell] = std::min(*first_rows_[cell], stored.first_row);
}

PartialCell PartialScan::cell(StateId cell) {
  assert(!is_empty(cell));
  bytes_.clear();
  aggregation_.serialize(cell, bytes_);
  return {.key = keys_.key(cell), .first_row = *first_rows_[cell], .states = bytes_};
}

}  // namespace almanac

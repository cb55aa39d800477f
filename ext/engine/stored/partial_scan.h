// Combines rows of an input into cells, in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/aggregation/aggregation.h"
#include "engine/stored/cell_keys.h"
#include "engine/stored/row_map.h"
#include "engine/stored/stored_warnings.h"
#include "engine/stored/stripes.h"
#include "values/key.h"
#include "values/serialization.h"

namespace almanac {

// Rows that cannot be numbered in the way that was chosen for them.
class OrderUnknown : public Error {
 public:
  using Error::Error;
};

// A cell's key, taken apart. Throws MalformedBytes.
class StoredKey {
 public:
  explicit StoredKey(std::string_view bytes) : rest_(bytes), input_(rest_.integer()), time_class_(rest_.integer()) {}

  std::int64_t input() const { return input_; }
  std::int64_t time_class() const { return is_sliced_out() ? ~time_class_ : time_class_; }
  // Are its rows ruled out by a slicer at its default? Then only their time counts.
  bool is_sliced_out() const { return time_class_ < 0; }
  void get_values(std::span<Value> out) const;

 private:
  Deserializer rest_;
  std::int64_t input_;
  std::int64_t time_class_;
};

class PartialScan {
 public:
  // With every measure. `read_time` is needed where the key has a time. `in_order` says that the rows' numbers
  // are their order in the input.
  PartialScan(const MeasureSet& measures, std::size_t input, const CellColumns& key, TimeReader read_time,
              bool in_order, ExecutionContext& context);

  // It tells which columns the batches must have.
  ArgumentReader& reader() { return aggregation_.reader(); }
  bool keeps_order() const { return in_order_; }

  // The rows' warnings go here, and not to the context.
  GroupFindings& findings() { return findings_; }

  // Set it before any row comes.
  Stripes& stripes() { return stripes_; }

  // Numbers a cell before any row comes.
  void reserve(std::string_view key);
  // A row for which `only_reserved` holds counts in no other cell, and is not among the entries.
  void restrict(std::function<bool(std::int64_t row)> only_reserved) { only_reserved_ = std::move(only_reserved); }
  // The numbers must not fall, here or from one call to the next. Throws OrderUnknown.
  void add(const Batch& batch, std::span<const std::int64_t> numbers);
  // The rows since the last call, with the numbers of their cells here.
  std::vector<RowInCell> take_entries() { return std::exchange(entries_, {}); }

  StateId size() const { return keys_.size(); }
  bool is_empty(StateId cell) const { return !first_rows_[cell]; }
  std::string_view key(StateId cell) const { return keys_.key(cell); }
  // Adds stored rows of the same key.
  void absorb(StateId cell, const PartialCell& stored);
  // Its states last until the next call, and the rest as long as this object.
  PartialCell cell(StateId cell);

 private:
  void add_row(const Batch& batch, std::size_t row, std::int64_t number);
  void add_sliced_out(const Batch& batch, std::size_t row, std::int64_t number);
  StateId cell_of(const Batch& batch, std::size_t row, std::int64_t number, std::int64_t time_class);

  std::int64_t input_;
  CellColumns key_;
  bool has_slicers_;
  Diagnostics& diagnostics_;
  GroupFindings findings_;
  TimeReader read_time_;
  Aggregation aggregation_;
  bool in_order_;
  std::vector<StateId> row_cells_;
  StateId reserved_ = 0;
  std::function<bool(std::int64_t)> only_reserved_;
  Stripes stripes_;
  KeyTable keys_;
  std::vector<std::optional<std::int64_t>> first_rows_;
  std::vector<RowInCell> entries_;
  std::optional<std::int64_t> last_number_;
  std::string bytes_;
};

}  // namespace almanac

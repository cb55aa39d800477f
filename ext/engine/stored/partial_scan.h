// Combines rows of an input into cells, in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/aggregation/aggregation.h"
#include "engine/stored/cell_keys.h"
#include "engine/stored/outdated_cells.h"
#include "engine/stored/stripes.h"
#include "values/key.h"

namespace almanac {

// Rows that cannot be numbered in the way that was chosen for them.
class OrderUnknown : public Error {
 public:
  using Error::Error;
};

class PartialScan {
 public:
  // With every measure. `read_time` is needed where the key has a time. `in_order` says that the rows' numbers
  // are their order in the input.
  PartialScan(const MeasureSet& measures, std::size_t input, const CellColumns& key, TimeReader read_time,
              bool in_order, std::int64_t warn_limit, ExecutionContext& context);

  // It tells which columns the batches must have.
  ArgumentReader& reader() { return aggregation_.reader(); }
  bool keeps_order() const { return in_order_; }
  // Set it before any row comes.
  Stripes& stripes() { return stripes_; }

  // A row for which `is_unchanged` holds counts only in the cells that are `outdated`, and is not among the entries: a
  // join may have put it into others too, which still hold it.
  void restrict(std::function<bool(std::int64_t row)> is_unchanged, OutdatedCells outdated);
  // The numbers must not fall, here or from one call to the next. Warnings go to the cells, and not to the context.
  // Throws OrderUnknown.
  void add(const Batch& batch, std::span<const std::int64_t> numbers);
  // Of the rows since the last call, in order. Unless it is the last call, those of the latest row are kept back.
  std::vector<RowInCell> take_entries(bool is_last);
  // Adds a stored cell. Throws MalformedBytes.
  void absorb(const PartialCell& stored);

  // Cells are numbered below this, but only cells() count.
  StateId size() const { return keys_.size(); }
  std::vector<StateId> cells() const;
  // Writes the first values of its key, which last as long as this object, and returns its time class.
  std::int64_t describe(StateId cell, std::span<Value> key) const;
  // It lasts until the next call.
  PartialCell cell(StateId cell);
  // Of all the cells, once stored.
  std::size_t estimate_bytes();

 private:
  struct CellFacts {
    CellTag tag;
    std::optional<std::int64_t> first_row = {};
  };
  // Where the warnings of the present row begin.
  struct FiledWarnings {
    Findings* findings;
    std::size_t first;
  };

  void add_row(const Batch& batch, std::size_t row, std::int64_t number);
  void add_sliced_out(const Batch& batch, std::size_t row, std::int64_t number);
  void require_order(const Batch& batch, std::size_t row, std::int64_t number);
  Findings& findings_for(const Batch& batch, std::size_t row, std::int64_t number);
  // kNoState where the row does not count.
  StateId cell_of(const Batch& batch, std::size_t row, std::int64_t number, std::int64_t time_class);
  StateId cell_of(Row key, std::int64_t stripe, std::int64_t time_class);

  CellColumns key_;
  bool has_slicers_;
  Diagnostics& diagnostics_;
  std::int64_t warn_limit_;
  TimeReader read_time_;
  Aggregation aggregation_;
  bool in_order_;
  std::function<bool(std::int64_t)> is_unchanged_;
  OutdatedCells outdated_;
  Stripes stripes_;

  KeyTable keys_;  // the time class, the stripe and the values
  std::vector<CellFacts> facts_;
  std::map<StateId, Findings> findings_;  // those under kNoState are dropped
  std::vector<RowInCell> entries_;

  std::vector<StateId> row_cells_;
  std::vector<FiledWarnings> filed_;
  std::optional<std::int64_t> last_number_;
  std::vector<Value> values_;
  std::string bytes_;
  std::string warnings_;
};

}  // namespace almanac

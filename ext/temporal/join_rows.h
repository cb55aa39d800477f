// The inputs of one read of a join, in memory, with just the columns that the query and the keys need.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/scan/scan_layout.h"
#include "temporal/input_scan.h"
#include "temporal/interval_join.h"

namespace almanac {

class JoinRows {
 public:
  // `timing` lists, per input, the further columns that the operator looks at in a scan.
  JoinRows(const JoinShape& shape, const std::vector<std::vector<std::size_t>>& timing, ExecutionContext& context);

  const ScanLayout& layout(std::size_t input) const { return sides_[input].layout; }
  std::span<TimedRows> inputs() { return inputs_; }

  // Keeps the values and keys of scanned rows. Their times are for the caller to add.
  void add(std::size_t input, const Batch& batch, SelectionVector rows);

  // The key of `input` that the rows before it ask for.
  std::uint32_t sought(std::size_t input, Combination rows);
  Value value(const JoinValue& sources, Combination rows);
  // Fills in the inputs' columns.
  void write(Combination rows, std::span<Value> out);
  // Could one of those three need SQLite, to turn a number into text?
  bool runs_sql() const;

 private:
  struct LoadedInput {
    ScanLayout layout;
    KeyMatcher matcher;
    ChosenColumns keys;
    std::vector<Value> unpacked = std::vector<Value>(layout.kept_width());
    std::uint32_t unpacked_row = kNoRow;
  };

  Value as_held_by(JoinColumn declared, Value cell);

  const JoinShape& shape_;
  sqlite::Database db_;
  std::map<std::pair<std::size_t, std::size_t>, SqlCast> as_text_;  // by column, since each holds its last result
  std::vector<LoadedInput> sides_;
  std::vector<TimedRows> inputs_;
  std::vector<std::size_t> used_outputs_;
};

}  // namespace almanac

// The columns that one scan of a temporal input fetches, each once.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "engine/scan/execution_context.h"

namespace almanac {

class ScanLayout {
 public:
  // The columns in `kept` are needed after the scan. Those in `naming`, such as keys and times, tell the user which
  // row a warning is about.
  ScanLayout(const Input& input, std::span<const std::size_t> kept, std::span<const std::size_t> naming);

  ScanRequest scan(bool ordered = false) const { return {input_, columns_, ordered}; }

  // In a scanned row, and for a kept column in a kept one too.
  std::size_t position(std::size_t column) const { return positions_[column]; }
  Value cell(Row row, std::size_t column) const { return row[positions_[column]]; }

  // One of a batch. It is written to `room`.
  Row row(const Batch& batch, std::size_t row, std::vector<Value>& room) const {
    room.resize(width());
    batch.get(row, room);
    return room;
  }

  std::size_t width() const { return columns_.size(); }
  std::size_t kept_width() const { return kept_width_; }
  Row kept(Row row) const { return row.first(kept_width_); }
  RowKey key(Row row) const { return {names_, row.last(names_.size())}; }
  const Input& input() const { return input_; }

 private:
  const Input& input_;
  std::vector<std::size_t> columns_;
  std::vector<std::size_t> positions_;  // by column
  std::vector<std::string> names_;
  std::size_t kept_width_ = 0;
};

}  // namespace almanac

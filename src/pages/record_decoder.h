// From the records on a table's leaves to a batch of the values that SQLite would give for them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pages/leaf_walk.h"
#include "vector/batch.h"

namespace almanac {

// Where one column of a scan comes from.
struct StoredField {
  static constexpr std::size_t kRowid = SIZE_MAX;

  std::size_t position;      // in the record, or kRowid
  bool is_real = false;      // a whole number is then stored as an integer
  bool has_default = false;  // for the records that were written before the column was added
};

// It never changes, so threads may share one.
class RecordDecoder {
 public:
  explicit RecordDecoder(std::vector<StoredField> fields);

  // The batch's bytes are those of `rows`. False if it takes SQLite to read them: a value lies on an overflow page or
  // is a column's default, or they are more than a batch may hold. Throws DamagedPage.
  bool decode(const LeafRows& rows, Batch& batch) const;

 private:
  class Output;

  static bool decode_record(const TablePage& page, const std::uint8_t* cell, std::size_t row, Output& out);

  std::vector<StoredField> fields_;
};

}  // namespace almanac

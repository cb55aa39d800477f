// Chooses the kinds of the vectors of one column, batch after batch.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "vector/batch.h"
#include "vector/vector.h"

namespace almanac {

// Turns vectors into codes, as long as their values repeat enough for that to pay.
class DictionaryEncoder {
 public:
  DictionaryEncoder();
  DictionaryEncoder(DictionaryEncoder&&) noexcept;
  DictionaryEncoder& operator=(DictionaryEncoder&&) noexcept;
  ~DictionaryEncoder();

  // Returns `in` if it is codes already, else `out`; or null, once it has given up.
  const Vector* encode(const Vector& in, Vector& out);

 private:
  struct KnownEntries;

  bool encode_values(Row values, std::span<Code> codes);
  void encode_numbers(const Vector& in, std::span<Code> codes);

  std::unique_ptr<KnownEntries> known_;
  bool has_given_up_ = false;
};

// Gives each tagged column the kind that serves it best.
class BatchEncoder {
 public:
  // `out` borrows from `in`. Precondition: they are of one width.
  void encode(const Batch& in, Batch& out);

 private:
  struct ColumnEncoder {
    DictionaryEncoder dictionary;
    std::optional<SerialShape> ids;  // of the latest batch
    int misses = 0;                  // batches that had none

    bool narrow_ids(Row values, Vector& out);
  };

  std::vector<ColumnEncoder> columns_;
};

}  // namespace almanac

// Spares working something out again for a value that a code or a number has stood for before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "values/numbering.h"
#include "vector/vector.h"

namespace almanac {

class ValueMemo {
 public:
  // Writes a result for each of the values: any number but UINT32_MAX - 1, and always the same for one value.
  using WorkOut = std::function<void(Row values, std::span<std::uint32_t> results)>;

  // Writes the result for each of the rows. `work_out` is called at most once, with values in the order of their first
  // rows. It gets each one that it has not had before, and may get others.
  void look_up(const Vector& values, SelectionVector rows, std::span<std::uint32_t> results, const WorkOut& work_out);

  // How many numbers it remembers.
  std::size_t size() const { return numbers_.size(); }

 private:
  // A result is kept with 1 added, so that this is greater than all.
  static constexpr std::uint32_t kUnknown = UINT32_MAX;

  void number_all(const Vector& values, SelectionVector rows);
  template <class PlaceOf>
  void look_up_in(std::span<std::uint32_t> known, const PlaceOf& place_of, const Vector& values, SelectionVector rows,
                  std::span<std::uint32_t> results, const WorkOut& work_out);

  EntryMemo<std::uint32_t> by_entry_{kUnknown};
  Vector::Meaning meaning_;
  Numbering numbers_;  // of vectors with that meaning
  std::vector<std::uint32_t> by_number_;

  // For the batch at hand.
  std::vector<std::uint32_t> numbered_;
  std::vector<std::uint32_t> new_places_;
  std::vector<Value> new_values_;
  std::vector<std::uint32_t> new_results_;
};

}  // namespace almanac

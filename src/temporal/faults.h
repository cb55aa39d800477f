// The overlaps and gaps in the history of one key, in the order of their earlier row. O(1) per row and per fault.
//
//   rows     |---A---|         |---C---|
//                 |---B---|    |---D---|
//   faults        |--|    |----|-------|
//               overlap    gap  duplicate
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "intervals/timed_rows.h"

namespace almanac {

struct HistoryFault {
  enum class Kind : std::uint8_t { kOverlap, kDuplicate, kGap, kInverted, kEmpty };
  Kind kind;
  Span span;
  std::uint32_t row;
  std::uint32_t other_row = kNoRow;  // the later one
};

class HistoryFaults {
 public:
  HistoryFaults() = default;
  // `spans` is by row. No interval of `history` is empty.
  HistoryFaults(std::span<const IntervalEntry> history, std::span<const Span> spans) : rest_(history), spans_(spans) {}

  std::optional<HistoryFault> next();

 private:
  std::optional<HistoryFault> gap_before(std::uint32_t row);

  std::span<const IntervalEntry> rest_;
  std::span<const Span> spans_;
  std::size_t partner_ = 0;          // the next to pair with the first of rest_
  std::uint32_t furthest_ = kNoRow;  // of the rows so far, the first that ends last
};

}  // namespace almanac

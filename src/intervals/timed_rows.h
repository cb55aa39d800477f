// An input of a temporal operator, in memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "intervals/interval_index.h"
#include "intervals/span.h"
#include "values/row_store.h"

namespace almanac {

// push_back, for a vector that gets an item per input row. Room costs nothing until it is touched, whereas doubling
// touches all memory twice over, so it grows faster than that while it is of modest size.
template <class T>
void append_per_row(std::vector<T>& items, const T& item) {
  constexpr std::size_t kModest = 1 << 19;
  if (items.size() == items.capacity() && items.size() < kModest) items.reserve(8 * items.size());
  items.push_back(item);
}

// Where each key's rows begin if they are put in the order of their keys, and then how many rows have a key.
std::vector<std::uint32_t> key_starts(std::span<const std::uint32_t> keys);

// For an IntervalIndex: the rows that have a key, each with interval_of(row). They are dealt out by key, which spares
// the index a second copy of them.
template <class IntervalOf>
std::vector<IntervalEntry> entries_by_key(std::span<const std::uint32_t> keys, const IntervalOf& interval_of) {
  std::vector<std::uint32_t> next = key_starts(keys);
  std::vector<IntervalEntry> entries(next.back());
  for (std::uint32_t row = 0; row < keys.size(); ++row) {
    if (keys[row] != kNoKey) entries[next[keys[row]]++] = {interval_of(row), keys[row], row};
  }
  return entries;
}

// The vectors are by row, or empty where the input has no such thing.
struct TimedRows {
  RowStore values;
  std::vector<Span> spans;
  std::vector<KeyDates> dates;
  std::vector<std::uint32_t> keys;

  std::uint32_t size() const { return values.size(); }
  Span span(std::uint32_t row) const { return spans.empty() ? Span{} : spans[row]; }
  KeyDates key_dates(std::uint32_t row) const { return dates.empty() ? KeyDates{} : dates[row]; }

  // The rows that have a key, by their first key date where they have one, else by their interval. Uses up `keys`.
  IntervalIndex index(InterruptCheck& interrupts);

  // GCC drops a call to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch(std::span<const std::uint32_t> rows) const {
    for (const std::uint32_t row : rows) {
      values.prefetch(row);
      if (spans.empty()) continue;
      __builtin_prefetch(&spans[row].from);
      __builtin_prefetch(&spans[row].to);
    }
  }
};

}  // namespace almanac

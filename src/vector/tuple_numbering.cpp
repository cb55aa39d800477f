#include "vector/tuple_numbering.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "vector/runs.h"

namespace almanac {
namespace {

unsigned bits_below(std::uint32_t bound) { return bound <= 1 ? 0 : static_cast<unsigned>(std::bit_width(bound - 1)); }

}  // namespace

bool TupleNumbering::widen(std::span<const std::uint32_t> bounds) {
  bool fits = true;
  for (std::size_t i = 0; i < bounds.size(); ++i) fits &= bits_below(bounds[i]) == shifts_[i + 1] - shifts_[i];
  if (fits) return true;
  std::vector<unsigned> shifts{0};
  for (const std::uint32_t bound : bounds) shifts.push_back(shifts.back() + bits_below(bound));
  if (shifts.back() > 64) return false;
  if (!std::equal(shifts.begin(), shifts.end() - 1, shifts_.begin())) {
    numbering_.change_keys([&](std::uint64_t key) {
      std::uint64_t wider = 0;
      for (std::size_t i = 0; i < bounds.size(); ++i) wider |= std::uint64_t{part_of(key, i)} << shifts[i] % 64;
      return wider;
    });
  }
  shifts_ = std::move(shifts);
  return true;
}

void TupleNumbering::number_all(Parts parts, std::span<std::uint32_t> numbers) {
  if (parts.size() == 2 && come_in_runs(parts[0]) && come_in_runs(parts[1])) {
    const auto [low, high] = std::pair(parts[0], parts[1]);
    for (std::size_t i = 0; i < numbers.size();) {
      const std::uint32_t number = numbering_.number(std::uint64_t{high[i]} << shifts_[1] | low[i]);
      for (const auto both = std::pair(low[i], high[i]); i < numbers.size() && std::pair(low[i], high[i]) == both; ++i)
        numbers[i] = number;
    }
    return;
  }
  if (parts.size() == 2) {
    return numbering_.number_all(numbers, [low = parts[0].data(), high = parts[1].data(), shift = shifts_[1]](
                                              std::size_t i) { return std::uint64_t{high[i]} << shift | low[i]; });
  }
  keys_.assign(numbers.size(), 0);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const unsigned shift = shifts_[part] % 64;
    for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i] |= std::uint64_t{parts[part][i]} << shift;
  }
  numbering_.number_all(numbers, [keys = keys_.data()](std::size_t i) { return keys[i]; });
}

}  // namespace almanac

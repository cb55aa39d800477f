#include "aggregate/sort_key.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "aggregate/decimal.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

}  // namespace

void SortKey::add_word(std::uint64_t word) {
  for (int shift = 56; shift >= 0; shift -= 8) bytes_ += static_cast<char>(word >> shift);
}

// The nearest double, and where integers share that, how far the number is from it.
void SortKey::add_number(Value number) {
  const double nearest = number.number() + 0.0;  // -0.0 becomes 0.0
  const auto bits = std::bit_cast<std::uint64_t>(nearest);
  add_word(nearest < 0 ? ~bits : bits | kSignBit);
  if (std::abs(nearest) < 0x1p53) return;
  const Int128 rest = number.is_integer() ? number.integer() - static_cast<Int128>(nearest) : 0;
  add_word(static_cast<std::uint64_t>(rest) ^ kSignBit);
}

void SortKey::add(Value value, Collation collation, bool descending) {
  const std::size_t start = bytes_.size();
  bytes_ += static_cast<char>(value.is_real() ? Type::kInteger : value.type());
  if (value.is_number()) add_number(value);
  if (value.has_bytes()) {
    std::string_view text = value.bytes();
    if (!value.is_text()) collation = Collation::kBinary;
    if (collation == Collation::kRTrim) text = rtrim(text);
    // Two zeros end it, so a zero inside it is followed by a one.
    for (const char c : text) {
      bytes_ += collation == Collation::kNoCase ? to_lower(c) : c;
      if (c == 0) bytes_ += '\1';
    }
    bytes_.append(2, 0);
  }
  for (std::size_t i = start; descending && i < bytes_.size(); ++i) bytes_[i] = static_cast<char>(~bytes_[i]);
}

}  // namespace almanac

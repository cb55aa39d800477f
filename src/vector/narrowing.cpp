#include "vector/narrowing.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>
#include <vector>

namespace almanac {
namespace {

constexpr unsigned type_bit(Type type) { return 1U << static_cast<unsigned>(type); }

void copy_types(Row values, Vector& out) { std::ranges::transform(values, out.make_types().begin(), &Value::type); }

// It starts again whenever a value needs more places, which is nearly always one of the first.
bool narrow_decimals(Row values, Vector& out) {
  for (int scale = 0; scale <= kMostScale; ++scale) {
    const std::span<std::int64_t> numbers = out.make_decimals(values.size(), scale);
    std::size_t row = 0;
    while (row < values.size() && scale_up(values[row].is_null() ? 0 : values[row].number(), scale, numbers[row]))
      ++row;
    if (row == values.size()) return true;
  }
  return false;
}

}  // namespace

bool scale_up(double real, int scale, std::int64_t& number) {
  constexpr double kRounder = 0x1.8p52;  // adding it leaves no bit for a fraction
  const auto power = static_cast<double>(kPowersOfTen[scale]);
  const double whole = real * power + kRounder - kRounder;
  if (!(std::abs(whole) < static_cast<double>(kDecimalLimit))) return false;
  number = static_cast<std::int64_t>(whole);
  return std::bit_cast<std::uint64_t>(whole / power) == std::bit_cast<std::uint64_t>(real);
}

bool read_numeral(std::string_view text, Numeral& numeral) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > 16 || (text[0] == '0' && text.size() > 1 && text[1] != '.')) return false;
  numeral = {};
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (const auto digit = static_cast<unsigned char>(text[i] - '0'); digit < 10) {
      numeral.digits = numeral.digits * 10 + digit;
    } else {
      if (text[i] != '.' || i == 0 || i + 1 == text.size() || numeral.places > 0) return false;
      numeral.places = static_cast<int>(text.size() - i - 1);
    }
  }
  if (numeral.places > kMostScale || numeral.digits >= kDecimalLimit || (is_negative && numeral.digits == 0))
    return false;
  if (is_negative) numeral.digits = -numeral.digits;
  return true;
}

bool narrow_numbers(Row values, Vector& out) {
  unsigned types = 0;
  for (const Value value : values) types |= type_bit(value.type());
  if (types >= type_bit(Type::kText)) return false;
  if ((types & type_bit(Type::kReal)) == 0) {
    std::ranges::transform(values, out.make_integers(values.size()).begin(), &Value::integer);  // 0 for NULL
  } else if (!narrow_decimals(values, out)) {
    if ((types & type_bit(Type::kInteger)) != 0) return false;
    std::ranges::transform(values, out.make_reals(values.size()).begin(),
                           [](Value value) { return value.is_null() ? 0 : value.real(); });
  }
  if (types != type_bit(out.own_type())) copy_types(values, out);
  return true;
}

// A zero in the last place shows how many places are always written, so no numeral may have fewer.
bool narrow_numerals(Row values, Vector& out) {
  std::vector<Numeral> numerals(values.size());
  int fewest = kMostScale;
  int most = 0;
  int padded = 0;
  bool has_nulls = false;
  for (std::size_t row = 0; row < values.size(); ++row) {
    has_nulls |= values[row].is_null();
    if (values[row].is_null()) continue;
    Numeral& numeral = numerals[row];
    if (!values[row].is_text() || !read_numeral(values[row].bytes(), numeral)) return false;
    fewest = std::min(fewest, numeral.places);
    most = std::max(most, numeral.places);
    padded = std::max(padded, numeral.digits % 10 == 0 ? numeral.places : 0);
  }
  if (padded > fewest || fewest > most) return false;
  const std::span<std::int64_t> numbers = out.make_numerals(values.size(), most, fewest);
  for (std::size_t row = 0; row < values.size(); ++row) {
    const auto [digits, places] = numerals[row];
    if (std::abs(digits) >= kDecimalLimit / kPowersOfTen[kMostScale] &&
        std::abs(digits) >= kDecimalLimit / kPowersOfTen[most - places])
      return false;
    numbers[row] = digits * kPowersOfTen[most - places];
  }
  if (has_nulls) copy_types(values, out);
  return true;
}

bool narrow_times(Row values, Vector& out) {
  const auto first = std::ranges::find_if_not(values, &Value::is_null);
  if (first == values.end() || !first->is_text()) return false;
  const std::optional<TimeShape> shape = TimeShape::guess(first->bytes());
  std::int64_t count = 0;
  if (!shape || !shape->count_of(first->bytes(), count)) return false;
  const std::span<std::int64_t> counts = out.make_times(values.size(), *shape);
  bool has_nulls = false;
  // Most timestamps are of the same day as the one before.
  constexpr std::size_t kClockStart = 11;
  const bool has_plain_clock = shape->last_digit == TimeShape::LastDigit::kSecond && !shape->has_z;
  std::string_view day = first->bytes();
  std::int64_t midnight = has_plain_clock ? count - seconds_of_clock(&day[kClockStart]) : 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const Value value = values[row];
    has_nulls |= value.is_null();
    if (value.is_null()) {
      counts[row] = count;
      continue;
    }
    if (!value.is_text()) return false;
    const std::string_view text = value.bytes();
    if (!has_plain_clock || text.size() != day.size() || std::memcmp(text.data(), day.data(), kClockStart) != 0) {
      if (!shape->count_of(text, count)) return false;
      counts[row] = count;
      day = text;
      if (has_plain_clock) midnight = count - seconds_of_clock(&text[kClockStart]);
      continue;
    }
    const int seconds = seconds_of_clock(&text[kClockStart]);
    if (seconds < 0) return false;
    counts[row] = midnight + seconds;
  }
  if (has_nulls) copy_types(values, out);
  return true;
}

bool narrow_serials(Row values, const SerialShape& shape, Vector& out) {
  const std::span<std::int64_t> numbers = out.make_serials(values.size(), shape);
  bool has_nulls = false;
  for (std::size_t row = 0; row < values.size(); ++row) {
    has_nulls |= values[row].is_null();
    numbers[row] = 0;
    if (!values[row].is_null() && !shape.number_of(values[row], numbers[row])) return false;
  }
  if (has_nulls) copy_types(values, out);
  return true;
}

}  // namespace almanac

#include "vector/serial_shape.h"

#include <algorithm>
#include <charconv>

#include "values/packing.h"

namespace almanac {

std::optional<SerialShape> SerialShape::of(std::string_view prefix, std::size_t least_digits, std::string_view suffix) {
  SerialShape shape;
  if (prefix.size() + suffix.size() > shape.affixes_.size()) return std::nullopt;
  std::ranges::copy(suffix, std::ranges::copy(prefix, shape.affixes_.begin()).out);
  shape.prefix_size_ = static_cast<std::uint8_t>(prefix.size());
  shape.suffix_size_ = static_cast<std::uint8_t>(suffix.size());
  shape.least_digits_ = static_cast<std::uint8_t>(least_digits);
  return shape;
}

std::optional<SerialShape> SerialShape::guess(Row values) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr std::size_t kTried = 16;
  const auto first = std::ranges::find_if_not(values, &Value::is_null);
  const auto tried = Row(first, values.end()).first(std::min<std::size_t>(kTried, values.end() - first));
  const auto model = std::ranges::find_if(tried, [&](Value value) {
    return value.is_text() && value.bytes().find_last_of(kDigits) != std::string_view::npos;
  });
  if (model == tried.end()) return std::nullopt;
  const std::string_view text = model->bytes();
  const std::size_t end = text.find_last_of(kDigits) + 1;
  std::optional<SerialShape> shape =
      of(text.substr(0, text.find_last_not_of(kDigits, end - 1) + 1), 1, text.substr(end));
  if (!shape) return std::nullopt;
  for (const Value value : values) {
    const std::string_view digits = shape->middle_of(value);
    if (digits.size() > 1 && digits.size() <= kMostDigits && digits[0] == '0')
      return of(shape->prefix(), digits.size(), shape->suffix());
  }
  return shape;
}

inline std::string_view SerialShape::middle_of(Value value) const {
  const std::size_t around = prefix_size_ + suffix_size_;
  if (!value.is_text() || value.size() <= around) return {};
  const char* text = value.bytes().data();
  const std::size_t size = value.size() - around;
  bool differs = false;
  for (std::size_t i = 0; i < around; ++i) differs |= text[i < prefix_size_ ? i : i + size] != affixes_[i];
  return differs ? std::string_view() : std::string_view(text + prefix_size_, size);
}

bool SerialShape::number_of(Value value, std::int64_t& number) const {
  const std::string_view digits = middle_of(value);
  if (digits.size() < least_digits_ || digits.size() > kMostDigits) return false;
  if (digits.size() > least_digits_ && digits[0] == '0') return false;
  std::uint64_t read = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), read);
  number = static_cast<std::int64_t>(read);
  return end == digits.data() + digits.size();
}

std::size_t SerialShape::write(std::int64_t number, char* out) const {
  std::array<char, kMostDigits> room{};
  const std::string_view digits(room.data(), std::to_chars(room.data(), room.data() + room.size(), number).ptr);
  char* end = packing::put_bytes(out, prefix());
  for (std::size_t size = digits.size(); size < least_digits_; ++size) *end++ = '0';
  end = packing::put_bytes(end, digits);
  return static_cast<std::size_t>((suffix_size_ > 0 ? packing::put_bytes(end, suffix()) : end) - out);
}

}  // namespace almanac

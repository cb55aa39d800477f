#include "values/fields.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <span>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

enum FieldTag : char { kNullField, kTextField, kRealField, kBlobField };

char* put_big_endian(char* out, std::uint64_t number, int bytes) {
  while (bytes-- > 0) *out++ = static_cast<char>(number >> (8 * bytes));
  return out;
}

std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char c : bytes) number = number << 8 | static_cast<unsigned char>(c);
  return number;
}

char* put_header(char* out, FieldTag tag, std::size_t length) {
  *out = tag;
  return put_big_endian(out + 1, length, 4);
}

}  // namespace

Value spelled_out(Value value, Digits& digits) {
  std::int64_t whole = 0;
  if (value.is_integer()) {
    whole = value.integer();
  } else if (!value.is_real() || !whole_number(value.real(), whole)) {
    return value;
  }
  return Value::of_text({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), whole).ptr});
}

char* FieldEncoder::extend(std::size_t size) {
  const std::size_t needed = size_ + size;
  if (needed > std::max(short_.size(), long_.size())) {
    if (long_.empty()) long_.assign(short_.begin(), short_.end());
    long_.resize(2 * needed);
  }
  return (long_.empty() ? short_.data() : long_.data()) + std::exchange(size_, needed);
}

void FieldEncoder::add(Value field, Collation collation) {
  Digits digits;
  field = spelled_out(field, digits);
  if (field.is_null()) {
    *extend(1) = kNullField;
  } else if (field.is_real()) {
    put_big_endian(put_header(extend(5 + 8), kRealField, 8), std::bit_cast<std::uint64_t>(field.real()), 8);
  } else {
    std::string_view payload = field.bytes();
    if (field.is_text() && collation == Collation::kRTrim) payload = rtrim(payload);
    char* out = put_header(extend(5 + payload.size()), field.is_text() ? kTextField : kBlobField, payload.size());
    payload.copy(out, payload.size());
    if (field.is_text() && collation == Collation::kNoCase) {
      for (char& c : std::span(out, payload.size())) c = to_lower(c);
    }
  }
}

std::string_view FieldEncoder::encode(Row fields) {
  clear();
  for (const Value field : fields) add(field);
  return bytes();
}

std::vector<Value> decode_fields(std::string_view encoded) {
  std::vector<Value> fields;
  while (!encoded.empty()) {
    const char tag = encoded.front();
    if (tag == kNullField) {
      fields.emplace_back();
      encoded.remove_prefix(1);
      continue;
    }
    if (encoded.size() < 5 || encoded.size() - 5 < big_endian(encoded.substr(1, 4))) return {};
    const std::string_view payload = encoded.substr(5, static_cast<std::size_t>(big_endian(encoded.substr(1, 4))));
    fields.push_back(tag == kRealField ? Value::of_real(std::bit_cast<double>(big_endian(payload)))
                                       : Value::of_bytes(tag == kTextField ? Type::kText : Type::kBlob, payload));
    encoded.remove_prefix(5 + payload.size());
  }
  return fields;
}

bool same_field(Value a, Value b) {
  if (a.type() == b.type()) return compare(a, b) == 0;
  Digits of_a;
  Digits of_b;
  return compare(spelled_out(a, of_a), spelled_out(b, of_b)) == 0;
}

void append_hex(std::string& text, std::string_view bytes) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  for (const char c : bytes) text += {kHexDigits[(c >> 4) & 15], kHexDigits[c & 15]};
}

}  // namespace almanac

#include "keys/key_json.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>

#include "values/fields.h"
#include "values/number.h"

namespace almanac {
namespace {

// What follows a backslash, and what it stands for.
constexpr std::string_view kEscapes = "\"\\bfnrt/";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t/";

bool needs_escape(char c) { return static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\'; }

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    json += text.substr(0, plain);
    if (plain == text.size()) break;
    if (const std::size_t known = kEscaped.find(text[plain]); known != std::string_view::npos) {
      json += {'\\', kEscapes[known]};
    } else {
      json += "\\u00";
      append_hex(json, text.substr(plain, 1));
    }
    text.remove_prefix(plain + 1);
  }
  json += '"';
}

// Takes `count` hexadecimal digits from the start of `text`.
bool take_hex(std::string_view& text, std::size_t count, std::uint32_t& number) {
  if (text.size() < count) return false;
  const char* end = text.data() + count;
  if (std::from_chars(text.data(), end, number, 16).ptr != end) return false;
  text.remove_prefix(count);
  return true;
}

void append_utf8(std::string& text, char32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xff80 >> following | point >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (point >> (6 * following) & 0x3f));
}

}  // namespace

void write_key_json(Row fields, std::string& json) {
  json = '[';
  for (const Value field : fields) {
    if (json.size() > 1) json += ',';
    if (field.is_text()) {
      append_json_string(json, field.bytes());
    } else if (field.has_bytes()) {
      json += R"({"hex":")";
      append_hex(json, field.bytes());
      json += "\"}";
    } else {
      json += field.is_null() ? "null" : literal(field);
    }
  }
  json += ']';
}

Row KeyJsonReader::read(std::string_view json) {
  rest_ = json;
  fields_.clear();
  if (!take("[")) return {};
  do {
    if (!field()) return {};
  } while (take(","));
  return take("]") && take("") && rest_.empty() ? fields_ : Row{};
}

// Skips white space, and `token` if it comes next.
bool KeyJsonReader::take(std::string_view token) {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  if (!rest_.starts_with(token)) return false;
  rest_.remove_prefix(token.size());
  return true;
}

std::string& KeyJsonReader::storage() {
  if (bytes_.size() <= fields_.size()) bytes_.resize(fields_.size() + 1);
  bytes_[fields_.size()].clear();
  return bytes_[fields_.size()];
}

bool KeyJsonReader::field() {
  if (take("\"")) {
    std::string& text = storage();
    if (!string(text)) return false;
    fields_.push_back(Value::of_text(text));
  } else if (take("null")) {
    fields_.emplace_back();
  } else if (take("true")) {
    fields_.push_back(Value::of_integer(1));
  } else if (take("false")) {
    fields_.push_back(Value::of_integer(0));
  } else {
    return take("{") ? blob() : number();
  }
  return true;
}

bool KeyJsonReader::number() {
  const std::string_view text = rest_.substr(0, rest_.find_first_not_of("+-.0123456789eE"));
  rest_.remove_prefix(text.size());
  if (text == "9e999" || text == "-9e999") {
    fields_.push_back(Value::of_real(text[0] == '-' ? -HUGE_VAL : HUGE_VAL));
    return true;
  }
  // JSON has no 007, and reading it as 7 would tie two business keys together.
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.size() > 1 && digits[0] == '0' && digits.find_first_of(".eE") != 1) return false;
  fields_.push_back(with_numeric_affinity(Value::of_text(text)));
  return fields_.back().is_number();
}

bool KeyJsonReader::blob() {
  if (!take("\"hex\"") || !take(":") || !take("\"")) return false;
  std::string& bytes = storage();
  for (std::uint32_t byte = 0; take_hex(rest_, 2, byte);) bytes += static_cast<char>(byte);
  fields_.push_back(Value::of_blob(bytes));
  return take("\"") && take("}");
}

// From after the opening quote.
bool KeyJsonReader::string(std::string& text) {
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(rest_, needs_escape) - rest_.begin());
    if (plain == rest_.size()) return false;
    text += rest_.substr(0, plain);
    const char mark = rest_[plain];
    rest_.remove_prefix(plain + 1);
    if (mark == '"') return true;
    if (mark != '\\' || !escape(text)) return false;
  }
}

// From after the backslash.
bool KeyJsonReader::escape(std::string& text) {
  if (rest_.empty()) return false;
  const char letter = rest_.front();
  rest_.remove_prefix(1);
  if (const std::size_t known = kEscapes.find(letter); known != std::string_view::npos) {
    text += kEscaped[known];
    return true;
  }
  char32_t point = 0;
  if (letter != 'u' || !code_point(point)) return false;
  append_utf8(text, point);
  return true;
}

// From after \u. A surrogate needs its partner.
bool KeyJsonReader::code_point(char32_t& point) {
  std::uint32_t high = 0;
  if (!take_hex(rest_, 4, high)) return false;
  point = high;
  if (high < 0xd800 || high > 0xdfff) return true;
  if (high >= 0xdc00 || !rest_.starts_with("\\u")) return false;
  rest_.remove_prefix(2);
  std::uint32_t low = 0;
  if (!take_hex(rest_, 4, low) || low < 0xdc00 || low > 0xdfff) return false;
  point = 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
  return true;
}

}  // namespace almanac

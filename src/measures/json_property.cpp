#include "measures/json_property.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {
namespace {

bool is_plain_member(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) &&
         std::ranges::all_of(name, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
}

// Empty unless it is $.a.b, or with `takes_name` just a.
std::vector<std::string> members_of(std::string_view path, bool takes_name) {
  if (takes_name && is_plain_member(path)) return {std::string(path)};
  if (!path.starts_with("$.")) return {};
  std::vector<std::string> members;
  for (std::size_t start = 2; start <= path.size(); start += members.back().size() + 1) {
    members.emplace_back(path.substr(start, path.find('.', start) - start));
    if (!is_plain_member(members.back())) return {};
  }
  return members;
}

struct FoundProperty {
  enum class Kind : std::uint8_t {
    kValue,
    kNumeral,  // the text of a number that is no plain integer
    kUnknown,
  };
  Kind kind;
  Value value = {};
};

// Each step returns false for what it does not vouch for.
class PropertySearch {
 public:
  explicit PropertySearch(std::string_view document) : at_(document.data()), end_(at_ + document.size()) {}

  FoundProperty run(std::span<const std::string> path) {
    const bool is_sound = take('{') && object(path, 0);
    skip_space();
    return is_sound && at_ == end_ ? found_ : FoundProperty{FoundProperty::Kind::kUnknown};
  }

 private:
  static constexpr int kDeepest = 32;

  char next() const { return at_ != end_ ? *at_ : '\0'; }
  void skip_space() {
    while (next() == ' ' || next() == '\n' || next() == '\t' || next() == '\r') ++at_;
  }
  bool take(char mark) {
    if (next() != mark) skip_space();
    if (next() != mark) return false;
    ++at_;
    return true;
  }
  bool take_word(std::string_view word) {
    if (!std::string_view(at_, end_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }
  bool take_digits() {
    const char* start = at_;
    while (is_digit(next())) ++at_;
    return at_ != start;
  }

  // To the next quote, backslash or control character, eight bytes at a time.
  void skip_plain_text() {
    constexpr std::uint64_t kOnes = 0x0101010101010101;
    for (; std::endian::native == std::endian::little && end_ - at_ >= 8; at_ += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, at_, sizeof word);
      const auto below = [](std::uint64_t bytes, std::uint64_t limit) { return (bytes - kOnes * limit) & ~bytes; };
      const std::uint64_t stops =
          (below(word ^ kOnes * '"', 1) | below(word ^ kOnes * '\\', 1) | below(word, ' ')) & kOnes * 0x80;
      if (stops == 0) continue;
      at_ += std::countr_zero(stops) / 8;
      return;
    }
    while (next() != '"' && next() != '\\' && static_cast<unsigned char>(next()) >= ' ') ++at_;
  }

  // These two start after the opening quote.
  bool plain_string(std::string_view& text) {
    const char* start = at_;
    skip_plain_text();
    text = {start, at_};
    return take_word("\"");
  }
  bool any_string() {
    for (std::string_view part; !plain_string(part); ++at_) {
      if (!take_word("\\") || at_ == end_) return false;
      if (next() != 'u' && std::string_view("\"\\/bfnrt").find(next()) == std::string_view::npos) return false;
      const auto is_hex = [](char c) { return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'f'); };
      if (next() == 'u' && (end_ - at_ < 5 || !std::all_of(at_ + 1, at_ + 5, is_hex))) return false;
    }
    return true;
  }

  bool number(FoundProperty& found) {
    constexpr std::ptrdiff_t kMostDigits = 18;
    const char* start = at_;
    const char* digits = start + (take_word("-") ? 1 : 0);
    std::uint64_t size = 0;
    for (; is_digit(next()); ++at_) size = size * 10 + static_cast<std::uint64_t>(next() - '0');
    const char* whole_end = at_;
    if (at_ == digits || (*digits == '0' && at_ - digits > 1) || (take_word(".") && !take_digits())) return false;
    if (take_word("e") || take_word("E")) {
      if (next() == '+' || next() == '-') ++at_;
      if (!take_digits()) return false;
    }
    if (at_ != whole_end || at_ - digits > kMostDigits || (size == 0 && digits != start)) {
      found = {FoundProperty::Kind::kNumeral, Value::of_text({start, at_})};
    } else {
      found.value = Value::of_integer(static_cast<std::int64_t>(size) * (digits != start ? -1 : 1));
    }
    return true;
  }

  bool scalar(FoundProperty& found) {
    if (next() != 't' && next() != 'f') return next() == 'n' ? take_word("null") : number(found);
    found.value = Value::of_integer(next() == 't' ? 1 : 0);
    return take_word("true") || take_word("false");
  }

  bool wanted_value() {
    if (!take('"')) return scalar(found_);
    std::string_view text;
    const bool is_plain = plain_string(text);
    found_.value = Value::of_text(text);
    return is_plain;
  }

  // `path` is what is left of it inside the value.
  bool value(std::span<const std::string> path, int depth) {
    if (take('"')) return any_string();
    if (depth == kDeepest) return false;
    if (take_word("{")) return object(path, depth + 1);
    if (FoundProperty ignored{}; !take_word("[")) return scalar(ignored);
    if (take(']')) return true;
    do {
      if (!value({}, depth + 1)) return false;
    } while (take(','));
    return take(']');
  }

  bool object(std::span<const std::string> path, int depth) {
    if (take('}')) return true;
    bool has_member = false;
    do {
      std::string_view name;
      if (!take('"') || !plain_string(name) || !take(':')) return false;
      const bool is_on_path = !path.empty() && std::ranges::equal(name, path[0], [](char a, char b) { return a == b; });
      if (is_on_path && std::exchange(has_member, true)) return false;
      if (!(is_on_path && path.size() == 1 ? wanted_value()
                                           : value(is_on_path ? path.subspan(1) : path.first(0), depth)))
        return false;
    } while (take(','));
    return take('}');
  }

  const char* at_;
  const char* end_;
  FoundProperty found_{FoundProperty::Kind::kValue};
};

}  // namespace

std::optional<JsonProperty> JsonProperty::of_call(const Formulas& formulas, const FormulaNode& node) {
  JsonProperty property;
  property.arguments_.resize(node.operands.size());
  std::string path;
  if (node.operands.size() == 2) {
    property.arguments_[1] = formulas[node.operands[1]].constant.get();
    if (property.arguments_[1].is_text()) path = property.arguments_[1].bytes();
  }
  std::string shape;
  for (const Token& token : tokenize(node.text)) {
    if (token.kind == Token::Kind::kString) path = token.unquoted();
    shape += token.kind == Token::Kind::kString ? "'" : token.unquoted();
  }
  std::string_view call = shape;
  while (call.starts_with('(') && call.ends_with(')')) call = call.substr(1, call.size() - 2);
  if (call == "?->>'" || call == "?->>?") property.function_ = "->>";
  if (same_name(call, "json_extract(?,')") || same_name(call, "json_extract(?,?)")) property.function_ = "json_extract";
  property.path_ = members_of(path, property.function_ == "->>");
  if (property.function_.empty() || property.path_.empty()) return std::nullopt;
  return property;
}

bool JsonProperty::find_all(Row documents, const AskSqlite& ask, std::span<Value> out, Arena& bytes) {
  using enum FoundProperty::Kind;
  constexpr std::size_t kAhead = 4;
  constexpr std::size_t kMostNumerals = 65536;
  for (std::size_t row = 0; row < documents.size(); ++row) {
    // Those of a dictionary lie anywhere.
    if (row + kAhead < documents.size() && documents[row + kAhead].is_text())
      __builtin_prefetch(documents[row + kAhead].bytes().data());
    const Value document = documents[row];
    const FoundProperty found = document.is_text() ? PropertySearch(document.bytes()).run(path_)
                                                   : FoundProperty{document.is_null() ? kValue : kUnknown};
    out[row] = found.value;
    if (found.kind == kValue) continue;
    if (const auto known = found.kind == kNumeral ? numerals_.find(found.value.bytes()) : std::nullopt) {
      out[row] = numbers_[*known];
      continue;
    }
    arguments_[0] = document;
    const std::optional<Value> answer = ask(arguments_);
    if (!answer) return false;
    out[row] = bytes.keep(*answer);
    if (found.kind != kNumeral || !answer->is_number() || numbers_.size() == kMostNumerals) continue;
    numerals_.insert(found.value.bytes());
    numbers_.push_back(*answer);
  }
  return true;
}

}  // namespace almanac

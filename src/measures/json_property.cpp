#include "measures/json_property.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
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
JsonPath members_of(std::string_view path, bool takes_name) {
  if (takes_name && is_plain_member(path)) return {std::string(path)};
  if (!path.starts_with("$.")) return {};
  JsonPath members;
  for (std::size_t start = 2; start <= path.size(); start += members.back().size() + 1) {
    members.emplace_back(path.substr(start, path.find('.', start) - start));
    if (!is_plain_member(members.back())) return {};
  }
  return members;
}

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

std::optional<Value> JsonProperty::find(Value document, const AskSqlite& ask) {
  Value found;
  search_json(document, {&path_, 1}, {&found, 1});
  return found.type() == Type::kBlob ? settle(document, found, ask) : found;
}

// A numeral is asked for in a document of its own, so that the question is the same on every thread.
std::optional<Value> JsonProperty::settle(Value document, Value blob, const AskSqlite& ask) {
  constexpr std::size_t kMostNumerals = 65536;
  arguments_[0] = document;
  if (blob.size() == 0) return ask(arguments_);
  if (const std::optional<std::uint32_t> known = numerals_.find(blob.bytes())) return numbers_[*known];
  std::string alone;
  for (const std::string& member : path_) alone += "{\"" + member + "\":";
  alone.append(blob.bytes()).append(path_.size(), '}');
  arguments_[0] = Value::of_text(alone);
  const std::optional<Value> answer = ask(arguments_);
  if (answer && answer->is_number() && numbers_.size() < kMostNumerals) {
    numerals_.insert(blob.bytes());
    numbers_.push_back(*answer);
  }
  return answer;
}

Row JsonDocuments::find(const JsonPath& path, Row documents, std::uint64_t batch) {
  constexpr std::size_t kAhead = 8;
  const std::size_t rows = documents.size();
  const bool is_new = std::ranges::count(paths_, path) == 0;
  if (is_new && paths_.size() == kMostJsonPaths) paths_.clear();
  if (is_new) paths_.push_back(path);
  if (std::exchange(batch_, batch) != batch || is_new) {
    found_.resize(paths_.size() * rows);
    std::array<Value, kMostJsonPaths> room;
    const std::span found = std::span(room).first(paths_.size());
    for (std::size_t row = 0; row < rows; ++row) {
      // Those of a dictionary lie anywhere.
      if (const Value ahead = documents[std::min(row + kAhead, rows - 1)]; ahead.is_text()) {
        __builtin_prefetch(ahead.bytes().data());
        __builtin_prefetch(ahead.bytes().data() + ahead.size());
      }
      search_json(documents[row], paths_, found);
      for (std::size_t i = 0; i < found.size(); ++i) found_[i * rows + row] = found[i];
    }
  }
  return Row(found_).subspan(static_cast<std::size_t>(std::ranges::find(paths_, path) - paths_.begin()) * rows, rows);
}

}  // namespace almanac

#include "options/tokenizer.h"

#include <algorithm>

#include "values/error.h"
#include "values/text.h"
#include "values/value.h"

namespace almanac {
namespace {

bool is_word_character(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$' || static_cast<signed char>(c) < 0;
}

// The size of the white space or comment at the start of `rest`, or 0.
std::size_t ignored_size(std::string_view rest) {
  if (rest.starts_with("--")) return std::min(rest.find('\n'), rest.size());
  if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
  return static_cast<signed char>(rest.front()) >= 0 ? leading_space(rest) : 0;
}

std::size_t quoted_size(std::string_view rest) {
  const char closing = rest.front() == '[' ? ']' : rest.front();
  for (std::size_t at = rest.find(closing, 1); at != std::string_view::npos; at = rest.find(closing, at + 2)) {
    if (closing == ']' || at + 1 == rest.size() || rest[at + 1] != closing) return at + 1;
  }
  throw Error("the quote that starts " + describe(Value::of_text(rest)) + " is not closed; add " + closing);
}

Token first_token(std::string_view rest) {
  const char c = rest.front();
  if (c == '\'') return {Token::Kind::kString, rest.substr(0, quoted_size(rest))};
  if (c == '"' || c == '`' || c == '[') return {Token::Kind::kIdentifier, rest.substr(0, quoted_size(rest))};
  if (is_word_character(c)) {
    return {Token::Kind::kWord, {rest.begin(), std::ranges::find_if_not(rest, is_word_character)}};
  }
  for (const std::string_view symbol : {"->>", "->", "<=", ">=", "<>", "!=", "==", "||", "<<", ">>"}) {
    if (rest.starts_with(symbol)) return {Token::Kind::kSymbol, rest.substr(0, symbol.size())};
  }
  return {Token::Kind::kSymbol, rest.substr(0, 1)};
}

}  // namespace

bool Token::is(std::string_view word_or_symbol) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && same_name(text, word_or_symbol);
}

std::string Token::unquoted() const {
  if (kind != Kind::kString && kind != Kind::kIdentifier) return std::string(text);
  std::string content;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    content += text[i];
    if (text[i] == text.back()) ++i;
  }
  return content;
}

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  while (!source.empty()) {
    const std::size_t ignored = ignored_size(source);
    if (ignored == 0) tokens.push_back(first_token(source));
    source.remove_prefix(ignored > 0 ? ignored : tokens.back().text.size());
  }
  return tokens;
}

std::string_view source_of(Tokens tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().text.data(), tokens.back().text.data() + tokens.back().text.size()};
}

std::size_t closing_parenthesis(Tokens tokens, std::size_t open) {
  std::size_t depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].is("(")) ++depth;
    if (tokens[at].is(")") && --depth == 0) return at;
  }
  throw Error("a parenthesis is not closed in " + describe(Value::of_text(source_of(tokens))) + "; add )");
}

std::vector<Tokens> split(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> pieces;
  std::size_t start = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is(")"))
      throw Error("a ) has no ( in " + describe(Value::of_text(source_of(tokens))) + "; remove it");
    if (tokens[at].is("(")) at = closing_parenthesis(tokens, at);
    if (!tokens[at].is(separator)) continue;
    pieces.push_back(tokens.subspan(start, at - start));
    start = at + 1;
  }
  if (!tokens.empty()) pieces.push_back(tokens.subspan(start));
  return pieces;
}

std::string parenthesized(std::string_view expression) {
  const std::vector<Token> tokens = tokenize(expression);
  if (split(tokens, ";").size() != 1 || expression.find('\0') != std::string_view::npos) {
    throw Error(describe(Value::of_text(expression)) + " is not one SQL expression; write one, with no semicolon");
  }
  return "(" + std::string(source_of(tokens)) + ")";
}

}  // namespace almanac

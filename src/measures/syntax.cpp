#include "measures/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "calendar/date_parts.h"
#include "options/tokenizer.h"
#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

enum Precedence : std::uint8_t {
  kNoOperator,
  kOr,
  kAnd,
  kNot,
  kEquality,
  kOrder,
  kBits,
  kTerm,
  kFactor,
  kConcat,
  kCollate,
  kUnary
};

constexpr std::array<std::pair<Precedence, std::string_view>, 9> kInfixOperators{{
    {kOr, " or "},
    {kAnd, " and "},
    {kEquality, " = == <> != is not in between like glob regexp match isnull notnull "},
    {kOrder, " < <= > >= "},
    {kBits, " & | << >> "},
    {kTerm, " + - "},
    {kFactor, " * / % "},
    {kConcat, " || -> ->> "},
    {kCollate, " collate "},
}};

bool is_listed(const Token& token, std::string_view words) {
  return token.is(token.text) && words.find(" " + to_lower(token.text) + " ") != std::string_view::npos;
}

Syntax literal_of(Value value) { return {.kind = Syntax::Kind::kLiteral, .literal = OwnedValue(value)}; }

template <class... Operands>
Syntax node_of(Syntax::Kind kind, std::string name, Operands... operands) {
  Syntax node{kind, std::move(name)};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

class ExpressionParser {
  using enum Syntax::Kind;

 public:
  explicit ExpressionParser(std::string_view sql) : sql_(sql), tokens_(tokenize(sql)) {}

  Syntax whole() {
    Syntax tree = expression(kOr);
    if (at_ < tokens_.size()) unexpected();
    return tree;
  }

 private:
  static constexpr int kDeepest = 250;

  Syntax expression(int weakest) {
    const std::size_t first = at_;
    const int depth = depth_;
    Syntax left = prefixed();
    for (left.source = since(first); precedence() >= weakest; left.source = since(first)) {
      descend();
      left = infix(std::move(left), first);
    }
    depth_ = depth;
    return left;
  }

  Precedence precedence() const {
    for (const auto& [strength, words] : kInfixOperators) {
      if (at_ < tokens_.size() && is_listed(tokens_[at_], words)) return strength;
    }
    return kNoOperator;
  }

  Syntax prefixed() {
    descend();
    if (accept("not")) return node_of(kOperator, "not", expression(kNot));
    for (const char* sign : {"-", "+", "~"}) {
      if (accept(sign)) return node_of(kOperator, sign, expression(kUnary));
    }
    const std::size_t first = at_;
    Syntax node = primary();
    while ((peek("at") || peek("filter")) && at_ + 1 < tokens_.size() && tokens_[at_ + 1].is("(")) {
      descend();
      node.source = since(first);
      node = in_context(std::move(node));
    }
    return node;
  }

  Syntax in_context(Syntax measure) {
    Syntax node = node_of(kFiltered, "", std::move(measure));
    if (filter(node)) return node;
    expect("at");
    expect("(");
    node.kind = accept("all") ? kAtAll : kAt;
    if (node.kind == kAt) node.name = word();
    while (node.kind == kAtAll && !peek(")")) {
      if (node.operands.size() > 1) expect(",");
      node.operands.push_back({kName, word()});
    }
    expect(")");
    return node;
  }

  bool filter(Syntax& node) {
    if (!accept("filter")) return false;
    expect("(");
    expect("where");
    node.filter.push_back(expression(kOr));
    expect(")");
    return true;
  }

  std::string word() {
    if (at_ < tokens_.size() && tokens_[at_].kind == Token::Kind::kSymbol) unexpected();
    return take().unquoted();
  }

  Syntax infix(Syntax left, std::size_t first) {
    const int tighter = precedence() + 1;
    bool negated = accept("not");
    const std::string word = to_lower(take().text);
    Syntax node = node_of(kOperator, word == "==" ? "=" : (word == "!=" ? "<>" : word), std::move(left));
    if (word == "collate") return node_of(Syntax::Kind::kCollate, take().unquoted(), std::move(node.operands[0]));
    if (word == "isnull" || word == "notnull" || (negated && word == "null")) {
      negated = word != "isnull";
      node = node_of(kOperator, "is", std::move(node.operands[0]), literal_of({}));
    } else if (word == "in") {
      members(node);
    } else {
      if (word == "is") negated = accept("not") != (accept("distinct") && accept("from"));
      node.operands.push_back(expression(tighter));
      if (word == "between") expect("and");
      if (word == "between" || accept("escape")) node.operands.push_back(expression(tighter));
    }
    if (word == "like" || word == "glob" || word == "regexp" || word == "match") {
      node.kind = kCall;
      std::swap(node.operands[0], node.operands[1]);
    }
    if (std::ranges::any_of(node.operands, [](const Syntax& side) { return side.is(kQuery, ","); })) return {kQuery};
    node.source = since(first);
    return negated ? node_of(kOperator, "not", std::move(node)) : std::move(node);
  }

  void members(Syntax& in) {
    const std::size_t first = at_;
    if (peek("(") && !starts_query()) {
      for (expect("("); !accept(")");) {
        if (in.operands.size() > 1) expect(",");
        in.operands.push_back(expression(kOr));
      }
      return;
    }
    if (!peek("(")) take();
    if (accept(".")) take();
    if (peek("(")) skip_parentheses();
    in.kind = kInQuery;
    in.name = since(first);
  }

  Syntax primary() {
    if (accept("exists") || starts_query()) {
      skip_parentheses();
      return {kQuery};
    }
    if (peek("(")) return in_parentheses();
    if (accept("case")) return case_expression();
    if (accept("null")) return literal_of({});
    if (accept("?")) return {kParameter, touches() && is_digit(tokens_[at_].text[0]) ? take().unquoted() : ""};
    if (accept(":")) return {kParameter, take().unquoted()};
    if (accept("*")) return {kName, "*"};
    if (peek(".") || (at_ < tokens_.size() && is_digit(tokens_[at_].text[0]))) return number();
    const Token token = take();
    if (token.kind == Token::Kind::kString) return literal_of(Value::of_text(token.unquoted()));
    if (token.kind == Token::Kind::kSymbol || is_listed(token, " and or when then else from select as ")) {
      --at_;
      unexpected();
    }
    if (token.is("x") && touches() && tokens_[at_].kind == Token::Kind::kString) return blob(take().unquoted());
    if (token.is("true") || token.is("false"))
      return {.kind = kLiteral, .name = "truth", .literal = OwnedValue(Value::of_integer(token.is("true") ? 1 : 0))};
    if (is_listed(token, " current_date current_time current_timestamp ")) return {kCall, to_lower(token.text)};
    if (peek("(")) return token.is("cast") ? cast() : call(to_lower(token.unquoted()));
    Syntax name{kName, token.unquoted()};
    while (accept(".")) name.qualifier = std::exchange(name.name, take().unquoted());
    return name;
  }

  Syntax in_parentheses() {
    const std::size_t open = at_++;
    Syntax inner = expression(kOr);
    if (accept(")")) return inner;
    if (!peek(",")) unexpected();
    at_ = open;
    skip_parentheses();
    return {kQuery, ","};
  }

  Syntax case_expression() {
    Syntax node = peek("when") ? Syntax{kCase} : node_of(kCase, "of", expression(kOr));
    if (!peek("when")) unexpected();
    while (accept("when")) {
      node.operands.push_back(expression(kOr));
      expect("then");
      node.operands.push_back(expression(kOr));
    }
    node.operands.push_back(accept("else") ? expression(kOr) : literal_of({}));
    expect("end");
    return node;
  }

  // The type goes back into SQL, so it may be no more than words and a size.
  Syntax cast() {
    expect("(");
    Syntax node = node_of(kCast, "", expression(kOr));
    expect("as");
    while (at_ < tokens_.size() && tokens_[at_].kind == Token::Kind::kWord) node.name += std::string(take().text) + " ";
    if (peek("(")) skip_parentheses();
    expect(")");
    return node;
  }

  Syntax call(std::string name) {
    Syntax node{kCall, std::move(name)};
    const std::size_t close = closing_parenthesis(tokens_, at_++);
    node.distinct = accept("distinct");
    accept("all");
    while (at_ < close && !peek("order")) {
      if (!node.operands.empty()) expect(",");
      Syntax& argument = node.operands.emplace_back(expression(kOr));
      if (accept("per")) argument = node_of(kPer, "", std::move(argument), expression(kOr));
    }
    if (accept("order")) {
      for (expect("by"); node.order.empty() || accept(",");) node.order.push_back(order_term());
    }
    expect(")");
    filter(node);
    if (accept("over")) {
      node.windowed = true;
      peek("(") ? skip_parentheses() : static_cast<void>(take());
    }
    return node;
  }

  Syntax order_term() {
    Syntax term = node_of(kOrderTerm, "", expression(kOr));
    while (at_ < tokens_.size() && is_listed(tokens_[at_], " asc desc nulls first last "))
      term.name += " " + std::string(take().text);
    return term;
  }

  // The tokenizer cuts 1.5e-3 into 1 . 5e - 3.
  Syntax number() {
    const std::size_t first = at_;
    const bool hexadecimal = to_lower(take().text).starts_with("0x");
    while (!hexadecimal && touches()) {
      const char last = to_lower(tokens_[at_ - 1].text.back());
      const bool is_word = tokens_[at_].kind == Token::Kind::kWord;
      if (!peek(".") && !is_word && !(last == 'e' && (peek("-") || peek("+")))) break;
      ++at_;
    }
    const std::string_view text = since(first);
    Value value = with_numeric_affinity(Value::of_text(text));
    std::uint64_t bits = 0;
    if (hexadecimal && reads_as_hexadecimal(text.substr(2), bits))
      value = Value::of_integer(static_cast<std::int64_t>(bits));
    if (!value.is_number()) throw Error(std::string(text) + " is no number; correct it");
    return literal_of(value);
  }

  static Syntax blob(std::string_view digits) {
    std::string bytes;
    for (std::uint64_t byte = 0; !digits.empty(); digits.remove_prefix(2)) {
      if (digits.size() < 2 || !reads_as_hexadecimal(digits.substr(0, 2), byte)) {
        throw Error("a blob takes pairs of hexadecimal digits; correct it");
      }
      bytes += static_cast<char>(byte);
    }
    return literal_of(Value::of_blob(bytes));
  }

  static bool reads_as_hexadecimal(std::string_view digits, std::uint64_t& bits) {
    const auto [end, problem] = std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
    return problem == std::errc{} && end == digits.data() + digits.size();
  }

  bool peek(std::string_view word) const { return at_ < tokens_.size() && tokens_[at_].is(word); }
  bool accept(std::string_view word) { return peek(word) && ++at_ > 0; }
  void expect(std::string_view word) {
    if (!accept(word)) unexpected();
  }
  Token take() {
    if (at_ == tokens_.size()) unexpected();
    return tokens_[at_++];
  }
  // Does the next token follow the last with nothing between?
  bool touches() const {
    return at_ < tokens_.size() &&
           tokens_[at_].text.data() == tokens_[at_ - 1].text.data() + tokens_[at_ - 1].text.size();
  }
  bool starts_query() const {
    return peek("(") && at_ + 1 < tokens_.size() && is_listed(tokens_[at_ + 1], " select with values ");
  }
  void skip_parentheses() {
    if (!peek("(")) unexpected();
    at_ = closing_parenthesis(tokens_, at_) + 1;
  }
  std::string_view since(std::size_t first) const { return source_of(Tokens(tokens_).subspan(first, at_ - first)); }

  void descend() {
    if (++depth_ > kDeepest) throw Error("the expression is nested past the limit of 250 deep; write it in parts");
  }

  [[noreturn]] void unexpected() const {
    const std::string where = at_ < tokens_.size() ? "near " + std::string(tokens_[at_].text) : "at the end";
    throw Error("syntax error " + where + " of " + describe(Value::of_text(sql_)) + "; write one SQL expression");
  }

  std::string_view sql_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string in_sqlite_spelling(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  Splicer made(sql);
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    if (!tokens[at + 1].is("(")) continue;
    if (tokens[at].is("isnull")) made.replace(tokens[at].text, "ifnull");
    const Token& part = tokens[at + 2];
    if ((tokens[at].is("dateadd") || tokens[at].is("datediff")) && part.kind == Token::Kind::kWord &&
        tokens[at + 3].is(",") && find_date_part(part.text)) {
      made.replace(part.text, enclose(part.text, '\''));
    }
  }
  return made.result();
}

Syntax parse_expression(std::string_view sql) { return ExpressionParser(sql).whole(); }

}  // namespace almanac

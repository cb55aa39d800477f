#include "measures/select_syntax.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

using Words = std::initializer_list<std::string_view>;

[[noreturn]] void refuse(std::string_view what) { throw Error("it has " + std::string(what)); }

// The position of the first of `words` outside parentheses, or the size. A word after a dot or AS is a name.
std::size_t find_word(Tokens tokens, Words words) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const bool follows_dot = at > 1 && tokens[at - 1].is(".") && !is_digit(tokens[at - 2].text[0]);
    const bool is_name = follows_dot || (at > 0 && tokens[at - 1].is("as"));
    const bool is_operator = at > 1 && tokens[at].is("from") && tokens[at - 1].is("distinct");
    const auto is_it = [&](std::string_view word) { return tokens[at].is(word); };
    if (!is_name && !is_operator && std::ranges::any_of(words, is_it)) return at;
    if (tokens[at].is("(")) at = closing_parenthesis(tokens, at);
  }
  return tokens.size();
}

Tokens take(Tokens& tokens, std::size_t count) {
  if (count > tokens.size()) refuse("an unusual form");
  return std::exchange(tokens, tokens.subspan(count)).first(count);
}

bool accept(Tokens& tokens, std::string_view word) {
  return !tokens.empty() && tokens[0].is(word) && !take(tokens, 1).empty();
}

Tokens take_parenthesized(Tokens& tokens) {
  if (tokens.empty() || !tokens[0].is("(")) refuse("an unusual form");
  const std::size_t close = closing_parenthesis(tokens, 0);
  return take(tokens, close + 1).subspan(1, close - 1);
}

std::vector<std::string> take_names(Tokens& tokens) {
  std::vector<std::string> names;
  for (const Tokens name : split(take_parenthesized(tokens))) names.push_back(name[0].unquoted());
  return names;
}

SelectItem item_of(Tokens tokens) {
  const std::size_t size = tokens.size();
  if (size > 2 && tokens[size - 2].is("as"))
    return {parse_expression(source_of(tokens.first(size - 2))), tokens.back().unquoted()};
  try {
    return {parse_expression(source_of(tokens))};
  } catch (const Error&) {
    if (size < 2 || tokens.back().kind == Token::Kind::kSymbol) throw;
    return {parse_expression(source_of(tokens.first(size - 1))), tokens.back().unquoted()};
  }
}

FromItem from_item_of(Tokens tokens) {
  const Tokens all = tokens;
  FromItem item;
  if (!tokens.empty() && tokens[0].is("(")) {
    item.query = take_parenthesized(tokens);
  } else {
    item.name = take(tokens, 1)[0].unquoted();
    if (accept(tokens, ".")) item.schema = std::exchange(item.name, take(tokens, 1)[0].unquoted());
    item.is_function = !tokens.empty() && tokens[0].is("(");
    if (item.is_function) take_parenthesized(tokens);
  }
  item.written = source_of(all.first(all.size() - tokens.size()));
  if (accept(tokens, "as") || find_word(tokens, {"on", "using", "indexed", "not"}) > 0)
    item.alias = take(tokens, 1)[0].unquoted();
  item.has_index_hint = !take(tokens, find_word(tokens, {"on", "using"})).empty();
  if (accept(tokens, "on")) {
    item.on = parse_expression(source_of(tokens));
  } else if (accept(tokens, "using")) {
    item.shared = take_names(tokens);
  }
  return item;
}

std::vector<FromItem> from_items_of(Tokens tokens) {
  const Words joining{",", "join", "natural", "left", "inner", "cross", "outer"};
  std::vector<FromItem> items;
  do {
    bool is_left = false;
    bool is_natural = false;
    while (!tokens.empty() && find_word(tokens, joining) == 0) {
      const Token word = take(tokens, 1)[0];
      is_left |= word.is("left");
      is_natural |= word.is("natural");
      if (word.is(",") || word.is("join")) break;
    }
    items.push_back(from_item_of(take(tokens, find_word(tokens, joining))));
    items.back().is_left = is_left;
    items.back().is_natural = is_natural;
  } while (!tokens.empty());
  return items;
}

void refuse_other_clauses(Tokens query) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kClauses{{{"group", "GROUP BY"},
                                                                                    {"having", "HAVING"},
                                                                                    {"window", "a window"},
                                                                                    {"union", "UNION"},
                                                                                    {"except", "EXCEPT"},
                                                                                    {"intersect", "INTERSECT"},
                                                                                    {"order", "ORDER BY"},
                                                                                    {"limit", "LIMIT"},
                                                                                    {"right", "a right join"},
                                                                                    {"full", "a full join"}}};
  for (const auto& [word, clause] : kClauses) {
    if (find_word(query, {word}) < query.size()) refuse(clause);
  }
}

}  // namespace

NamedSelect parse_named_select(Tokens definition) {
  NamedSelect named{.name = take(definition, 1)[0].unquoted()};
  if (!accept(definition, "as")) {
    named.columns = take_names(definition);
    accept(definition, "as");
  }
  if (accept(definition, "not")) accept(definition, "materialized");
  named.is_materialized = accept(definition, "materialized");
  named.query = !definition.empty() && definition[0].is("(") ? take_parenthesized(definition) : definition;
  return named;
}

SelectSyntax parse_select(Tokens query) {
  SelectSyntax select = parse_select_for_sqlite(query);
  if (std::ranges::any_of(select.with, &NamedSelect::is_materialized)) refuse("MATERIALIZED");
  for (const FromItem& item : select.from) {
    if (item.is_function) refuse("the table-valued function " + item.name);
    if (item.has_index_hint) refuse("INDEXED BY or NOT INDEXED");
  }
  return select;
}

SelectSyntax parse_select_for_sqlite(Tokens query) {
  SelectSyntax select;
  if (accept(query, "with")) {
    accept(query, "recursive");
    for (const Tokens table : split(take(query, find_word(query, {"select", "values"}))))
      select.with.push_back(parse_named_select(table));
  }
  select.source = source_of(query);
  if (!accept(query, "select")) refuse(accept(query, "values") ? "VALUES" : "a join in parentheses");
  if (accept(query, "distinct")) refuse("DISTINCT");
  accept(query, "all");
  refuse_other_clauses(query);
  const Tokens list = take(query, find_word(query, {"from", "where"}));
  select.list = source_of(list);
  for (const Tokens item : split(list)) select.items.push_back(item_of(item));
  if (!accept(query, "from")) refuse("a SELECT with no table");
  select.from = from_items_of(take(query, find_word(query, {"where"})));
  if (accept(query, "where")) select.where = parse_expression(source_of(query));
  return select;
}

}  // namespace almanac

#include "engine/catalog/sql_references.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "values/text.h"

namespace almanac {
namespace {

using Words = std::initializer_list<std::string_view>;

bool spells(const Token& token, Words words) {
  return std::ranges::find(words, to_lower(token.unquoted())) != words.end();
}

bool is_at(Tokens tokens, std::size_t at, std::string_view word) { return at < tokens.size() && tokens[at].is(word); }

std::vector<TableReference> table_references(Tokens tokens) {
  std::vector<TableReference> found;
  std::vector<bool> in_from{false};  // by depth of parentheses
  bool table_next = false;
  bool after_in = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.is("(")) {
      table_next = table_next && !after_in;
      in_from.push_back(table_next);
      continue;
    }
    if (token.is(")") && in_from.size() > 1) in_from.pop_back();
    if (is_one_of(token, {"select", "values", "with"})) table_next = in_from.back() = false;
    if (table_next && token.kind != Token::Kind::kSymbol) {
      const bool qualified = is_at(tokens, i + 1, ".") && i + 2 < tokens.size();
      const std::size_t last = qualified ? i + 2 : i;
      found.push_back({i, last, qualified ? token.unquoted() : "", tokens[last].unquoted()});
    }
    const bool from = token.is("from") && (i == 0 || !tokens[i - 1].is("distinct"));
    if (from) in_from.back() = true;
    // WINDOW may be a name, too.
    const bool window = token.is("window") && is_at(tokens, i + 2, "as") && is_at(tokens, i + 3, "(");
    if (window || is_one_of(token, {"where", "group", "having", "order", "limit"})) in_from.back() = false;
    after_in = token.is("in");
    table_next = from || after_in || token.is("join") || (token.is(",") && in_from.back());
  }
  return found;
}

// Just past the `name [(columns)] AS [NOT] [MATERIALIZED] (query)` that starts at `at`; 0 if none does.
std::size_t end_of_common_table(Tokens tokens, std::size_t at) {
  if (is_at(tokens, ++at, "(")) at = closing_parenthesis(tokens, at) + 1;
  if (!is_at(tokens, at++, "as")) return 0;
  while (is_at(tokens, at, "not") || is_at(tokens, at, "materialized")) ++at;
  return is_at(tokens, at, "(") ? closing_parenthesis(tokens, at) + 1 : 0;
}

// A WITH clause's names hold up to the end of the parentheses around it. Returns where they are declared.
std::vector<std::size_t> mark_common_tables(Tokens tokens, std::vector<TableReference>& tables) {
  std::vector<std::size_t> declared;
  for (std::size_t with = 0; with < tokens.size(); ++with) {
    if (!tokens[with].is("with")) continue;
    std::size_t end = with;
    for (; end < tokens.size() && !tokens[end].is(")"); ++end) {
      if (tokens[end].is("(")) end = closing_parenthesis(tokens, end);
    }
    std::size_t at = with + (is_at(tokens, with + 1, "recursive") ? 2 : 1);
    for (std::size_t next = 0; (next = end_of_common_table(tokens, at)) != 0; at = next + 1) {
      declared.push_back(at);
      for (TableReference& table : tables) {
        table.is_common |= with < table.first && table.first < end && table.schema.empty() &&
                           same_name(table.name, tokens[at].unquoted());
      }
      if (!is_at(tokens, next, ",")) break;
    }
  }
  return declared;
}

bool holds_calendar_table(std::string_view options) {
  std::string text = to_lower(options);
  std::erase_if(text, [](char c) { return !is_letter(c) && c != '='; });
  return text.find("table=", text.find("calendar=")) != std::string::npos;
}

bool is_date_function(const Token& token) {
  return spells(token, {"date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff"});
}

bool names_clock(const Token& token) {
  return token.kind != Token::Kind::kWord && spells(token, {"now", "localtime", "utc"});
}

// `call` runs from the name to the closing parenthesis. SQLite flags these functions as deterministic all the same.
bool reads_clock(Tokens call) {
  const std::vector<Tokens> arguments = split(call.subspan(2, call.size() - 3));
  const std::size_t time = spells(call[0], {"strftime"}) ? 1 : 0;
  return arguments.size() <= time || arguments[time].empty() || spells(arguments[time][0], {"subsec", "subsecond"}) ||
         std::ranges::any_of(call, names_clock);
}

}  // namespace

bool is_one_of(const Token& token, Words words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

SqlReferences::SqlReferences(Tokens query) : tables(table_references(query)) {
  const std::vector<std::size_t> declared = mark_common_tables(query, tables);
  for (std::size_t i = 0; i < query.size(); ++i) {
    const Token& token = query[i];
    if (token.kind == Token::Kind::kSymbol || std::ranges::count(declared, i) > 0) continue;
    if (is_one_of(token, {"current_date", "current_time", "current_timestamp"})) clock = token.text;
    const bool after_as = i > 0 && query[i - 1].is("as");  // a type, such as DATE(8)
    names_rowid |= spells(token, {"rowid", "oid", "_rowid_"});
    names_calendar_table |= token.kind == Token::Kind::kString && holds_calendar_table(token.unquoted());
    if (token.is("regexp")) functions.emplace_back("regexp");
    if (!is_at(query, i + 1, "(") || after_as || std::ranges::count(tables, i, &TableReference::last) > 0) continue;
    functions.push_back(to_lower(token.unquoted()));
    const Tokens call = query.subspan(i, closing_parenthesis(query, i + 1) - i + 1);
    if (is_date_function(token) && reads_clock(call)) clock = source_of(call);
  }
  // The word may reach a date function through a column.
  for (std::size_t i = 0; clock.empty() && i + 1 < query.size(); ++i) {
    const bool selected = i > 0 && is_one_of(query[i - 1], {"select", ","}) && is_one_of(query[i + 1], {"as", "from"});
    if (selected && query[i].kind == Token::Kind::kString && spells(query[i], {"now"})) clock = query[i].text;
  }
}

Tokens query_of_view(Tokens create_view) {
  const auto as = std::ranges::find_if(create_view, [](const Token& token) { return token.is("as"); });
  return as == create_view.end() ? Tokens{} : Tokens(as + 1, create_view.end());
}

}  // namespace almanac

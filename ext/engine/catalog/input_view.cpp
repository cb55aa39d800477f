#include "engine/catalog/input_view.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "engine/catalog/catalog.h"
#include "options/tokenizer.h"

namespace almanac {
namespace {

constexpr std::string_view kNothing = "SELECT NULL";
constexpr std::string_view kWholeRecord = "SELECT * FROM `almanac:source`";

bool spells(Tokens tokens, std::string_view sql) {
  return std::ranges::equal(tokens, tokenize(sql), {}, &Token::text, &Token::text);
}

}  // namespace

std::string input_view_name(const std::string& operator_name, std::size_t position) {
  return operator_name + ":input" + (position == 0 ? "" : std::to_string(position + 1));
}

InputView InputView::load(sqlite::Database db, const std::string& schema, const std::string& name) {
  constexpr std::size_t kHead = 4;  // CREATE VIEW name AS
  constexpr std::size_t kOpen = 3;  // WITH name AS
  const std::string sql = catalog::definition(db, schema, "view", name);
  const std::vector<Token> tokens = tokenize(sql);
  if (tokens.size() <= kHead + kOpen) return {};
  const Tokens query = Tokens(tokens).subspan(kHead);
  if (!spells(query.first(kOpen + 1), "WITH `almanac:source` AS ("))
    return {Form::kBare, std::string(source_of(query))};
  const std::size_t close = closing_parenthesis(query, kOpen);
  const std::string record(source_of(query.subspan(kOpen + 1, close - kOpen - 1)));
  const Tokens rest = query.subspan(close + 1);
  if (spells(rest, kNothing)) return {Form::kUnread, record};
  if (spells(rest, kWholeRecord)) return {Form::kRead, record};
  return {Form::kOwnQuery, record, std::string(source_of(rest))};
}

std::string InputView::sql() const {
  if (form == Form::kBare) return record;
  const std::string rest(form == Form::kOwnQuery ? own_query : (form == Form::kRead ? kWholeRecord : kNothing));
  return "WITH `almanac:source` AS (" + record + ") " + rest;
}

}  // namespace almanac

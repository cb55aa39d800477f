#include "derive/binding/series_subquery.h"

#include "engine/formulas/sql_calls.h"
#include "values/text.h"

namespace almanac::derive {

std::string SeriesSubquery::select(const std::function<bool(const std::string&)>& is_sound) const {
  const std::vector<Token> tokens = tokenize(written);
  std::vector<bool> is_own(calls.size());
  const auto spelled = [&] {
    Splicer sql(written);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const Tokens call = Tokens(tokens).subspan(calls[i].first, calls[i].last + 1 - calls[i].first);
      if (!is_own[i]) sql.replace(source_of(call), ViewArguments::sql(calls[i].first));
    }
    return row.select(sought + sql.result(), steps);
  };
  for (std::size_t i = 0; i < calls.size(); ++i) {
    is_own[i] = calls[i].may_be_own;
    if (is_own[i]) is_own[i] = is_sound(spelled());
  }
  return spelled();
}

std::size_t end_of_call(Tokens tokens, std::size_t at) {
  const auto is = [&](std::size_t position, std::string_view word) {
    return position < tokens.size() && tokens[position].is(word);
  };
  if (tokens[at].kind != Token::Kind::kWord || !is(at + 1, "(")) return 0;
  const std::size_t close = closing_parenthesis(tokens, at + 1);
  return is(close + 1, "filter") && is(close + 2, "(") ? closing_parenthesis(tokens, close + 2) : close;
}

}  // namespace almanac::derive

#include "engine/bind/ordering.h"

#include "options/formats.h"

namespace almanac {
namespace {

// "x", "x desc" or "x asc", where x may be quoted.
SortTerm term_of(const Option& order_by, const std::string& written, Input& input) {
  const auto term = [&](std::size_t column, bool descending) {
    return SortTerm{column, input.collation(column), descending, input[column].name};
  };
  if (const std::optional<std::size_t> whole = input.find(written)) return term(*whole, false);
  const std::vector<Token> tokens = tokenize(written);
  const bool descending = tokens.size() > 1 && tokens.back().is("desc");
  const bool directed = descending || (tokens.size() > 1 && tokens.back().is("asc"));
  const Tokens name = Tokens(tokens).first(tokens.size() - (directed ? 1 : 0));
  return term(input.column(name.size() == 1 ? name[0].unquoted() : std::string(source_of(name)), order_by.name()),
              descending);
}

std::vector<std::string> written_terms(const Option& order_by, Input& input) {
  if (order_by.is_quoted()) return input.find(order_by.text()) ? std::vector{order_by.text()} : order_by.names();
  std::vector<std::string> terms;
  for (const Option& item : order_by.items()) terms.push_back(item.is_quoted() ? item.text() : item.source());
  return terms;
}

}  // namespace

std::vector<SortTerm> sort_terms(const Option* order_by, Input& input, const Options& formats) {
  if (order_by == nullptr) return {};
  // Plain numbers sort as they are, and a date beside them has no place.
  TimeFormat times = time_format(formats);
  if (times.encoding == TimeEncoding::kNumber) times.encoding = TimeEncoding::kText;
  std::vector<SortTerm> terms;
  for (const std::string& written : written_terms(*order_by, input)) {
    SortTerm& term = terms.emplace_back(term_of(*order_by, written, input));
    term.numbers = number_format(formats);
    term.times = times;
  }
  return terms;
}

}  // namespace almanac

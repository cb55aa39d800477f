#include "derive/expression.h"

#include <array>
#include <cmath>
#include <utility>

#include "derive/counter.h"
#include "derive/date_parts.h"
#include "options/tokenizer.h"
#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr std::array<std::pair<std::string_view, Measure::Kind>, 11> kMeasureNames{{
    {"count", Measure::Kind::kCount},
    {"sum", Measure::Kind::kSum},
    {"total", Measure::Kind::kTotal},
    {"avg", Measure::Kind::kAverage},
    {"min", Measure::Kind::kMin},
    {"max", Measure::Kind::kMax},
    {"first", Measure::Kind::kFirst},
    {"last", Measure::Kind::kLast},
    {"time_weighted_avg", Measure::Kind::kWeightedAverage},
    {"integral", Measure::Kind::kIntegral},
    {"counter_delta", Measure::Kind::kCounterDelta},
}};

std::string argument_call(std::size_t position) { return "derive_series_argument(" + std::to_string(position) + ")"; }

bool is_name(const Token& token) { return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kIdentifier; }

bool is_reading(Tokens tokens) {
  if (tokens.size() == 3 && same_name(tokens[0].unquoted(), "d") && tokens[1].is(".")) tokens = tokens.last(1);
  return tokens.size() == 1 &&
         (tokens[0].is("?") || (is_name(tokens[0]) && same_name(tokens[0].unquoted(), kValueAlias)));
}

// NULL unless the tokens are a number.
Value number_in(Tokens tokens) { return parse_number(Value::of_text(source_of(tokens)), {}).number; }

// name(arguments)
struct CallSite {
  std::vector<Tokens> arguments;
  std::size_t last;  // the position of its )
};

// Copies an expression, with some runs of tokens replaced.
class Rewriter {
 public:
  explicit Rewriter(std::string_view expression)
      : source_(parenthesized(expression)), tokens_(tokenize(source_)), copied_(source_.data()) {}

  Tokens tokens() const { return tokens_; }

  std::optional<CallSite> call_at(std::size_t at) const {
    if (tokens_[at].kind != Token::Kind::kWord || !tokens_[at + 1].is("(")) return std::nullopt;
    const std::size_t last = closing_parenthesis(tokens_, at + 1);
    return CallSite{split(tokens().subspan(at + 2, last - at - 2)), last};
  }

  void replace(std::size_t first, std::size_t last, std::string_view text) {
    result_.append(copied_, tokens_[first].text.data()).append(" ").append(text).append(" ");
    copied_ = tokens_[last].text.data() + tokens_[last].text.size();
  }

  // DATEADD(dd, ...) becomes DATEADD('dd', ...). Returns how many further tokens it took.
  std::size_t quote_date_part(std::size_t at) {
    if (!(tokens_[at].is("dateadd") || tokens_[at].is("datediff")) || !tokens_[at + 1].is("(")) return 0;
    if (tokens_[at + 2].kind != Token::Kind::kWord || !tokens_[at + 3].is(",")) return 0;
    date_part(tokens_[at + 2].text);
    replace(at + 2, at + 2, enclose(tokens_[at + 2].text, '\''));
    return 2;
  }

  std::string finish() { return result_ + copied_; }

 private:
  std::string source_;
  std::vector<Token> tokens_;
  const char* copied_;
  std::string result_;
};

// The method or the dip of time_weighted_avg, integral or counter_delta.
Measure with_setting(Measure measure, Tokens setting) {
  if (measure.is_weighted()) {
    measure.method = method_named(setting.size() == 1 ? setting[0].unquoted() : std::string(source_of(setting)));
    return measure;
  }
  measure.dip = dip_of(number_in(setting));
  return measure;
}

// Nothing for a call that SQL computes.
std::optional<Measure> measure_of(const Token& name, const CallSite& call, const Token& next, bool in_subquery) {
  const auto* named = std::ranges::find_if(kMeasureNames, [&](const auto& entry) { return name.is(entry.first); });
  if (named == kMeasureNames.end()) return std::nullopt;
  const bool plain = !next.is("filter") && !next.is("over");
  const std::vector<Tokens>& arguments = call.arguments;
  const bool of_reading = !arguments.empty() && is_reading(arguments[0]);
  if (named->second < Measure::Kind::kWeightedAverage) {
    if (!plain || arguments.size() != 1) return std::nullopt;
    if (name.is("count") && source_of(arguments[0]) == "*" && !in_subquery) return Measure{Measure::Kind::kRows};
    return of_reading ? std::optional(Measure{named->second}) : std::nullopt;
  }
  if (in_subquery && !of_reading) return std::nullopt;
  if (!plain || !of_reading || arguments.size() > 2) {
    throw Error(std::string(named->first) + " looks beyond the window, so it takes ? itself and no FILTER; write " +
                std::string(named->first) + "(?), and compute or filter the readings in the input");
  }
  return arguments.size() == 2 ? with_setting({named->second}, arguments[1]) : Measure{named->second};
}

// Notes the name at `at` if it can be a column of d.
void note_name(Tokens tokens, std::size_t at, ValueExpression& value) {
  if (!is_name(tokens[at]) || tokens[at + 1].is("(") || tokens[at + 1].is(".")) return;
  const bool qualified = tokens[at - 1].is(".");
  if (!qualified || same_name(tokens[at - 2].unquoted(), "d"))
    value.names.push_back({tokens[at].unquoted(), qualified});
}

}  // namespace

ValueExpression rewrite_value(std::string_view expression, std::vector<Measure>& measures) {
  Rewriter rewriter(expression);
  const Tokens tokens = rewriter.tokens();
  ValueExpression value;
  std::size_t subquery_end = 0;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at - 1].is("(") && (tokens[at].is("select") || tokens[at].is("with"))) {
      subquery_end = std::max(subquery_end, closing_parenthesis(tokens, at - 1));
    }
    const std::optional<CallSite> call = rewriter.call_at(at);
    const std::optional<Measure> measure =
        call ? measure_of(tokens[at], *call, tokens[call->last + 1], at < subquery_end) : std::nullopt;
    if (call && measure) {
      if (at == 1 && call->last + 2 == tokens.size()) value.measure = measures.size();
      value.has_measures = true;
      value.weighted |= measure->is_weighted();
      rewriter.replace(at, call->last, argument_call(measures.size()));
      measures.push_back(*measure);
      at = call->last;
    } else if (call && (tokens[at].is("first") || tokens[at].is("last"))) {
      rewriter.replace(at, at + 1, to_lower(tokens[at].text) + "_by_time(d." + std::string(kTimeAlias) + ",");
    } else if (tokens[at].is("?")) {
      rewriter.replace(at, at, "d." + std::string(kValueAlias));
      value.names.push_back({std::string(kValueAlias), true});
    } else {
      note_name(tokens, at, value);
      at += rewriter.quote_date_part(at);
    }
  }
  value.sql = rewriter.finish();
  return value;
}

DateExpression rewrite_date(std::string_view expression) {
  Rewriter rewriter(expression);
  const Tokens tokens = rewriter.tokens();
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is("?")) rewriter.replace(at, at, argument_call(0));
    at += rewriter.quote_date_part(at);
  }
  DateExpression date{rewriter.finish(), std::nullopt};
  if (tokens.size() == 3 && tokens[1].is("?")) date.shift = Duration::zero();
  const std::optional<CallSite> call = tokens[1].is("dateadd") ? rewriter.call_at(1) : std::nullopt;
  if (!call || call->last + 2 != tokens.size() || call->arguments.size() != 3) return date;
  const std::vector<Tokens>& arguments = call->arguments;
  const auto part = arguments[0].size() == 1 ? find_date_part(arguments[0][0].unquoted()) : std::nullopt;
  const Value count = number_in(arguments[1]);
  if (part && part->months == 0 && count.is_number() && source_of(arguments[2]) == "?") {
    date.shift = date_add(*part, count.number(), Instant{}) - Instant{};
  }
  return date;
}

}  // namespace almanac::derive

#include "derive/expression.h"

#include <algorithm>
#include <array>
#include <utility>

#include "calendar/date_parts.h"
#include "measures/compiler.h"
#include "options/tokenizer.h"
#include "values/error.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

using enum WindowMeasure::Kind;

constexpr std::array<std::pair<std::string_view, WindowMeasure::Kind>, 4> kTimeMeasures{
    {{"time_weighted_avg", kWeightedAverage}, {"integral", kIntegral}, {"counter_delta", kMeter}, {"delta", kMeter}}};
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTransactSqlNames{
    {{"stdev", "std_dev"}, {"stdevp", "std_dev_pop"}, {"var", "variance"}, {"varp", "variance_pop"}}};
// SQL computes these where they cannot be measures.
constexpr std::array<std::string_view, 8> kSqlAggregates{"count", "sum", "total", "avg", "min", "max", "first", "last"};

template <class Table>
auto entry_of(const Table& table, std::string_view name) {
  const auto found = std::ranges::find_if(table, [&](const auto& entry) { return same_name(entry.first, name); });
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

bool is_sql_aggregate(std::string_view name) { return std::ranges::count(kSqlAggregates, to_lower(name)) > 0; }

bool may_be_measure(std::string_view name) {
  const AggregateFunction* function = find_aggregate(name);
  return (function != nullptr && function->callable) || entry_of(kTimeMeasures, name) ||
         entry_of(kTransactSqlNames, name);
}

bool is_name(const Token& token) { return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kIdentifier; }

bool names_d(const Syntax& name, std::string_view column) {
  return name.kind == Syntax::Kind::kName && same_name(name.name, column) &&
         (name.qualifier.empty() || same_name(name.qualifier, "d"));
}

bool is_of_reading(const Syntax& call) { return !call.operands.empty() && names_d(call.operands[0], kValueAlias); }

// NULL unless the tokens are a number. In a cell (5) is minus five, but not in SQL.
Value number_in(std::string_view sql) {
  return sql.find('(') == std::string_view::npos ? parse_number(Value::of_text(sql), {}).number : Value{};
}

// name(arguments)
struct CallSite {
  std::vector<Tokens> arguments;
  std::size_t last;  // the position of its ), or of the one that ends its FILTER
  bool windowed;
};

// Copies an expression, with some runs of tokens replaced.
class TokenRewriter {
 public:
  explicit TokenRewriter(std::string_view expression)
      : source_(parenthesized(expression)), tokens_(tokenize(source_)), copied_(source_.data()) {}

  Tokens tokens() const { return tokens_; }

  std::optional<CallSite> call_at(std::size_t at) const {
    if (tokens_[at].kind != Token::Kind::kWord || !tokens_[at + 1].is("(")) return std::nullopt;
    const std::size_t last = closing_parenthesis(tokens_, at + 1);
    const bool filtered = tokens_[last + 1].is("filter") && tokens_[last + 2].is("(");
    const std::size_t end = filtered ? closing_parenthesis(tokens_, last + 2) : last;
    return CallSite{split(tokens().subspan(at + 2, last - at - 2)), end, tokens_[end + 1].is("over")};
  }

  void replace(std::size_t first, std::size_t last, std::string_view text) {
    result_.append(copied_, tokens_[first].text.data()).append(" ").append(text).append(" ");
    copied_ = tokens_[last].text.data() + tokens_[last].text.size();
  }

  std::string finish() { return result_ + copied_; }

 private:
  std::string source_;
  std::vector<Token> tokens_;
  const char* copied_;
  std::string result_;
};

// SQLite's spelling of ?, of DATEADD(dd, ...) and DATEDIFF(dd, ...), and of ISNULL(a, b). In parentheses.
std::string as_sqlite(std::string_view expression, std::string_view placeholder) {
  TokenRewriter rewriter(expression);
  const Tokens tokens = rewriter.tokens();
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at].is("?")) rewriter.replace(at, at, placeholder);
    if (!tokens[at + 1].is("(")) continue;
    if (tokens[at].is("isnull")) rewriter.replace(at, at, "ifnull");
    if ((tokens[at].is("dateadd") || tokens[at].is("datediff")) && tokens[at + 2].kind == Token::Kind::kWord &&
        tokens[at + 3].is(",")) {
      date_part(tokens[at + 2].text);
      rewriter.replace(at + 2, at + 2, enclose(tokens[at + 2].text, '\''));
    }
  }
  return rewriter.finish();
}

// Calls note(name, qualified) for each name from `first` to `last` that can be a column of d.
template <class Note>
void each_name(Tokens tokens, std::size_t first, std::size_t last, const Note& note) {
  for (std::size_t at = first; at <= last; ++at) {
    if (!is_name(tokens[at]) || tokens[at + 1].is("(") || tokens[at + 1].is(".")) continue;
    const bool qualified = tokens[at - 1].is(".");
    if (!qualified || same_name(tokens[at - 2].unquoted(), "d")) note(tokens[at].unquoted(), qualified);
  }
}

bool is_alias(std::string_view name) { return same_name(name, kValueAlias) || same_name(name, kTimeAlias); }

// Is what follows the ( of a call just the reading, or *?
bool is_plain(Tokens inside) {
  if (inside.size() == 3 && inside[1].is(".")) inside = inside.last(1);
  return inside.size() == 1 && (inside[0].is("*") || same_name(inside[0].unquoted(), kValueAlias));
}

// Is the call at `at`, inside a subquery, one that SQL may take as an aggregate of that subquery's own table? The usual
// table of readings has a column datum_value too.
bool may_aggregate_own_table(Tokens tokens, std::size_t at) {
  if (tokens[at].is("first") || tokens[at].is("last") || entry_of(kTimeMeasures, tokens[at].text)) return false;
  if (tokens[at + 3].is(".")) return false;
  for (std::size_t depth = 0; at-- > 0;) {
    const Token& token = tokens[at];
    if (token.is(")")) ++depth;
    if (depth == 0 && (token.is("from") || token.is("where"))) return false;
    if (depth == 0 && (token.is("select") || token.is("having") || token.is("by"))) return true;
    if (depth > 0 && token.is("(")) --depth;
  }
  return false;
}

// Compiles what is written of one reading.
class ReadingCompiler final : public FormulaCompiler {
 public:
  // Subqueries are numbered as they are written in `whole`, since a view holds them under those numbers.
  ReadingCompiler(ValueProgram& program, const ValueCompiler::FindColumn& find_column, const Syntax& whole)
      : FormulaCompiler(program.formulas), program_(program), find_column_(find_column) {
    whole.walk([&](const Syntax& part) {
      const bool is_query = part.kind == Syntax::Kind::kQuery || part.kind == Syntax::Kind::kInQuery;
      if (is_query && std::ranges::count(program.queries, part.source) == 0) program.queries.emplace_back(part.source);
      return !is_query;
    });
  }

 private:
  NodeId resolve(const Syntax& name) override {
    using enum FormulaNode::Kind;
    if (names_d(name, kValueAlias)) return formulas_.add({.kind = kSlot, .detail = kValueSlot, .is_number = true});
    if (names_d(name, kTimeAlias)) return formulas_.add({.kind = kSlot, .detail = kTimeSlot, .text = name.name});
    if (std::optional<FormulaNode> column = names_d(name, name.name) ? find_column_(name.name, false) : std::nullopt) {
      return formulas_.add(std::move(*column));
    }
    throw Error(std::string(name.source) + " is no column of the readings; write ? or d.<column>");
  }

  NodeId subquery(const Syntax& query) override {
    if (to_lower(query.source).find("derive_series_readings") != std::string::npos) {
      throw Error("derive_series_readings holds no window where one reading is meant; read another table");
    }
    const auto number =
        static_cast<std::size_t>(std::ranges::find(program_.queries, query.source) - program_.queries.begin());
    return formulas_.add({.kind = FormulaNode::Kind::kSlot,
                          .detail = kFirstQuerySlot + number,
                          .text = std::string(query.source),
                          .is_column = true});
  }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    const bool is_extreme = call.name == "min" || call.name == "max";
    if (!may_be_measure(call.name) || (is_extreme && call.operands.size() > 1)) return std::nullopt;
    throw Error(call.name + " stands where one reading is meant; derive it first, and read that series as the input");
  }

  bool calling(const Syntax& /*call*/) override { return true; }

  void comparing(const FormulaNode& slot) override {
    if (slot.is_column && slot.detail < kFirstQuerySlot) program_.compared.push_back(slot.detail);
  }

  ValueProgram& program_;
  const ValueCompiler::FindColumn& find_column_;
};

std::optional<WindowMeasure> time_measure(WindowMeasure::Kind kind, const Syntax& call, bool in_subquery) {
  const bool is_delta = call.name == "delta";
  if ((in_subquery && !is_of_reading(call)) || (is_delta && call.operands.size() != 1)) return std::nullopt;
  if (!is_of_reading(call) || !call.filter.empty() || call.windowed || call.distinct || call.operands.size() > 2) {
    throw Error(call.name + " looks beyond the window, so it takes ? itself and no FILTER; write " + call.name +
                "(?), and filter the readings with the option where, or compute them in the input");
  }
  const WindowMeasure measure{.kind = kind, .meter = {.falls = is_delta}};
  if (call.operands.size() == 1) return measure;
  const std::vector<Token> setting = tokenize(call.operands[1].source);
  return with_setting(measure,
                      Value::of_text(setting.size() == 1 ? setting[0].unquoted() : std::string(source_of(setting))));
}

}  // namespace

ValueCompiler::ValueCompiler(ValueProgram& program, std::vector<WindowMeasure>& measures, FindColumn find_column)
    : program_(program), measures_(measures), find_column_(std::move(find_column)) {}

// In a subquery, an aggregate is the window's only if it is plainly one of the reading.
std::optional<WindowMeasure> ValueCompiler::aggregate_of(const Syntax& call, const std::string& written,
                                                         bool in_subquery) {
  const AggregateFunction* function = aggregate_called(call);
  if (function == nullptr || call.windowed) return std::nullopt;
  const bool in_sql = is_sql_aggregate(written);
  const bool of_rows = function->argument == AggregateFunction::Argument::kRow;
  const bool plain =
      call.filter.empty() && !call.distinct && (of_rows ? !in_subquery && !call.operands.empty() : is_of_reading(call));
  if ((in_subquery || written == "total") && !plain) return std::nullopt;
  if (program_.first_release && !(plain && in_sql && call.operands.size() == 1)) return std::nullopt;
  if (function->looks_back) throw Error(written + " needs all earlier rows; use it in timeseries");
  const ValueProgram before = program_;
  try {
    ReadingCompiler row(program_, find_column_, call);
    AggregateCall made = compile_call(*function, call, row);
    // Numbers need no sort keys.
    if (function->key == AggregateFunction::Key::kOrderOfValue && program_.formulas[made.value].is_number) {
      made.function = find_aggregate(call.name == "min" ? "least_number" : "greatest_number");
      made.key.reset();
    }
    return WindowMeasure{.call = std::move(made)};
  } catch (const Error&) {
    if (!in_sql) throw;
    program_ = before;
    return std::nullopt;
  }
}

// Nothing for a call that SQL computes.
std::optional<WindowMeasure> ValueCompiler::measure_of(std::string_view call, bool in_subquery) {
  const std::string written = to_lower(tokenize(call).front().text);
  std::optional<Syntax> syntax;
  try {
    syntax = parse_expression(call);
  } catch (const Error&) {
    return std::nullopt;  // SQLite reads it, or says what is wrong
  }
  if (const auto kind = entry_of(kTimeMeasures, written)) {
    return program_.first_release && written == "delta" ? std::nullopt : time_measure(*kind, *syntax, in_subquery);
  }
  syntax->name = entry_of(kTransactSqlNames, written).value_or(written);
  return aggregate_of(*syntax, written, in_subquery);
}

void ValueCompiler::add_value(std::string_view expression) {
  const std::size_t measures = measures_.size();
  ValueExpression value = split_value(expression, false);
  if (!value.bare_names.empty() && value.aggregates_columns) {
    measures_.resize(measures);
    value = split_value(expression, true);
  }
  program_.is_scalar &= std::ranges::none_of(tokenize(value.sql), [](const Token& token) {
    return token.is("select") || token.is("values") || token.is("in") || token.is("over");
  });
  program_.expressions.push_back(std::move(value));
}

// SQL takes a bare column from the row of its min or max. With `keeps_extremes`, those of columns stay in it for that.
ValueExpression ValueCompiler::split_value(std::string_view expression, bool keeps_extremes) {
  const std::string sql = as_sqlite(expression, "d." + std::string(kValueAlias));
  TokenRewriter rewriter(std::string_view(sql).substr(1, sql.size() - 2));
  const Tokens tokens = rewriter.tokens();
  const auto note_column = [&](const std::string& name, bool qualified) {
    return is_alias(name) || find_column_(name, qualified).has_value();
  };
  ValueExpression value;
  std::size_t subquery_end = 0;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    if (tokens[at - 1].is("(") && (tokens[at].is("select") || tokens[at].is("with"))) {
      subquery_end = std::max(subquery_end, closing_parenthesis(tokens, at - 1));
    }
    const std::optional<CallSite> call = may_be_measure(tokens[at].text) ? rewriter.call_at(at) : std::nullopt;
    if (!call) {
      each_name(tokens, at, at, [&](const std::string& name, bool qualified) {
        if (note_column(name, qualified) && (qualified || is_alias(name) || at >= subquery_end))
          value.bare_names.push_back(name);
      });
      continue;
    }
    const bool is_whole = at == 1 && call->last + 2 == tokens.size();
    value.is_count |= is_whole && tokens[at].is("count");
    if (!entry_of(kTimeMeasures, tokens[at].text)) each_name(tokens, at, call->last, note_column);
    const std::string written(source_of(tokens.subspan(at, call->last - at + 1)));
    if (std::optional<WindowMeasure> measure =
            measure_of(written + (call->windowed ? " OVER ()" : ""), at < subquery_end)) {
      const std::size_t number = measures_.size();
      measures_.push_back(std::move(*measure));
      // One that is left to SQL takes a number too, since views that are already stored go by the numbers.
      if (at < subquery_end && may_aggregate_own_table(tokens, at)) {
        at = call->last;
        continue;
      }
      if (is_whole) value.measure = number;
      value.has_measures = true;
      value.weighted |= measures_.back().is_weighted();
      const bool of_columns =
          is_sql_aggregate(tokens[at].text) && !is_plain(tokens.subspan(at + 2, call->last - at - 2));
      value.aggregates_columns |= of_columns;
      const std::string result = "almanac_argument(" + std::to_string(number) + ")";
      const bool stays = keeps_extremes && of_columns && (tokens[at].is("min") || tokens[at].is("max"));
      rewriter.replace(at, call->last,
                       stays ? "iif(" + join(std::vector{written + " IS NULL", result, result}) + ")" : result);
      at = call->last;
      continue;
    }
    // Any other name was a function of the application's.
    (is_sql_aggregate(tokens[at].text) ? program_.leaves_aggregates : program_.calls_namesakes) = true;
    if (tokens[at].is("first") || tokens[at].is("last")) {
      rewriter.replace(at, at + 1, to_lower(tokens[at].text) + "_by_time(d." + std::string(kTimeAlias) + ",");
    }
  }
  value.sql = rewriter.finish();
  return value;
}

void ValueCompiler::set_where(std::string_view condition) {
  const std::string sql = as_sqlite(condition, "d." + std::string(kValueAlias));
  const std::vector<Token> tokens = tokenize(sql);
  each_name(tokens, 1, tokens.size() - 2, [&](const std::string& name, bool qualified) {
    if (!is_alias(name)) find_column_(name, qualified);
  });
  const Syntax syntax = parse_expression(sql);
  program_.where = ReadingCompiler(program_, find_column_, syntax).number(syntax);
}

bool reads_tables(std::string_view sql) {
  const std::vector<Token> tokens = tokenize(sql);
  return std::ranges::adjacent_find(tokens, [](const Token& token, const Token& next) {
           return token.is("select") || (token.is("in") && !next.is("("));
         }) != tokens.end();
}

DateExpression rewrite_date(std::string_view expression) {
  const TokenRewriter rewriter(expression);
  const Tokens tokens = rewriter.tokens();
  DateExpression date{as_sqlite(expression, "derive_series_argument(0)"), std::nullopt};
  if (tokens.size() == 3 && tokens[1].is("?")) date.shift = Duration::zero();
  const std::optional<CallSite> call = tokens[1].is("dateadd") ? rewriter.call_at(1) : std::nullopt;
  if (!call || call->last + 2 != tokens.size() || call->arguments.size() != 3) return date;
  const std::vector<Tokens>& arguments = call->arguments;
  const auto part = arguments[0].size() == 1 ? find_date_part(arguments[0][0].unquoted()) : std::nullopt;
  const Value count = number_in(source_of(arguments[1]));
  if (part && part->months == 0 && count.is_number() && source_of(arguments[2]) == "?") {
    date.shift = date_add(*part, count.number(), Instant{}) - Instant{};
  }
  return date;
}

}  // namespace almanac::derive

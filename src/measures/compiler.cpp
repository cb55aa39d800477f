#include "measures/compiler.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <utility>

#include "calendar/date_parts.h"
#include "measures/time_comparison.h"
#include "options/tokenizer.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

using Operation = FormulaNode::Kind;

constexpr std::array<std::pair<std::string_view, Operation>, 6> kNumericOperators{{{"+", Operation::kAdd},
                                                                                   {"-", Operation::kSubtract},
                                                                                   {"*", Operation::kMultiply},
                                                                                   {"/", Operation::kDivide},
                                                                                   {"and", Operation::kAnd},
                                                                                   {"or", Operation::kOr}}};

constexpr std::array<std::pair<std::string_view, std::size_t>, 7> kComparisons{{
    {"=", FormulaNode::kEqual},
    {"<>", FormulaNode::kLess | FormulaNode::kGreater},
    {"<", FormulaNode::kLess | FormulaNode::kNumerals},
    {"<=", FormulaNode::kLess | FormulaNode::kEqual | FormulaNode::kNumerals},
    {">", FormulaNode::kGreater | FormulaNode::kNumerals},
    {">=", FormulaNode::kGreater | FormulaNode::kEqual | FormulaNode::kNumerals},
    {"is", FormulaNode::kEqual | FormulaNode::kNullsCompare},
}};

std::size_t outcomes_of(std::string_view symbol) {
  const auto found = std::ranges::find(kComparisons, symbol, [](const auto& entry) { return entry.first; });
  return found == kComparisons.end() ? 0 : found->second;
}

// SQLite's functions of numbers. By themselves they would take '1,5' for 1, or for NULL.
bool takes_numbers(const std::string& function) {
  constexpr std::string_view kNames =
      " abs round sign ceil ceiling floor trunc mod pow power sqrt exp ln log log2 log10 degrees radians"
      " sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh ";
  return kNames.find(" " + function + " ") != std::string_view::npos;
}

// Does printf take this argument as a number? Only a format that is written out tells.
bool prints_number(const Syntax& call, std::size_t argument) {
  if (call.name != "printf" && call.name != "format") return false;
  const Value written = call.operands[0].literal.get();
  const std::string_view format = written.is_text() ? written.bytes() : "";
  std::string conversions = "s";  // a letter for each argument
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    const std::size_t end = format.find_first_not_of("-+ #!,.0123456789*l", at + 1);
    if (end == std::string_view::npos) break;
    conversions.append(static_cast<std::size_t>(std::ranges::count(format.substr(at, end - at), '*')), 'd');
    if (format[end] != '%' && format[end] != 'n') conversions += format[end];
    at = end;
  }
  return argument < conversions.size() &&
         std::string_view("diufeEgGxXo").find(conversions[argument]) != std::string_view::npos;
}

Collation collation_named(const std::string& name) {
  for (const Collation collation : {Collation::kBinary, Collation::kNoCase, Collation::kRTrim}) {
    if (same_name(name, keyword(collation))) return collation;
  }
  throw Error("the collation " + name + " is not built in; use BINARY, NOCASE or RTRIM");
}

// As in SQL, the leftmost COLLATE anywhere in an expression holds for all of it.
std::optional<Collation> written_collation(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::kCollate) return collation_named(syntax.name);
  for (const Syntax& operand : syntax.operands) {
    if (const std::optional<Collation> collation = written_collation(operand)) return collation;
  }
  return std::nullopt;
}

// A column keeps its collation through CAST and a plus sign, and through nothing else.
const Syntax& without_casts(const Syntax& syntax) {
  const bool is_plus = syntax.is(Syntax::Kind::kOperator, "+") && syntax.operands.size() == 1;
  return is_plus || syntax.kind == Syntax::Kind::kCast ? without_casts(syntax.operands[0]) : syntax;
}

// Does the function take this argument as JSON if a JSON function made it, and otherwise as a string?
bool takes_json_value(std::string_view function, std::size_t argument) {
  if (!function.starts_with("json_") && !function.starts_with("jsonb_")) return false;
  const std::string_view verb = function.substr(function.find('_') + 1);
  if (verb == "object" || verb == "group_object") return argument % 2 == 1;
  if (verb == "set" || verb == "replace" || verb.ends_with("insert")) return argument > 0 && argument % 2 == 0;
  return verb == "array" || verb == "group_array" || verb == "quote";
}

// SQLite's functions of times. By themselves they would give NULL for '2/5/2024'.
bool takes_time(std::string_view function, std::size_t argument) {
  if (function == "strftime") return argument == 1;
  constexpr std::array<std::string_view, 5> kNames{"date", "time", "datetime", "julianday", "unixepoch"};
  return function == "timediff" || (argument == 0 && std::ranges::count(kNames, function) > 0);
}

// Does an argument after the time hold one of the words?
bool has_modifier(const Syntax& call, std::size_t time, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(std::span(call.operands).subspan(time + 1), [&](const Syntax& modifier) {
    const std::string text = to_lower(modifier.source);
    return std::ranges::any_of(words, [&](std::string_view word) { return text.find(word) != std::string::npos; });
  });
}

// Does the call ask what a clock shows, and not for an instant? One that shifts by hours sees to the zone itself.
bool reads_clock(const Syntax& call, std::size_t time) {
  const auto is_literal = [](const Syntax& each) { return each.kind == Syntax::Kind::kLiteral; };
  if (!std::ranges::all_of(std::span(call.operands).subspan(time + 1), is_literal) ||
      has_modifier(call, time, {"hour", "minute", "second", ":", "localtime", "utc"}))
    return false;
  if (call.name != "strftime") return call.name == "date" || call.name == "time";
  const std::string_view format = call.operands[0].source;
  return is_literal(call.operands[0]) && format.find("%s") == std::string_view::npos &&
         format.find_first_of("JZ") == std::string_view::npos;
}

// As in age / 10 * 10.
bool is_meant_to_round(const Syntax& product) {
  const Syntax& left = product.operands[0];
  const Value factor = product.operands[1].literal.get();
  return product.name == "*" && left.is(Syntax::Kind::kOperator, "/") && factor.is_integer() && factor.integer() > 1 &&
         left.operands[1].source == product.operands[1].source;
}

bool gives_time(const FormulaNode& node) {
  constexpr std::array kNames{"date", "datetime", "current_date", "current_timestamp"};
  const auto is_called = [&](const char* name) { return node.text.starts_with("(" + quote(name) + "("); };
  return node.kind == Operation::kSql && std::ranges::any_of(kNames, is_called);
}

// As in (SELECT json_group_array(x) FROM t).
bool selects_json(std::string_view query) {
  constexpr std::string_view kNames =
      " json json_array json_object json_group_array json_group_object json_quote json_set json_insert json_replace"
      " json_patch json_remove ";
  const std::vector<Token> tokens = tokenize(query);
  if (tokens.size() < 6 || !tokens[1].is("select") || !tokens[3].is("(")) return false;
  if (kNames.find(" " + to_lower(tokens[2].text) + " ") == std::string_view::npos) return false;
  const Token& next = tokens[closing_parenthesis(tokens, 3) + 1];
  return closing_parenthesis(tokens, 0) + 1 == tokens.size() && (next.kind != Token::Kind::kSymbol || next.is(")")) &&
         std::ranges::none_of(tokens, [](const Token& token) { return token.is("union"); });
}

// Can the node's SQL become part of another's? The parser of an older SQLite has room for some 25 parentheses.
bool is_inlined(const FormulaNode& node) {
  constexpr std::size_t kLongest = 1000;
  constexpr int kDeepest = 16;
  if (node.kind != Operation::kSql || node.text.size() > kLongest) return false;
  int depth = 0;
  return std::ranges::none_of(tokenize(node.text), [&](const Token& token) {
    depth += static_cast<int>(token.is("(")) - static_cast<int>(token.is(")"));
    return depth > kDeepest;
  });
}

}  // namespace

NodeId FormulaCompiler::compile(const Syntax& syntax) {
  using enum Syntax::Kind;
  switch (syntax.kind) {
    case kLiteral:
      return formulas_.constant(syntax.literal.get());
    case kName:
    case kParameter:
      return resolve(syntax);
    case kOperator:
      return operation(syntax);
    case kCall:
      return call(syntax);
    case kCase:
      return choice(syntax);
    case kCollate:
      return compared(syntax);
    case kCast:
      return cast(syntax);
    case kQuery:
      return selects_json(syntax.source) ? sql(quote("json") + "(?)", {subquery(syntax)}, false) : subquery(syntax);
    case kInQuery:
      return subquery(syntax);
    default:
      return in_context(syntax);
  }
}

NodeId FormulaCompiler::in_context(const Syntax& syntax) {
  const std::string form =
      syntax.kind == Syntax::Kind::kFiltered ? "FILTER" : (syntax.kind == Syntax::Kind::kPer ? "PER" : "AT");
  throw Error(form + " follows " + std::string(syntax.operands[0].source) +
              ", which is no measure; write it after a measure, in the measures of timeseries or squash");
}

// Text is read as a number first, or '1,250' would be 1.
NodeId FormulaCompiler::cast(const Syntax& syntax) {
  const bool is_number = affinity_of(syntax.name) == Affinity::kNumeric;
  const Syntax& operand = syntax.operands[0];
  return sql("CAST(? AS " + syntax.name + ")", {is_number ? number(operand) : compile(operand)}, is_number);
}

NodeId FormulaCompiler::compared(const Syntax& syntax) {
  const Comparand side = comparand(syntax);
  const std::optional<Collation> collation = collation_of(side);
  if (formulas_[side.node].is_number || formulas_[side.node].collation == collation) return side.node;
  return formulas_.add({.kind = Operation::kCoalesce, .operands = {side.node}, .collation = collation});
}

NodeId FormulaCompiler::operation(const Syntax& syntax) {
  const std::string& symbol = syntax.name;
  const Syntax& left = syntax.operands[0];
  const auto against = [&](std::string_view comparing, std::size_t operand) {
    return comparison(outcomes_of(comparing), comparand(left), comparand(syntax.operands[operand]));
  };
  if (symbol == "in") {
    const Comparand sought = comparand(left);
    std::vector<NodeId> equalities;
    for (std::size_t i = 1; i < syntax.operands.size(); ++i) {
      // The items have no say in the collation, but SQLite reads a list of one constant as =.
      Comparand item = comparand(syntax.operands[i]);
      if (syntax.operands.size() > 2) item.written.reset();
      item.column.reset();
      equalities.push_back(comparison(FormulaNode::kEqual, sought, item));
    }
    return numeric(Operation::kOr, std::move(equalities));
  }
  if (symbol == "between") {
    const Comparand middle = comparand(left);
    return numeric(Operation::kAnd, {comparison(outcomes_of(">="), middle, comparand(syntax.operands[1])),
                                     comparison(outcomes_of("<="), middle, comparand(syntax.operands[2]))});
  }
  if (syntax.operands.size() == 1) {
    if (symbol == "+") return compile(left);
    if (symbol == "-") return numeric(Operation::kSubtract, {formulas_.constant(Value::of_integer(0)), number(left)});
    return symbol == "not" ? numeric(Operation::kNot, {number(left)}) : sql("~?", {number(left)}, true);
  }
  const Syntax& right = syntax.operands[1];
  if (symbol == "is" && right.is(Syntax::Kind::kLiteral, "truth")) {
    const NodeId falsity = numeric(Operation::kNot, {number(left)});
    const NodeId sought = formulas_.constant(Value::of_integer(1 - right.literal.get().integer()));
    return comparison(outcomes_of("is"), {falsity}, {sought});
  }
  if (outcomes_of(symbol) != 0) return against(symbol, 1);
  if (!divides_as_sql_ && is_meant_to_round(syntax)) {
    throw Error("/ never truncates, so " + std::string(syntax.source) + " rounds nothing; write CAST(" +
                std::string(left.source) + " AS INTEGER) * " + std::string(right.source));
  }
  for (const auto& [name, kind] : kNumericOperators) {
    if (name == symbol && !(divides_as_sql_ && kind == Operation::kDivide))
      return numeric(kind, {number(left), number(right)});
  }
  if (symbol == "||" || symbol.starts_with("->"))
    return sql("? " + symbol + " ?", {compile(left), compile(right)}, false);
  return sql("? " + symbol + " ?", {number(left), number(right)}, true);
}

NodeId FormulaCompiler::call(const Syntax& syntax) {
  if (const std::optional<NodeId> found = aggregate(syntax)) return *found;
  const std::string& name = syntax.name;
  const std::vector<Syntax>& arguments = syntax.operands;
  if (syntax.distinct || syntax.windowed || !syntax.order.empty() || !syntax.filter.empty()) {
    throw Error(name + " is no aggregate that almanac knows; write it in a query around the operator");
  }
  if (name == "iif" && arguments.size() == 3) {
    return branches(Operation::kCase, {number(arguments[0]), compile(arguments[1]), compile(arguments[2])});
  }
  if (name == "nullif" && arguments.size() == 2) {
    const Comparand kept = comparand(arguments[0]);
    Comparand other = comparand(arguments[1]);
    if (kept.column) other.written.reset();  // a function takes the first collation that it meets
    const NodeId equal = comparison(FormulaNode::kEqual, kept, other);
    return branches(Operation::kCase, {equal, formulas_.constant({}), kept.node});
  }
  if ((name == "dateadd" || name == "datediff") && !arguments.empty()) check_date_part(arguments[0]);
  const bool is_coalesce = (name == "coalesce" && arguments.size() > 1) || (name == "ifnull" && arguments.size() == 2);
  const bool is_deterministic = is_coalesce || calling(syntax);
  std::vector<Comparand> sides;
  std::vector<NodeId> operands;
  operands.reserve(arguments.size());
  for (const Syntax& argument : arguments) operands.push_back(sides.emplace_back(comparand(argument)).node);
  if (is_coalesce) return branches(Operation::kCoalesce, std::move(operands));
  const bool is_extreme = name == "min" || name == "max";
  if (is_extreme && std::ranges::any_of(operands, [&](NodeId operand) { return is_time(operand); })) {
    return extreme_time(outcomes_of(name == "min" ? "<=" : ">="), sides);
  }
  const bool of_numbers =
      takes_numbers(name) ||
      (is_extreme && std::ranges::any_of(operands, [&](NodeId n) { return formulas_[n].is_number; }));
  std::optional<Collation> collation;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (of_numbers || prints_number(syntax, i)) {
      operands[i] = formulas_.number(operands[i], std::string(arguments[i].source));
    } else if (is_extreme) {
      if (!collation) collation = collation_of(sides[i]);
      operands[i] = formulas_.add({Operation::kNumberOrValue, {operands[i]}});
    } else if (takes_time(name, i)) {
      operands[i] = time_argument(syntax, i, sides[i]);
    } else {
      operands[i] = argument_of(name, i, operands[i]);
    }
  }
  const std::string list = join(std::vector<std::string>(operands.size(), "?")) + collate_clause(collation);
  return sql(quote(name) + "(" + list + ")", operands, of_numbers, is_deterministic);
}

NodeId FormulaCompiler::time_argument(const Syntax& call, std::size_t position, const Comparand& time) {
  using enum FormulaNode::Role;
  const FormulaNode& node = formulas_[time.node];
  const bool is_in_utc = formulas_.any_within(time.node, [](const FormulaNode& part) { return part.role == kUtcTime; });
  if (node.kind == Operation::kConstant || node.is_number || gives_time(node) || is_in_utc) return time.node;
  const bool counts_time =
      node.role == kTimeColumn && !has_modifier(call, position, {"unixepoch", "julianday", "auto"});
  return formulas_.add({.kind = Operation::kIsoTime,
                        .operands = {time.node},
                        .detail = (reads_clock(call, position) ? FormulaNode::kByLocalClock : 0) |
                                  (counts_time ? FormulaNode::kCountsTime : 0),
                        .text = time.label});
}

// SQLite marks what a JSON function gives, and the mark is lost where a value leaves one statement for another. So such
// a value travels as JSON text.
NodeId FormulaCompiler::argument_of(std::string_view function, std::size_t position, NodeId node) {
  const auto makes_json = [](const FormulaNode& part) {
    return part.kind == Operation::kSql &&
           (part.text.find("json") != std::string::npos || part.text.find("->") != std::string::npos);
  };
  if (!takes_json_value(function, position) || is_inlined(formulas_[node]) || !formulas_.any_within(node, makes_json))
    return node;
  return sql(quote("json") + "(?)", {as_json(node)}, false);
}

NodeId FormulaCompiler::as_json(NodeId node) {
  if (const auto known = as_json_.find(node); known != as_json_.end()) return known->second;
  FormulaNode made = formulas_[node];
  made.is_number = false;
  if (made.kind == Operation::kSql) {
    made.text = "(" + quote("json_quote") + made.text + ")";
  } else if (made.kind == Operation::kCase) {
    for (std::size_t i = 1; i < made.operands.size(); i += 2) made.operands[i] = as_json(made.operands[i]);
    made.operands.back() = as_json(made.operands.back());
  } else if (made.kind == Operation::kCoalesce) {
    for (NodeId& operand : std::span(made.operands).first(made.operands.size() - 1))
      operand = formulas_.only_if(sql("? NOTNULL", {operand}, true), as_json(operand));
    made.operands.back() = as_json(made.operands.back());
  } else {
    return sql(quote("json_quote") + "(?)", {node}, false);
  }
  return as_json_[node] = formulas_.add(std::move(made));
}

// A bare word that is no part may be a column that holds one.
void FormulaCompiler::check_date_part(const Syntax& part) {
  if (part.kind != Syntax::Kind::kName) return;
  try {
    resolve(part);
  } catch (const Error&) {
    date_part(part.name);
  }
}

NodeId FormulaCompiler::choice(const Syntax& syntax) {
  std::optional<Comparand> subject;
  if (syntax.name == "of") subject = comparand(syntax.operands[0]);
  std::vector<NodeId> operands;
  for (std::size_t i = subject ? 1 : 0; i + 1 < syntax.operands.size(); i += 2) {
    const Syntax& when = syntax.operands[i];
    operands.push_back(subject ? comparison(FormulaNode::kEqual, *subject, comparand(when)) : number(when));
    operands.push_back(compile(syntax.operands[i + 1]));
  }
  operands.push_back(compile(syntax.operands.back()));
  return branches(Operation::kCase, std::move(operands));
}

FormulaCompiler::Comparand FormulaCompiler::comparand(const Syntax& syntax) {
  if (syntax.kind == Syntax::Kind::kCollate) {
    Comparand inner = comparand(syntax.operands[0]);
    inner.written = collation_named(syntax.name);
    return inner;
  }
  if (syntax.source.size() == std::size("2024-01-31") - 1 && starts_as_iso_date(syntax.source))
    throw Error(std::string(syntax.source) + " is a subtraction in SQL; write the date in quotes, which are doubled");
  Comparand side{.node = compile(syntax), .written = written_collation(syntax), .label = std::string(syntax.source)};
  if (const Syntax& name = without_casts(syntax); name.kind == Syntax::Kind::kName) {
    if (const NodeId named = resolve(name); formulas_[named].collation) side.column = named;
  }
  return side;
}

std::optional<Collation> FormulaCompiler::collation_of(const Comparand& side) {
  if (side.written || !side.column) return side.written;
  comparing(formulas_[*side.column]);
  return formulas_[*side.column].collation;
}

// What `side` is where it holds text and `other` a number. Text in quotes stays text, but for SQL's own affinity.
NodeId FormulaCompiler::against_number(const Comparand& side, const Comparand& other) {
  const FormulaNode& node = formulas_[side.node];
  if (node.is_column) return formulas_.number(side.node, side.label);
  const FormulaNode& opposite = formulas_[other.node];
  if (node.kind == Operation::kConstant && opposite.is_column && opposite.affinity != Affinity::kNumeric)
    return side.node;
  return formulas_.add({Operation::kNumberOrValue, {side.node}});
}

bool FormulaCompiler::is_time(NodeId node) const {
  return formulas_[node].role >= FormulaNode::Role::kTimeColumn || spells_iso_time(formulas_[node].constant.get());
}

// A literal that is compared with a time in UTC is in UTC too.
NodeId FormulaCompiler::as_time(const Comparand& side, const Comparand& other, std::size_t detail) {
  const FormulaNode& node = formulas_[side.node];
  const bool is_fixed = node.kind == Operation::kConstant || node.role == FormulaNode::Role::kParameter;
  const bool in_utc = formulas_.any_within(is_fixed ? other.node : side.node, [](const FormulaNode& part) {
    return part.role == FormulaNode::Role::kUtcTime;
  });
  const bool of_periods = std::max(node.role, formulas_[other.node].role) == FormulaNode::Role::kPeriodColumn;
  return formulas_.add({.kind = Operation::kTime,
                        .operands = {side.node},
                        .detail = detail | (is_fixed ? FormulaNode::kFixed : 0) | (in_utc ? FormulaNode::kInUtc : 0) |
                                  (of_periods ? FormulaNode::kAmongPeriods : 0),
                        .text = node.kind == Operation::kSlot ? node.text : side.label});
}

// Whether a parameter is a time shows only when it is bound.
NodeId FormulaCompiler::comparison(std::size_t outcomes, const Comparand& left, const Comparand& right) {
  const NodeId plain = plain_comparison(outcomes, left, right);
  const FormulaNode::Role role = std::max(formulas_[left.node].role, formulas_[right.node].role);
  const bool has_time_column =
      role >= FormulaNode::Role::kTimeColumn || gives_time(formulas_[left.node]) || gives_time(formulas_[right.node]);
  const bool may_be_of_times =
      has_time_column || role == FormulaNode::Role::kParameter || is_time(left.node) || is_time(right.node);
  if (!may_be_of_times || formulas_.is_null(left.node) || formulas_.is_null(right.node)) return plain;
  if (has_time_column) outcomes |= FormulaNode::kOfTimeColumn;
  return formulas_.add({.kind = Operation::kCompareTimes,
                        .operands = {as_time(left, right), as_time(right, left), plain},
                        .detail = outcomes,
                        .is_number = true});
}

// The first of the sides that stands in this order to all the others.
NodeId FormulaCompiler::extreme_time(std::size_t outcomes, const std::vector<Comparand>& sides) {
  std::vector<NodeId> operands;
  for (const Comparand& side : sides) {
    std::vector<NodeId> tests;
    for (const Comparand& other : sides) {
      if (&other != &side) tests.push_back(comparison(outcomes, side, other));
    }
    operands.insert(operands.end(), {numeric(Operation::kAnd, std::move(tests)), side.node});
  }
  operands.push_back(formulas_.constant({}));
  return branches(Operation::kCase, std::move(operands));
}

NodeId FormulaCompiler::plain_comparison(std::size_t outcomes, Comparand left, Comparand right) {
  const bool of_numbers = formulas_[left.node].is_number || formulas_[right.node].is_number;
  const bool compares_text = !of_numbers && !formulas_.is_null(left.node) && !formulas_.is_null(right.node);
  std::optional<Collation> collation = left.written ? left.written : right.written;
  for (Comparand* side : {&left, &right}) {
    if (of_numbers) side->node = formulas_.number(side->node, side->label);
    if (formulas_[side->node].kind == Operation::kConstant) outcomes &= ~FormulaNode::kNumerals;
    if (compares_text && !collation) collation = collation_of(*side);
  }
  FormulaNode made{.kind = Operation::kCompare,
                   .operands = {left.node, right.node, against_number(left, right), against_number(right, left)},
                   .detail = outcomes & ~FormulaNode::kNumerals,
                   .collation = collation.value_or(Collation::kBinary),
                   .is_number = true};
  if (compares_text && made.detail != outcomes) {
    const NodeId as_text = formulas_.add(made);
    made.operands.push_back(formulas_.add({.kind = Operation::kCompareTimes,
                                           .operands = {as_time(left, right, FormulaNode::kMayBeVersion),
                                                        as_time(right, left, FormulaNode::kMayBeVersion), as_text},
                                           .detail = made.detail | FormulaNode::kIfTimes,
                                           .is_number = true}));
    made.detail = outcomes;
  }
  return formulas_.add(std::move(made));
}

NodeId FormulaCompiler::branches(Operation kind, std::vector<NodeId> operands) {
  const bool is_number = std::ranges::all_of(operands, [&](NodeId node) { return formulas_.is_number_or_null(node); });
  return formulas_.add({.kind = kind, .operands = std::move(operands), .is_number = is_number});
}

NodeId FormulaCompiler::numeric(Operation kind, std::vector<NodeId> operands) {
  return formulas_.add({.kind = kind, .operands = std::move(operands), .is_number = true});
}

// Constants and nested calls become part of the text, so that one statement serves, and JSON stays JSON.
NodeId FormulaCompiler::sql(const std::string& pattern, const std::vector<NodeId>& operands, bool is_number,
                            bool is_deterministic) {
  FormulaNode made{.kind = Operation::kSql, .is_number = is_number};
  Splicer text(pattern);
  auto next = operands.begin();
  for (const Token& token : tokenize(pattern)) {
    if (!token.is("?")) continue;
    const FormulaNode& operand = formulas_[*next];
    if (is_inlined(operand)) {
      text.replace(token.text, operand.text);
      is_deterministic &= operand.detail == 0;
      made.operands.insert(made.operands.end(), operand.operands.begin(), operand.operands.end());
    } else if (operand.kind == Operation::kConstant && !operand.constant.get().is_real()) {
      text.replace(token.text, literal(operand.constant.get()));
    } else {
      made.operands.push_back(*next);
    }
    ++next;
  }
  if (!is_deterministic) made.detail = formulas_.size() + 1;
  made.text = "(" + text.result() + ")";
  return formulas_.add(std::move(made));
}

}  // namespace almanac

#include "engine/query/sql_compiler.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "engine/catalog/schema.h"
#include "values/text.h"

namespace almanac {
namespace {

using NodeKind = FormulaNode::Kind;

constexpr std::array<std::pair<std::string_view, SqlOperation>, 5> kSqlArithmetic{{{"+", SqlOperation::kAdd},
                                                                                   {"-", SqlOperation::kSubtract},
                                                                                   {"*", SqlOperation::kMultiply},
                                                                                   {"/", SqlOperation::kDivide},
                                                                                   {"%", SqlOperation::kRemainder}}};

// SQLite's own functions that raise no error, short of a result past the limit on length.
constexpr std::string_view kInfallible =
    " coalesce ifnull iif nullif min max like glob lower upper trim ltrim rtrim substr substring length octet_length"
    " instr replace concat concat_ws printf format char unicode hex typeof round sign ceil ceiling floor trunc mod pow"
    " power sqrt exp ln log log2 log10 date time datetime julianday unixepoch strftime ";
// The other JSON functions, and these too, can tell more of an argument than its value.
constexpr std::string_view kJsonReaders = " json_extract json_type json_valid json_array_length ";
constexpr std::string_view kSeeMoreThanValues = " likely unlikely likelihood subtype sqlite_offset if ";

bool is_in_list(std::string_view list, const std::string& name) {
  return list.find(" " + name + " ") != std::string_view::npos;
}

std::size_t outcomes_in(std::string_view symbol) {
  if (symbol == "is") return FormulaNode::kEqual | FormulaNode::kNullsCompare;
  if (symbol == "<<" || symbol == ">>" || symbol.find_first_not_of("<=>") != std::string_view::npos) return 0;
  const auto has = [&](char sign, std::size_t outcome) {
    return symbol.find(sign) != std::string_view::npos ? outcome : 0;
  };
  return has('<', FormulaNode::kLess) | has('=', FormulaNode::kEqual) | has('>', FormulaNode::kGreater);
}

Collation built_in_collation(const std::optional<std::string>& name) {
  Column column;
  column.set_collation(name.value_or("BINARY"));
  if (!column.foreign_collation.empty()) throw Error("it compares under the collation " + column.foreign_collation);
  return column.collation;
}

std::vector<NodeId> nodes_of(std::span<const SqlTerm> terms) {
  std::vector<NodeId> nodes;
  for (const SqlTerm& term : terms) nodes.push_back(term.node);
  return nodes;
}

}  // namespace

SqlTerm SqlCompiler::compile(const Syntax& syntax, const Resolver& resolve) {
  using enum Syntax::Kind;
  if (syntax.kind == kName || syntax.kind == kParameter) return resolve(syntax);
  if (syntax.kind == kQuery || syntax.kind == kInQuery) throw Error("it has a subquery or a row value");
  if (syntax.kind == kLiteral) return {literal_node(syntax)};
  Terms operands;
  for (const Syntax& operand : syntax.operands) operands.push_back(compile(operand, resolve));

  const bool is_plus = syntax.is(kOperator, "+") && operands.size() == 1;
  if (syntax.kind == kCollate || syntax.kind == kCast || is_plus) {
    SqlTerm term = operands[0];
    if (is_plus) term.affinity.reset();
    if (syntax.kind == kCollate) std::tie(term.collation, term.has_collate) = std::pair{syntax.name, true};
    if (syntax.kind != kCast) return term;
    term.node = cast(syntax, operands[0]);
    term.affinity = affinity_of(syntax.name);
    term.obeys_affinity = true;
    return term;
  }
  SqlTerm term{syntax.kind == kOperator ? operation(syntax, operands)
                                        : (syntax.kind == kCase ? choice(syntax, operands) : call(syntax, operands))};
  term.may_fail = may_fail(syntax, operands);
  // The leftmost COLLATE holds for all that is around it.
  if (const auto written = std::ranges::find_if(operands, &SqlTerm::has_collate); written != operands.end()) {
    term.collation = written->collation;
    term.has_collate = true;
  }
  return term;
}

// SQLite's reading of a real is not always the nearest.
NodeId SqlCompiler::literal_node(const Syntax& syntax) {
  constexpr std::size_t kLongestInteger = 18;
  const bool is_plain = std::ranges::all_of(syntax.source, is_digit) && syntax.source.size() <= kLongestInteger;
  const bool is_sure = syntax.kind == Syntax::Kind::kLiteral &&
                       (!syntax.literal.get().is_number() || is_plain || syntax.name == "truth");
  return formulas_.constant(is_sure ? syntax.literal.get() : db_.scalar("SELECT " + std::string(syntax.source)).get());
}

NodeId SqlCompiler::operation(const Syntax& syntax, const Terms& operands) {
  const std::string& symbol = syntax.name;
  const SqlTerm& left = operands[0];
  if (symbol == "in") return membership(operands);
  if (symbol == "not") return logic(NodeKind::kNot, {truth(left)});
  if (symbol == "~") return sql("(~?)", {left.node}, true);
  if (operands.size() == 1) {
    const Syntax& negated = syntax.operands[0];
    if (negated.kind == Syntax::Kind::kLiteral && negated.literal.get().is_number()) return literal_node(syntax);
    // SQLite may or may not see a literal here, which decides the sign of a zero.
    if (formulas_[left.node].kind == NodeKind::kConstant) throw Error("it negates a computed constant");
    return sql(SqlOperation::kSubtract, {formulas_.constant(Value::of_integer(0)), left.node});
  }
  const SqlTerm& right = operands[1];
  if (symbol == "and" || symbol == "or")
    return logic(symbol == "or" ? NodeKind::kOr : NodeKind::kAnd, {truth(left), truth(right)});
  if (symbol == "between") {
    return logic(NodeKind::kAnd,
                 {comparison(outcomes_in(">="), left, right), comparison(outcomes_in("<="), left, operands[2])});
  }
  if (symbol == "is" && syntax.operands[1].kind == Syntax::Kind::kCollate) throw Error("it has COLLATE after IS");
  if (symbol == "is" && syntax.operands[1].is(Syntax::Kind::kLiteral, "truth")) {
    const Value falsity = Value::of_integer(1 - syntax.operands[1].literal.get().integer());
    return compared(outcomes_in("is"), logic(NodeKind::kNot, {truth(left)}), formulas_.constant(falsity), {});
  }
  if (symbol == "is" && formulas_.is_null(right.node)) return compared(outcomes_in("is"), left.node, right.node, {});
  if (const std::size_t outcomes = outcomes_in(symbol)) return comparison(outcomes, left, right);
  for (const auto& [name, operation] : kSqlArithmetic) {
    if (name == symbol) return sql(operation, {left.node, right.node});
  }
  return sql("(? " + symbol + " ?)", {left.node, right.node});
}

// The items have no say in the affinity or the collation.
NodeId SqlCompiler::membership(const Terms& operands) {
  constexpr std::size_t kLongestList = 64;
  if (operands.size() > kLongestList + 1) throw Error("it has a list of more than 64 values after IN");
  std::vector<NodeId> equalities;
  for (const SqlTerm& item : std::span(operands).subspan(1)) {
    if (item.has_collate) throw Error("it has COLLATE in a list after IN");
    equalities.push_back(comparison(FormulaNode::kEqual, operands[0], {item.node}));
  }
  if (equalities.empty()) throw Error("it has an empty list after IN");
  return equalities.size() == 1 ? equalities[0] : logic(NodeKind::kOr, std::move(equalities));
}

NodeId SqlCompiler::choice(const Syntax& syntax, const Terms& operands) {
  const bool has_subject = syntax.name == "of";
  std::vector<NodeId> nodes;
  for (std::size_t i = has_subject ? 1 : 0; i + 1 < operands.size(); i += 2) {
    nodes.push_back(has_subject ? comparison(FormulaNode::kEqual, operands[0], operands[i]) : truth(operands[i]));
    nodes.push_back(operands[i + 1].node);
  }
  nodes.push_back(operands.back().node);
  return formulas_.add({NodeKind::kCase, std::move(nodes)});
}

NodeId SqlCompiler::cast(const Syntax& syntax, const SqlTerm& operand) {
  using enum SqlOperation;
  if (syntax.name.empty()) throw Error("it has a CAST with no type");
  const Column type{.type = syntax.name};
  if (type.affinity() == Affinity::kNone) return sql("CAST(? AS BLOB)", {operand.node});
  if (type.affinity() == Affinity::kText) return sql(kCastToText, {operand.node});
  if (to_lower(type.type).find("int") != std::string::npos) return sql(kCastToInteger, {operand.node});
  return sql(type.holds_reals() ? kCastToReal : kCastToNumeric, {operand.node});
}

NodeId SqlCompiler::call(const Syntax& syntax, const Terms& arguments) {
  require_scalar(syntax);
  const std::string& name = syntax.name;
  const SqlFunction& called = function(name);
  if (!called.is_deterministic()) throw Error("it calls " + name + "(), which is not deterministic");
  const bool is_choice = name == "coalesce" || name == "ifnull" || name == "iif";
  const bool is_json = name.starts_with("json") && !is_in_list(kJsonReaders, name);
  if (is_json || is_in_list(kSeeMoreThanValues, name) || (name == "iif" && arguments.size() != 3) ||
      (is_choice && !called.is_built_in()) ||
      (!called.is_built_in() && std::ranges::any_of(arguments, &SqlTerm::may_fail))) {
    throw Error("it calls " + name + "()");
  }
  if (is_choice) {
    // An authorizer may turn a call into NULL.
    if (db_.scalar("SELECT " + name + (name == "iif" ? "(1, 1, 1)" : "(1, 1)")).get().is_null())
      throw Error("the authorizer hides " + name + "()");
    if (name != "iif") return formulas_.add({NodeKind::kCoalesce, nodes_of(arguments)});
    return formulas_.add({NodeKind::kCase, {truth(arguments[0]), arguments[1].node, arguments[2].node}});
  }
  std::vector<std::string> marks(arguments.size(), "?");
  // These go by the first collation among their arguments.
  const auto collated = std::ranges::find_if(arguments, [](const SqlTerm& term) { return term.collation.has_value(); });
  if (collated != arguments.end() && (name == "min" || name == "max" || name == "nullif"))
    marks[0] += " COLLATE " + quote(collated->collation.value_or(""));
  return sql(quote(name) + "(" + join(marks) + ")", nodes_of(arguments));
}

bool SqlCompiler::may_fail(const Syntax& syntax, const Terms& operands) {
  const bool operand_may = std::ranges::any_of(operands, &SqlTerm::may_fail);
  const std::string& name = syntax.name;
  if (syntax.kind == Syntax::Kind::kCall) {
    const bool has_odd_escape =
        name == "like" && operands.size() == 3 && formulas_[operands[2].node].constant.get().size() != 1;
    return operand_may || has_odd_escape || !is_in_list(kInfallible, name) || !function(name).is_built_in();
  }
  // Whether SQLite goes on to the later operands of these depends on its version.
  if (operand_may && (name == "and" || name == "or" || name == "in" || name == "between"))
    throw Error("a function that can fail stands under " + to_upper(name));
  return operand_may || name.starts_with("->");
}

void SqlCompiler::require_scalar(const Syntax& syntax) {
  syntax.walk([&](const Syntax& part) {
    if (part.kind == Syntax::Kind::kQuery || part.kind == Syntax::Kind::kInQuery)
      throw Error("it has a subquery or a row value");
    if (part.kind != Syntax::Kind::kCall) return true;
    if (part.windowed) throw Error("it has a window");
    const SqlFunction& called = function(part.name);
    const bool is_extreme = (part.name == "min" || part.name == "max") && called.is_built_in();
    if (is_extreme ? part.operands.size() < 2 : called.is_aggregate() || !called.is_scalar() || part.distinct)
      throw Error("it has the aggregate " + part.name + "()");
    return true;
  });
}

NodeId SqlCompiler::truth(const SqlTerm& term) {
  return formulas_.is_number_or_null(term.node) ? term.node : sql(SqlOperation::kTruth, {term.node});
}

NodeId SqlCompiler::comparison(std::size_t outcomes, const SqlTerm& left, const SqlTerm& right) {
  Affinity affinity = left.affinity.value_or(right.affinity.value_or(Affinity::kNone));
  if (left.affinity && right.affinity) {
    const bool is_numeric = left.affinity == Affinity::kNumeric || right.affinity == Affinity::kNumeric;
    affinity = is_numeric ? Affinity::kNumeric : Affinity::kNone;
  }
  const bool is_lefts = left.has_collate || (left.collation && !right.has_collate);
  return compared(outcomes, with_affinity(left, affinity), with_affinity(right, affinity),
                  is_lefts ? left.collation : right.collation);
}

NodeId SqlCompiler::with_affinity(const SqlTerm& term, Affinity affinity) {
  if (affinity == Affinity::kNone || (term.affinity == affinity && term.obeys_affinity)) return term.node;
  if (affinity == Affinity::kText) return sql(SqlOperation::kTextAffinity, {term.node});
  return formulas_[term.node].is_number ? term.node : sql(SqlOperation::kNumericAffinity, {term.node});
}

NodeId SqlCompiler::compared(std::size_t outcomes, NodeId left, NodeId right,
                             const std::optional<std::string>& collation) {
  return formulas_.add({.kind = NodeKind::kCompare,
                        .operands = {left, right, left, right},
                        .detail = outcomes,
                        .collation = built_in_collation(collation),
                        .is_number = true});
}

NodeId SqlCompiler::logic(NodeKind kind, std::vector<NodeId> operands) {
  return formulas_.add({.kind = kind, .operands = std::move(operands), .is_number = true});
}

// What has only constants is computed at once.
NodeId SqlCompiler::sql(std::string text, std::vector<NodeId> operands, bool is_number) {
  std::vector<Value> constants;
  for (const NodeId operand : operands) {
    if (formulas_[operand].kind != NodeKind::kConstant) {
      return formulas_.add(
          {.kind = NodeKind::kSql, .operands = std::move(operands), .text = std::move(text), .is_number = is_number});
    }
    constants.push_back(formulas_[operand].constant.get());
  }
  const std::optional<SqlOperation> operation = operation_in(text);
  if (const std::optional<Value> known = operation ? shortcut(*operation, constants) : std::nullopt)
    return formulas_.constant(OwnedValue(*known).get());
  sqlite::Statement statement = db_.prepare("SELECT " + text);
  return formulas_.constant(statement.with(constants).step() ? statement.column(0) : Value{});
}

NodeId SqlCompiler::sql(SqlOperation operation, std::vector<NodeId> operands) {
  using enum SqlOperation;
  const bool is_number = operation != kNumericAffinity && operation != kTextAffinity && operation != kCastToText;
  return sql(std::string(sql_of(operation)), std::move(operands), is_number);
}

// The whole query has passed the rules for views, so none is asked for here.
const SqlFunction& SqlCompiler::function(const std::string& name) {
  return functions_.try_emplace(name, db_, "temp", name).first->second;
}

}  // namespace almanac

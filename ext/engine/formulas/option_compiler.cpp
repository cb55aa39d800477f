#include "engine/formulas/option_compiler.h"

#include <algorithm>

#include "engine/formulas/sql_calls.h"
#include "measures/aggregate_call.h"
#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {

NodeId compile_option(const Option& option, const std::function<NodeId(const Syntax&)>& compile) {
  NodeId made = 0;
  const std::string problem = sqlite::problem_of([&] {
    const std::string sql = in_sqlite_spelling(option.text());
    made = compile(parse_expression(sql));
  });
  if (problem.empty()) return made;
  if (problem.starts_with(option.name())) throw Error(problem);
  option.fail(problem);
}

FormulaNode column_slot(std::size_t slot, const Column& column) {
  return {.kind = FormulaNode::Kind::kSlot,
          .detail = slot,
          .text = column.name,
          .collation = column.collation,
          .is_column = true,
          .affinity = column.affinity()};
}

std::string with_parameters(std::string_view sql, const std::function<std::string(const std::string&)>& replacement) {
  const std::vector<Token> tokens = tokenize(sql);
  Splicer made(sql);
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (!tokens[at].is(":")) continue;
    made.replace(source_of(Tokens(tokens).subspan(at, 2)), " " + replacement(tokens[at + 1].unquoted()) + " ");
    ++at;
  }
  return made.result();
}

std::optional<NodeId> OptionCompiler::aggregate(const Syntax& call) {
  if (aggregate_called(call) == nullptr) return std::nullopt;
  throw Error(std::string(call.source) +
              " stands where one row is meant; aggregate once, and use its result in a later measure");
}

bool OptionCompiler::calling(const Syntax& call) {
  const sqlite::Database db = context_.connection().db();
  const SqlFunction function(db, context_.identity().schema, call.name);
  if (!is_stored()) {
    function.require_scalar();
    db.prepare("SELECT " + quote(call.name) + "(" + join(std::vector<std::string>(call.operands.size(), "?")) + ")");
  }
  return function.is_deterministic();
}

NodeId OptionCompiler::computed_once(NodeId node) {
  if (formulas_[node].kind != FormulaNode::Kind::kSql || formulas_[node].detail == 0) return node;
  return formulas_.add(
      {.kind = FormulaNode::Kind::kCoalesce, .operands = {node}, .is_number = formulas_[node].is_number});
}

// A compound subquery has the value of its first row and the affinity of its last SELECT. CAST would change the value.
// Naming n makes it correlated, so that it is read anew for each row.
std::string OneRowQuery::offer(const std::string& name, std::size_t position, const FormulaNode& operand,
                               const std::string& foreign_collation) {
  if (std::ranges::none_of(names_, [&](const std::string& known) { return same_name(known, name); })) {
    std::string value = ViewArguments::sql("n + " + std::to_string(position));
    if (operand.affinity != Affinity::kNone) {
      const std::string type = operand.affinity == Affinity::kText ? "TEXT" : "NUMERIC";
      value = "(SELECT " + value + " UNION ALL SELECT CAST(NULL AS " + type + "))";
    }
    names_.push_back(name);
    columns_.push_back(
        value +
        (foreign_collation.empty() ? collate_clause(operand.collation) : " COLLATE " + quote(foreign_collation)) +
        " AS " + quote(name));
  }
  return quote(name);
}

// The limit matters only to a version of SQLite that would make all the rows before it gives the first.
std::string OneRowQuery::select(const std::string& expression, Steps steps) const {
  std::string rows = "SELECT 0 AS n WHERE " + ViewArguments::are_set_sql();
  if (steps == Steps::kRepeats) {
    rows = "WITH RECURSIVE again AS (" + rows + " UNION ALL SELECT n FROM again LIMIT 1000000) SELECT n FROM again";
  }
  return "SELECT " + expression + " AS result FROM (SELECT " + join(columns_) + " FROM (" + rows + ")) AS d";
}

}  // namespace almanac

// Turns an expression of a view or a query into nodes of Formulas that give exactly what SQLite gives. Unlike the SQL
// of options, nothing is read by almanac's rules: affinity, collation and arithmetic are SQLite's.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/formulas/sql_calls.h"
#include "measures/formulas.h"
#include "measures/sql_operations.h"
#include "measures/syntax.h"

namespace almanac {

// An expression, with what SQLite knows of it when it compares.
struct SqlTerm {
  NodeId node;
  std::optional<Affinity> affinity = {};  // an untyped column has kNone, and a computed value has nothing
  bool obeys_affinity = true;             // as the columns of a virtual table need not
  std::optional<std::string> collation = {};
  bool has_collate = false;  // is its collation written out, rather than a column's?
  bool may_fail = false;     // could a function in it raise an error?
  std::string sql = {};      // of a name: nearly the same on the tables' own columns, for estimates
};

// It throws an Error such as "it has a subquery" for what it leaves to SQLite.
class SqlCompiler {
 public:
  // For a name or a parameter.
  using Resolver = std::function<SqlTerm(const Syntax&)>;

  SqlCompiler(sqlite::Database db, Formulas& formulas) : db_(db), formulas_(formulas) {}

  SqlTerm compile(const Syntax& syntax, const Resolver& resolve);
  // As a condition: a number or NULL.
  NodeId truth(const SqlTerm& term);
  NodeId comparison(std::size_t outcomes, const SqlTerm& left, const SqlTerm& right);
  // Throws if the expression, even though nothing reads it, could make its query anything but one row for each row.
  void require_scalar(const Syntax& syntax);

 private:
  using Terms = std::vector<SqlTerm>;

  NodeId literal_node(const Syntax& syntax);
  NodeId operation(const Syntax& syntax, const Terms& operands);
  NodeId membership(const Terms& operands);
  NodeId choice(const Syntax& syntax, const Terms& operands);
  NodeId cast(const Syntax& syntax, const SqlTerm& operand);
  NodeId call(const Syntax& syntax, const Terms& arguments);
  bool may_fail(const Syntax& syntax, const Terms& operands);
  NodeId with_affinity(const SqlTerm& term, Affinity affinity);
  NodeId compared(std::size_t outcomes, NodeId left, NodeId right, const std::optional<std::string>& collation);
  NodeId logic(FormulaNode::Kind kind, std::vector<NodeId> operands);
  NodeId sql(std::string text, std::vector<NodeId> operands, bool is_number = false);
  NodeId sql(SqlOperation operation, std::vector<NodeId> operands);
  const SqlFunction& function(const std::string& name);

  sqlite::Database db_;
  Formulas& formulas_;
  std::map<std::string, SqlFunction> functions_;
};

}  // namespace almanac

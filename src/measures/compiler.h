// Turns an SQL expression into nodes of Formulas.
//
// Arithmetic, comparisons, logic and CASE are evaluated here, so that what is used as a number is read by almanac's
// rules, decimals stay exact, and no SQL runs for each row. Functions and the remaining operators are left to SQLite.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measures/formulas.h"
#include "measures/syntax.h"

namespace almanac {

// To follow an operand in SQL: " COLLATE NOCASE", or nothing.
inline std::string collate_clause(std::optional<Collation> collation) {
  return collation ? " COLLATE " + std::string(keyword(*collation)) : "";
}

// A subclass says what names mean.
class FormulaCompiler {
 public:
  explicit FormulaCompiler(Formulas& formulas) : formulas_(formulas) {}
  virtual ~FormulaCompiler() = default;

  NodeId compile(const Syntax& syntax);
  // Read as a number, which is also how a condition is read.
  NodeId number(const Syntax& syntax) { return formulas_.number(compile(syntax), std::string(syntax.source)); }
  // For a value that something else is going to compare. The node has the collation that SQL gives the expression.
  NodeId compared(const Syntax& syntax);
  Formulas& formulas() const { return formulas_; }

 protected:
  // For a kName or a kParameter.
  virtual NodeId resolve(const Syntax& name) = 0;
  // For a kQuery or a kInQuery.
  virtual NodeId subquery(const Syntax& query) = 0;
  // Nothing for the call of a scalar function.
  virtual std::optional<NodeId> aggregate(const Syntax& call) = 0;
  // For a kFiltered, a kAt, a kAtAll or a kPer. It refuses them, unless the subclass has measures.
  virtual NodeId in_context(const Syntax& syntax);
  // A scalar function is about to be passed to SQLite. Returns whether it is deterministic.
  virtual bool calling(const Syntax& call) = 0;
  // A slot is about to be compared under its collation.
  virtual void comparing(const FormulaNode& /*slot*/) {}

  // `pattern` has a ? for each operand.
  NodeId sql(const std::string& pattern, const std::vector<NodeId>& operands, bool is_number,
             bool is_deterministic = true);
  // The node as that argument of a function which SQLite calls.
  NodeId argument_of(std::string_view function, std::size_t position, NodeId node);

  Formulas& formulas_;
  bool divides_as_sql_ = false;  // does / of two integers truncate?

 private:
  struct Comparand {
    NodeId node;
    std::optional<Collation> written = {};  // with COLLATE
    std::optional<NodeId> column = {};      // whose collation it has otherwise
    std::string label = {};
  };

  NodeId operation(const Syntax& syntax);
  NodeId call(const Syntax& syntax);
  NodeId time_argument(const Syntax& call, std::size_t position, const Comparand& time);
  NodeId as_json(NodeId node);
  void check_date_part(const Syntax& part);
  NodeId cast(const Syntax& syntax);
  NodeId choice(const Syntax& syntax);
  Comparand comparand(const Syntax& syntax);
  std::optional<Collation> collation_of(const Comparand& side);
  NodeId comparison(std::size_t outcomes, const Comparand& left, const Comparand& right);
  NodeId plain_comparison(std::size_t outcomes, Comparand left, Comparand right);
  bool is_time(NodeId node) const;
  NodeId as_time(const Comparand& side, const Comparand& other, std::size_t detail = 0);
  NodeId extreme_time(std::size_t outcomes, const std::vector<Comparand>& sides);
  NodeId against_number(const Comparand& side, const Comparand& other);
  NodeId branches(FormulaNode::Kind kind, std::vector<NodeId> operands);
  NodeId numeric(FormulaNode::Kind kind, std::vector<NodeId> operands);

  std::map<NodeId, NodeId> as_json_;
};

}  // namespace almanac

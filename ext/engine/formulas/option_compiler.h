// What the SQL of all options shares when it is compiled: its functions, and subqueries on values that almanac has.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bind/bind_context.h"
#include "measures/compiler.h"

namespace almanac {

// What compile() makes of the option's SQL. Its errors name the option.
NodeId compile_option(const Option& option, const std::function<NodeId(const Syntax&)>& compile);

// A slot of Formulas that holds the column's values.
FormulaNode column_slot(std::size_t slot, const Column& column);

// `sql` with each :name replaced.
std::string with_parameters(std::string_view sql, const std::function<std::string(const std::string&)>& replacement);

// A subclass says what names mean.
class OptionCompiler : public FormulaCompiler {
 public:
  OptionCompiler(Formulas& formulas, const BindContext& context) : FormulaCompiler(formulas), context_(context) {}

 protected:
  // Refuses any aggregate.
  std::optional<NodeId> aggregate(const Syntax& call) override;
  bool calling(const Syntax& call) override;
  // For a formula that is used by its name: a call that is not deterministic must not be made again in another's SQL.
  NodeId computed_once(NodeId node);
  // What is missing or wrong in a table that exists is reported when it is read, so that it can still be dropped.
  bool is_stored() const { return context_.mode() == BindContext::Mode::kStored; }

  const BindContext& context_;
};

// The SQL of a view that evaluates a subquery for one row, whose values are the operands of a kQuery. They stand in the
// table d, with their affinity and collation, and are read only as SQLite comes to them.
class OneRowQuery {
 public:
  // A view that `repeats` gives a row whenever it is stepped, so SQLite computes only once what the row has no part in.
  enum class Steps : bool { kOnce, kRepeats };

  // Makes the operand at `position` the column `name`, unless there is one of that name. Returns the column's SQL.
  std::string offer(const std::string& name, std::size_t position, const FormulaNode& operand,
                    const std::string& foreign_collation = {});
  // It gives no row unless a formula is being evaluated, or `expression` aggregates d.
  std::string select(const std::string& expression, Steps steps = Steps::kOnce) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::string> columns_{"NULL"};
};

}  // namespace almanac

// SQL on the rows of one input: a `where`, a `when`, or the arguments of an aggregate. A RowEvaluator evaluates it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/formulas/option_compiler.h"
#include "engine/formulas/parameters.h"

namespace almanac {

struct RowFormulas {
  Input* input;
  NumberFormat numbers;
  TimeFormat times;
  std::vector<std::size_t> time_columns = {};      // those by which the operator places a row in time
  std::string alias = {};                          // that may stand before a column's name
  bool holds_periods = false;                      // may those columns name weeks or fiscal periods?
  std::optional<std::size_t> zone_parameter = {};  // time_zone=:name; `times` then has its default
  std::optional<std::size_t> zone_column = {};     // time_zone_column

  // The rest is filled in as SQL is compiled. The slots are the parameters, and then the input's columns.
  Formulas formulas = {};
  std::size_t first_column_slot = 0;
  std::vector<std::size_t> used_parameters = {};

  // A number that is true where the row meets the condition. For an operator that has no parameters.
  NodeId add_condition(const BindContext& context, const Option& condition);
  TimeFormat times_under(Row parameters) const;
  FormulaNode slot_of(std::size_t column) const;
  // The columns that the node reads, in order.
  std::vector<std::size_t> columns_of(NodeId node) const;
};

// A name is a column of the input, and a subquery becomes a computed one.
class RowCompiler : public OptionCompiler {
 public:
  // `parameters` is null where the operator has none.
  RowCompiler(RowFormulas& row, const BindContext& context, const Option& option,
              const Parameters* parameters = nullptr)
      : OptionCompiler(row.formulas, context), row_(row), option_(option), parameters_(parameters) {}

 protected:
  NodeId resolve(const Syntax& name) override;
  NodeId subquery(const Syntax& query) override;
  void comparing(const FormulaNode& slot) override;

 private:
  std::size_t use_parameter(const std::string& name);
  bool varies(const std::string& sql) const;

  RowFormulas& row_;
  const Option& option_;
  const Parameters* parameters_;
};

}  // namespace almanac

// The option `parameters`: names with defaults, which a query may bind.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/catalog/schema.h"
#include "engine/scan/execution_context.h"
#include "measures/formulas.h"
#include "options/options.h"

namespace almanac {

class Parameters {
 public:
  explicit Parameters(const Options& options);

  // Gives the table a hidden column and an argument for each.
  void declare(Schema& schema) const;

  std::size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  // Throws if there is none of that name.
  std::size_t position(std::string_view name) const;
  // The one that an option stands for, if it is written :name.
  std::optional<std::size_t> named_by(const Option& option) const;
  // They are the first slots of a formula.
  FormulaNode slot(std::size_t position) const;

  Value default_value(std::size_t position) const { return defaults_[position].get(); }
  // What the query has bound, or else the default.
  Value value(std::size_t position, const ExecutionContext& context) const;
  std::vector<Value> values(const ExecutionContext& context) const;

 private:
  std::vector<std::string> names_;
  std::vector<OwnedValue> defaults_;
};

}  // namespace almanac

#include "engine/formulas/parameters.h"

#include <algorithm>

#include "values/text.h"

namespace almanac {

Parameters::Parameters(const Options& options) {
  const Option* list = options.find("parameters");
  if (list == nullptr) return;
  for (const auto& [name, fallback] : list->pairs()) {
    if (std::ranges::any_of(names_, [&, &given = name](const std::string& known) { return same_name(known, given); })) {
      list->fail("lists " + name + " twice; list it once");
    }
    names_.push_back(name);
    defaults_.push_back(fallback.value());
  }
}

void Parameters::declare(Schema& schema) const {
  for (const std::string& name : names_) schema.parameters.push_back(name);
}

std::size_t Parameters::position(std::string_view name) const {
  const auto found = std::ranges::find_if(names_, [&](const std::string& known) { return same_name(known, name); });
  if (found != names_.end()) return static_cast<std::size_t>(found - names_.begin());
  if (name.empty()) throw Error("a parameter needs a name; write :name, and declare it in parameters=(name=default)");
  throw Error("there is no parameter :" + std::string(name) + "; declare it, as in parameters=(" + std::string(name) +
              "=NULL)");
}

std::optional<std::size_t> Parameters::named_by(const Option& option) const {
  const std::string text = option.text();
  if (!trim(text).starts_with(':')) return std::nullopt;
  return position(trim(trim(text).substr(1)));
}

FormulaNode Parameters::slot(std::size_t position) const {
  return {.kind = FormulaNode::Kind::kSlot,
          .detail = position,
          .text = ":" + names_[position],
          .role = FormulaNode::Role::kParameter};
}

Value Parameters::value(std::size_t position, const ExecutionContext& context) const {
  return context.parameter(position).value_or(default_value(position));
}

std::vector<Value> Parameters::values(const ExecutionContext& context) const {
  std::vector<Value> all(size());
  for (std::size_t i = 0; i < size(); ++i) all[i] = value(i, context);
  return all;
}

}  // namespace almanac

// What names mean in the SQL of `measures`: inside an aggregate the columns of one input, and outside it the dimensions
// and the earlier measures. FILTER, AT and PER are in measure_contexts.cpp.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/aggregation/measure_set.h"

namespace almanac {

class MeasureSet::ResultCompiler final : public OptionCompiler {
 public:
  ResultCompiler(MeasureSet& set, BindContext& context, const Option& option)
      : OptionCompiler(set.terms_.formulas(), context), set_(set), binding_(context), option_(option) {}

 private:
  NodeId resolve(const Syntax& name) override;
  NodeId subquery(const Syntax& query) override;
  std::optional<NodeId> aggregate(const Syntax& call) override;
  NodeId in_context(const Syntax& syntax) override;

  std::optional<NodeId> find(const std::string& name);
  NodeId parameter(const std::string& name);
  std::size_t input_of(const Syntax& call) const;
  RowCompiler row_compiler(std::size_t input) { return {set_.inputs_[input], context_, option_, &set_.parameters_}; }

  NodeId filtered(NodeId measure, const Syntax& condition);
  NodeId lifted(NodeId measure, const Syntax& at);
  NodeId moved(NodeId measure, const std::string& type);
  NodeId per_key(const Syntax& call);
  NodeId for_each_key(NodeId measure, const Syntax& key);
  CallKey key_in(std::size_t input, const Syntax& key);
  NodeId key_slot(const Syntax& key);
  void require_groups(const std::string& form) const;

  MeasureSet& set_;
  BindContext& binding_;  // takes the inputs that subqueries become
  const Option& option_;
  std::vector<const Syntax*> keys_;  // of the PERs around what is being compiled
};

}  // namespace almanac

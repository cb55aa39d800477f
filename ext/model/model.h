// A model as a table. It aggregates nothing itself:
//
//   options ──▶ Star ──▶ a wide table for each input, and the measures on those        once
//   query ──▶ Question ──▶ options for timeseries ──▶ scan, joins and conditions ──▶ Answer    for each request
#pragma once

#include <memory>

#include "engine/bind/front_end.h"
#include "engine/core/operator.h"
#include "model/definition.h"

namespace almanac::model {

class Model : public Operator, public FrontEndOperator {
 public:
  explicit Model(BindContext& context);

  const ModelDefinition& definition() const { return definition_; }
  // Serves almanac_explain. Queries go through question_cursor.h.
  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  FrontEnd front_end_for(const Options& options, const OptionList& declared,
                         const std::shared_ptr<const Operator>& self) const override;

 private:
  void add_measures(BindContext& context);

  ModelDefinition definition_;
};

}  // namespace almanac::model

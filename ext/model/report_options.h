// squash and timeseries with a model as their input.
#pragma once

#include <memory>

#include "engine/bind/front_end.h"
#include "model/definition.h"

namespace almanac::model {

// As FrontEndOperator::front_end_for.
FrontEnd report_on_model(const ModelDefinition& model, const Options& options, const OptionList& declared,
                         const std::shared_ptr<const Operator>& owner);

}  // namespace almanac::model

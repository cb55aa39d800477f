// Answers a question with timeseries, which is built for it on the model's wide tables. Most take one run of it. A
// subtotal over a unit of time or a tree cannot be made from the rows below it, so it takes another.
#pragma once

#include <cstddef>

#include "engine/core/operator.h"
#include "model/fact_rows.h"
#include "model/question.h"
#include "values/row_store.h"

namespace almanac::model {

struct Answer {
  RowStore rows;     // as ModelColumns, with NULL for what the question does not ask for
  FieldTests tests;  // of the fields that are not grouped, which have seen the facts
};

// `table` is the operator whose definition `model` is.
Answer answer(const Operator& table, const ModelDefinition& model, const Question& question);

}  // namespace almanac::model

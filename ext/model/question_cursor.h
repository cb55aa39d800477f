// Gives SQLite the answers to the questions of one loop of a query.
//
// A field that is not grouped has no value in a row. Reading one is an error, unless a condition has fixed it.
#pragma once

#include <memory>

#include "engine/vtab/operator_table.h"

namespace almanac::model {

// For Module::open.
std::unique_ptr<sqlite::Cursor> open_questions(OperatorTable& table);

}  // namespace almanac::model

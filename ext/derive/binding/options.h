// The options that derive_series takes.
#pragma once

#include "options/options.h"
#include "sqlite/database.h"

namespace almanac::derive {

OptionList derive_options();

// The options, with those inside function_info among them: one JSON object, with their names in camelCase.
Options with_function_info(sqlite::Database db, Options options);

}  // namespace almanac::derive

// A join's `where` and a lookup's `when`: conditions that SQLite evaluates, in an input's view.
#pragma once

#include <string>

#include "engine/bind/input.h"
#include "options/options.h"

namespace almanac {

// The condition's SQL, with imported numbers compared as numbers. They are read under `own`, else under `outer`.
std::string condition_sql(const Option& condition, const Input& input, const Options& own, const Options& outer);

}  // namespace almanac

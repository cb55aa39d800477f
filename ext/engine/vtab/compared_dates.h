// As text, the period 2024-01 is before the date 2024-01-01, so to compare the two is an error.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/diagnostics.h"
#include "engine/filter/filter.h"
#include "sqlite/database.h"
#include "values/time_format.h"

namespace almanac {

// Of the comparisons on `column`, which holds periods that are longer than a day. `remedy` follows "compare with a
// period's name, or".
void reject_whole_dates(std::span<const Filter> comparisons, std::size_t column, const std::string& name,
                        const TimeFormat& times, std::string_view remedy, Diagnostics& diagnostics);

// The planner is not offered a comparison inside CASE, NOT or OR, but the bytecode shows it. These are the literals and
// bound values, in the form 2024-01-31 or 20240131, that a running statement compares with that column of `table`. It
// may miss some, but names none that meets only other values. With `bound_only`, it passes over statements whose bound
// values hold no date.
std::vector<OwnedValue> compared_dates(sqlite::Database db, const sqlite3_vtab& table, std::size_t column,
                                       bool bound_only);

}  // namespace almanac

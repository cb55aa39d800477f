// The views that hold the subqueries of a series' options.
//
// Format 1 had the views <name>_value, _operands, _start and _end instead, with all that was not a measure. Only they
// have followed the renames of tables and columns, so a subquery takes its names from them.
#pragma once

#include <cstddef>
#include <string_view>

#include "derive/binding/series_table.h"

namespace almanac::derive {

// Throws unless SQLite takes each subquery.
void create_subquery_views(const SeriesTable& table);
// Replaces the views of format 1, if it has any.
void upgrade_subquery_views(const SeriesTable& table);
// In either format.
bool is_subquery_suffix(std::string_view suffix);
// As Storage::owns(), for such a suffix.
bool owns_subquery_view(const SeriesTable& table, std::string_view suffix);

// The statement that evaluates a subquery, with a view's rights.
sqlite::Statement open_subquery_view(const SeriesTable& table, std::size_t number);

}  // namespace almanac::derive

#pragma once

#include "history/definition.h"

namespace almanac::history {

// For almanac_redefine: fits the tables that `before` has filled to the definition `after`. Throws, naming the option
// or the column, if stored values would be lost or business keys would change.
void adapt_tables(sqlite::Database db, const Identity& table, const HistoryDefinition& before,
                  const HistoryDefinition& after);

}  // namespace almanac::history

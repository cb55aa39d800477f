// What the statements under way do, where SQLite does not tell a virtual table.
#pragma once

#include "engine/table/operator.h"

namespace almanac {

// Could a statement under way write to what the operator's filters would be passed to? Then its input has to be read
// at once, not key by key. True wherever it cannot tell.
bool may_feed_on_own_output(const Operator& definition);

// Might a statement under way show or test a virtual table's rowid? colUsed has no bit for it.
bool may_name_rowid(sqlite::Database db);

}  // namespace almanac

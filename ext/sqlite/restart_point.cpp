#include "sqlite/restart_point.h"

#include <algorithm>

namespace almanac::sqlite {
namespace {

bool is_busy(sqlite3_stmt* statement) { return sqlite3_stmt_busy(statement) != 0; }

int steps_of(sqlite3_stmt* statement) { return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0); }

}  // namespace

void RestartPoint::mark(Database db) {
  idle_.clear();
  for (sqlite3_stmt* statement : db.statements()) {
    if (!is_busy(statement)) idle_.emplace_back(statement, steps_of(statement));
  }
}

// Outside a transaction, a write that fails is rolled back whole.
bool RestartPoint::can_restart(Database db) const {
  if (db.is_writing() && db.in_transaction()) return false;
  bool found = false;
  for (sqlite3_stmt* statement : db.statements()) {
    const auto marked = std::ranges::find(idle_, statement, &decltype(idle_)::value_type::first);
    if (!is_busy(statement) || marked == idle_.end()) continue;
    if (marked->second != steps_of(statement)) return false;
    found = true;
  }
  return found;
}

}  // namespace almanac::sqlite

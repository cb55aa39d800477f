// Tells whether the statement that is running could start again without anybody noticing.
//
// sqlite3_step() compiles a statement anew and restarts it when it fails with SQLITE_SCHEMA, whatever it has done so
// far. That is harmless only before it has given a row, and if its writes are undone.
#pragma once

#include <utility>
#include <vector>

#include "sqlite/database.h"

namespace almanac::sqlite {

class RestartPoint {
 public:
  // Call it while the statement is being compiled.
  void mark(Database db);

  bool can_restart(Database db) const;

 private:
  // The statements that were idle, with their counts of steps. A count grows only when sqlite3_step() returns.
  std::vector<std::pair<sqlite3_stmt*, int>> idle_;
};

}  // namespace almanac::sqlite

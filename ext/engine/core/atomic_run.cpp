// Work that happens whole or not at all.
//
// The work runs inside an INSERT on the operator. Outside a transaction that INSERT is the transaction, and after an
// interrupt SQLite rolls back whatever transaction it is in. After other errors inside a transaction, the INSERT's own
// journal covers the operator's database, and a savepoint, where SQLite allows one, all the others.
#include <algorithm>
#include <optional>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/core/connection.h"
#include "engine/core/operator.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {

void Connection::run_atomically(const Identity& table, const std::function<void()>& work) {
  run_whole(table, work);
  if (db_.is_writing()) return;
  const bool in_transaction = db_.in_transaction();
  sqlite::Relay tidying;
  tidying.inside([&] { drop_doomed_tables(); });
  // The work is done, so a failure matters only if it has undone the transaction.
  if (in_transaction && !db_.in_transaction()) tidying.rethrow();
}

void Connection::drop_doomed_tables() {
  for (const auto& [schema, name] : std::exchange(activity_.doomed_tables, {})) {
    if (std::ranges::count(db_.schemas(), schema) == 0) continue;
    const std::optional<Origin> found = catalog::locate(db_, schema, name);
    const std::string table = sqlite::qualified(schema, name);
    const bool is_empty = found && found->type == "table" && db_.scalar("SELECT 1 FROM " + table).get().is_null();
    if (is_empty) db_.execute("DROP TABLE " + table);
  }
}

void Connection::run_whole(const Identity& table, const std::function<void()>& work) {
  // INSERT ... SELECT, as a single row of VALUES would get no journal of its own.
  sqlite::Statement insert = db_.prepare("INSERT INTO " + table.sql() + "(rowid) SELECT NULL");
  const auto run_in_statement = [&](const std::function<void()>& inner) {
    sqlite::Relay relay;
    const std::function<void()> relayed = [&] {
      if (!relay.inside(inner)) relay.rethrow();
    };
    const sqlite3_int64 rowid = sqlite3_last_insert_rowid(db_.handle());
    activity_.pending_work = &relayed;
    sqlite::Relay outcome;
    outcome.inside([&] { insert.run(); });
    activity_.pending_work = nullptr;
    sqlite3_set_last_insert_rowid(db_.handle(), rowid);
    relay.rethrow();
    outcome.rethrow();
  };
  if (!db_.in_transaction() || db_.is_writing()) return run_in_statement(work);

  // Prepared first, so that undoing needs no more memory than it must.
  sqlite::Statement undo = db_.prepare("ROLLBACK TO almanac_run");
  sqlite::Statement release = db_.prepare("RELEASE almanac_run");
  db_.execute("SAVEPOINT almanac_run");
  try {
    run_in_statement(work);
    release.run();
  } catch (...) {
    const bool undone = !db_.in_transaction() || sqlite::Relay().inside([&] {
      undo.run();
      release.run();
    });
    // An interrupted write makes SQLite roll the whole transaction back.
    if (!undone) sqlite::Relay().inside([&] { run_in_statement([] { throw sqlite::Failure(SQLITE_INTERRUPT, ""); }); });
    throw;
  }
}

}  // namespace almanac

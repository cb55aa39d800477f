// Work that happens whole or not at all.
//
// The work runs inside an INSERT on the operator. Outside a transaction that INSERT is the transaction, and after an
// interrupt SQLite rolls back whatever transaction it is in. After other errors inside a transaction, the INSERT's own
// journal covers the operator's database, and a savepoint, where SQLite allows one, all the others.
#include "engine/table/connection.h"
#include "engine/table/operator.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {

void Connection::run_atomically(const Identity& table, const std::function<void()>& work) {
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

// A definition is the text of a CREATE statement, which cannot be edited under SQLITE_DBCONFIG_DEFENSIVE. So the table
// is dropped and created again.
//
// A savepoint around the two would not do: after an interrupt, or with no memory left, the statement that rolls it back
// cannot be prepared. So all the work is done inside the DROP, in place of dropping the companions, and SQLite undoes
// it with that statement. It is also the only kind of statement inside which ordinary tables can be dropped.
#include "engine/vtab/redefine.h"

#include <algorithm>
#include <string>

#include "engine/core/format.h"
#include "engine/core/operator_names.h"
#include "engine/vtab/companions.h"
#include "engine/vtab/operator_table.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

// If the DROP fails, the file gets its schema back, but the one in memory stays. That is then noticed by its version.
void advance_schema_version(sqlite::Database db, const Identity& table) {
  const std::string view = sqlite::qualified(table.schema, table.name + ":redefining");
  db.execute("CREATE VIEW " + view + " AS SELECT 1");
  db.execute("DROP VIEW " + view);
}

// An I/O error while the schema is read again rolls the transaction back. SQLite takes that for a change of schema, and
// tries again without a word.
void require_transaction(sqlite::Database db) {
  if (sqlite3_txn_state(db.handle(), nullptr) != SQLITE_TXN_WRITE)
    throw sqlite::Failure(SQLITE_IOERR, sqlite3_errstr(SQLITE_IOERR));
}

// By now the DROP has deleted the table's row from sqlite_schema, so only the schema in memory still has the name.
void create_again(Connection& connection, const std::string& create, bool adopting) {
  connection.forget_declarations();
  sqlite::Relay outcome;
  connection.activity().adopting = adopting;
  outcome.inside([&] { connection.db().execute(create); });
  connection.activity().adopting = false;
  if (sqlite::problem_of([&] { outcome.rethrow(); }).empty()) return;
  require_transaction(connection.db());
  outcome.rethrow();
}

// An operator that reads another names all its columns, whether it uses them or not.
void keep_readers_working(Connection& connection) {
  connection.forget_declarations();
  for_each_table(connection, &OperatorTable::prune_inputs);
}

void replace(OperatorTable& table, const std::string& create) {
  Connection& connection = table.connection();
  const Identity& identity = table.identity();
  const std::shared_ptr<Operator> previous = table.keeper_of_rows();
  const Companions before = table.companions();
  advance_schema_version(connection.db(), identity);
  table.retire();
  if (previous) {
    before.drop_views_and_triggers();
    create_again(connection, create, true);
    const std::shared_ptr<Operator> next = connection.find(identity);
    if (next->storage() == nullptr) {
      throw Error(identity.name + ": its stored rows would be lost; leave " +
                  std::string(table.module().storing_option) + " as it is, or drop the table and create it again");
    }
    Companions::check_free(connection.db(), table.module(), identity, *next, &before);
    naming_errors(identity.name, [&] { next->storage()->redefine(*previous); });
    before.drop_tables_except(Companions(connection.db(), table.module(), identity, next.get()));
    connection.drop_doomed_tables();
  } else {
    table.unsubscribe();
    before.drop();
    create_again(connection, create, false);
  }
  keep_readers_working(connection);
  require_transaction(connection.db());
  // The rest of the DROP would take the new table out of the schema in memory.
  connection.forget_declarations();
}

void drop_and_create(Connection& connection, const Identity& table, const std::string& create) {
  sqlite::Relay relay;
  const std::function<void(OperatorTable&)> work = [&](OperatorTable& dropped) {
    if (!relay.inside([&] { replace(dropped, create); })) relay.rethrow();
  };
  sqlite::Relay outcome;
  connection.activity().instead_of_drop = &work;
  outcome.inside([&] { connection.db().execute("DROP TABLE " + table.sql()); });
  connection.activity().instead_of_drop = nullptr;
  relay.rethrow();
  outcome.rethrow();
}

void almanac_redefine(const Call& call) {
  const sqlite::Database db = call.connection().db();
  if (!call[0].is_text() || !call[1].is_text())
    throw Error("it takes an operator's name and its options, both as text: almanac_redefine('totals', 'input=...')");
  const std::string alone = "other statements are under way; finish them, and call it in a SELECT that reads no table";
  if (db.is_writing() || std::ranges::count_if(db.statements(), sqlite3_stmt_busy) > 1) throw Error(alone);
  const Identity table = operator_named(call.connection(), call.text(0));
  const std::string options = tokenize(call.text(1)).empty() ? "()" : parenthesized(call.text(1));
  const sqlite3_int64 rowid = sqlite3_last_insert_rowid(db.handle());
  try {
    drop_and_create(call.connection(), table,
                    "CREATE VIRTUAL TABLE " + table.sql() + " USING " + table.module + options);
  } catch (const sqlite::Failure& failure) {
    if (failure.code() != SQLITE_LOCKED) throw;
    throw sqlite::Failure(SQLITE_LOCKED, alone);
  }
  sqlite3_set_last_insert_rowid(db.handle(), rowid);
}

}  // namespace

Function redefine_function() {
  return {"almanac_redefine",
          "name, options",
          "Gives an operator a whole new definition; its name, its stored rows and what reads it stay",
          2,
          2,
          Effect::kDirect,
          almanac_redefine};
}

}  // namespace almanac

// What an operator that keeps rows in the database provides, beside the reading that all operators do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/core/connection.h"
#include "sqlite/virtual_table.h"
#include "values/value.h"

namespace almanac {

// A table, view or trigger named <operator>_<suffix>, which goes when the operator goes and follows its renames.
// Tables and views are renamed; a view or trigger is made again from its stored text, with the names of the operator's
// companions changed in it. The triggers of a companion go with it and need no entry.
struct Companion {
  // Under SQLITE_DBCONFIG_DEFENSIVE a shadow table is read-only, and a trigger on one makes the whole file unreadable.
  // So rows that another operator may depend on, and so track, are in plain tables.
  enum class Kind : std::uint8_t { kShadowTable, kTable, kView, kTrigger };
  Kind kind;
  std::string suffix;     // with no underscore
  bool numbered = false;  // any number of them, with digits after the suffix or none
};

// An INSERT, UPDATE or DELETE of one row.
struct Change {
  enum class Kind : std::uint8_t { kInsert, kUpdate, kDelete };
  Kind kind;
  std::int64_t rowid;  // of the row updated or deleted
  Row values;          // by column, hidden ones too; empty for kDelete
  Row arguments = {};  // for Schema::arguments; empty for kDelete
  // INSERT OR REPLACE, INSERT OR IGNORE, or anything else.
  enum class OnConflict : std::uint8_t { kFail, kReplace, kIgnore } on_conflict = OnConflict::kFail;
};

using sqlite::TransactionEvent;

class Storage {
 public:
  virtual ~Storage() = default;

  // Makes the companions, at CREATE. If it throws, the engine drops them.
  virtual void create() = 0;
  virtual void write(const Change& change) = 0;
  // For PRAGMA integrity_check: what is wrong with the stored rows, or nothing.
  virtual std::string verify() = 0;

  // True where the stored rows only repeat what the inputs hold. Such an operator cannot be read while an input is
  // missing, and almanac_redefine drops its companions and calls create().
  virtual bool is_cache() const { return false; }

  // For almanac_redefine, in place of create(), unless it is a cache. `previous` is of the same module and has been
  // retired; its inputs may be missing, and must not be read. Its companion views and triggers are gone. Its tables are
  // as they were, with any triggers on them that are no companions. This must throw, naming the option or column, if
  // the new definition would lose stored values or alter keys; else adapt the tables, and make the views, triggers and
  // tables that are lacking. The engine then drops the tables that only `previous` owns, and undoes everything on
  // failure. DROP TABLE and ALTER TABLE work here, though not inside run_atomically().
  virtual void redefine(Operator& /*previous*/) {
    throw Error("it cannot be redefined; create another, and copy the rows");
  }

  // False where a query only shows stored rows, and so leaves the warnings of the last run in place.
  virtual bool computes_when_read() const { return true; }
  // Where a companion of the module is optional: is it this operator's? If not, that name is the user's, and is left
  // alone.
  virtual bool owns(std::string_view /*suffix*/) const { return true; }
  // The table is about to be dropped, or has been renamed, so this object is not to be used again.
  virtual void retire() {}
  // May throw only for kBegin, kSync and kSavepoint. An operator with inputs is built anew after a change of schema,
  // so it should keep no state between statements; one without inputs lasts until it is disconnected or renamed.
  virtual void on_transaction(TransactionEvent /*event*/, int /*savepoint*/) {}
};

}  // namespace almanac

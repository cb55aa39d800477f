// Plain SQL triggers that note a table's changes in a log, so that a program without the extension can go on writing.
//
// A log must be no shadow table, which SQLITE_DBCONFIG_DEFENSIVE would make read-only, and must have no constraint,
// since the OR ABORT of the user's statement overrides any OR IGNORE in a trigger.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/bind/input.h"
#include "engine/table/connection.h"

namespace almanac {

// REPLACE fires no DELETE trigger for the rows that it removes, so a trigger has to look for them beforehand.
struct Collisions {
  Collisions(sqlite::Database db, const Origin& table);

  // For each unique index but the rowid: the condition under which the row `held` collides with NEW.
  std::vector<std::string> conditions;
  // Conditions on NEW under which REPLACE puts a default in a NULL's place, after the triggers have looked.
  std::vector<std::string> defaulted;
  // Can that happen in any column, indexed or not?
  bool has_defaults = false;
  // A unique index that is partial, or on an expression or a generated column, and so may remove other rows too.
  std::string opaque_index;
};

// Writes the triggers of one operator on one table.
class ChangeTriggers {
 public:
  // What is noted of `row`, which is OLD, NEW or held: SQL for the log's columns, and for when to note it, if not
  // always.
  struct Note {
    std::string cells;
    std::string condition = {};
  };
  using Describe = std::function<Note(const std::string& row)>;

  ChangeTriggers(sqlite::Database db, Identity owner, std::string_view log_suffix, Origin table, Describe describe);

  // Statements for the body of a trigger, each with its semicolon.
  std::string insert(const Note& note, const std::string& from = {}) const;
  std::string note(const std::string& row) const { return insert(describe_(row)); }
  std::string notes_of_displaced(const std::vector<std::string>& collisions) const;
  // Before an update, SQLite computes NEW's generated columns from just the columns that are set or that a trigger
  // names. This names them all.
  std::string naming_all_columns() const;

  // `event` is such as BEFORE INSERT.
  void create(std::string_view suffix, const std::string& event, const std::string& body,
              const std::string& when = {}) const;

 private:
  sqlite::Database db_;
  Identity owner_;
  std::string log_;
  Origin table_;
  Describe describe_;
};

}  // namespace almanac

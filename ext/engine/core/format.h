// The format version of an operator that stores rows, and the few named values that it keeps beside them.
//
//   <operator>_meta(name TEXT PRIMARY KEY, value) WITHOUT ROWID      the row 'format' holds the version
//
// A definition never looks here while it is built, so a table of any version can be connected. It calls check() before
// each read and each write instead.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/core/connection.h"
#include "engine/core/operator.h"

namespace almanac {

// Cheap to make.
class StoredFormat {
 public:
  // List it in Module::companions.
  static constexpr const char* kSuffix = "meta";

  // `version` is what this release writes. It reads every version from 1 up to that.
  StoredFormat(sqlite::Database db, Identity table, std::int64_t version, std::string suffix = kSuffix);
  StoredFormat(const Operator& owner, std::int64_t version, std::string suffix = kSuffix)
      : StoredFormat(owner.connection().db(), owner.identity(), version, std::move(suffix)) {}

  void create() const;
  // For a cache: makes the table if it is gone, and leaves only the version in it.
  void reset() const;
  // Throws if the stored version is newer or unreadable. Writes nothing.
  void check() const;
  // The same, and faster, once check() has found the table.
  void check_version() const;
  // The stored version; call check() first.
  std::int64_t version() const { return integer("format", 0); }
  // Throws unless the companion <operator>_<suffix> is an ordinary table: a view or a virtual table in its
  // place would run with the rights of the caller's own SQL.
  void require_table(std::string_view suffix) const;

  // NULL when absent.
  OwnedValue get(std::string_view name) const;
  // `fallback` when absent. Throws if the value is not an integer.
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  void set(std::string_view name, Value value) const;

 private:
  sqlite::Database db_;
  Identity table_;
  std::int64_t version_;
  std::string suffix_;
  mutable sqlite::Statement get_;
};

// Stored rows that cannot be what this extension wrote. It reaches the caller as SQLITE_CORRUPT_VTAB.
class Damaged : public sqlite::Failure {
 public:
  explicit Damaged(const std::string& problem)
      : Failure(SQLITE_CORRUPT_VTAB, "the stored data is damaged: " + problem + "; restore it from a backup") {}
};

// The column as CREATE TABLE declares it.
std::string column_definition(const Column& column);

// Stops a value that a stored column's type would alter, as '007' in an INTEGER column. An input may be made anew with
// other types, while the stored columns keep theirs. '7' passes: it can be spelled again from what is stored.
class TypeGuard {
 public:
  // Watches the value at `position` of each row.
  void add(std::size_t position, const Column& stored);
  // Throws, naming the column.
  void check(Row row) const {
    for (const Watched& column : watched_) {
      const Value value = row[column.position];
      if (value.type() != column.native && !value.is_null()) check(column, value);
    }
  }

 private:
  struct Watched {
    std::size_t position;
    Type native;  // that is always stored as it is
    std::string name;
    std::string type;
  };
  static void check(const Watched& column, Value value);

  std::vector<Watched> watched_;
};

// `column` with the type and collation that it has in the ordinary table `table`; as it is if that has no such column.
Column as_stored(sqlite::Database db, std::string_view schema, const std::string& table, Column column);

// Throws Damaged unless `name` is an ordinary table.
void require_ordinary_table(sqlite::Database db, std::string_view schema, const std::string& name);

// For Storage::verify(): the message of the Damaged that `audit` throws, or nothing.
template <class Audit>
std::string damage_found_by(const Audit& audit) {
  try {
    audit();
    return {};
  } catch (const Damaged& damage) {
    return damage.what();
  }
}

// What work() returns. For a function that acts on the operator `name`: its errors say which one is meant.
template <class Work>
auto naming_errors(std::string_view name, const Work& work) {
  try {
    return work();
  } catch (const Damaged& damage) {
    throw sqlite::Failure(damage.code(), std::string(name) + ": " + damage.what());
  } catch (const sqlite::Failure&) {
    throw;
  } catch (const Error& error) {
    throw Error(std::string(name) + ": " + error.what());
  }
}

// Resets a statement that is kept, however the scope is left.
class Resetting {
 public:
  explicit Resetting(sqlite::Statement& statement) : statement_(statement) {}
  Resetting(const Resetting&) = delete;
  Resetting& operator=(const Resetting&) = delete;
  ~Resetting() { statement_.reset(); }

  sqlite::Statement* operator->() const { return &statement_; }

 private:
  sqlite::Statement& statement_;
};

}  // namespace almanac

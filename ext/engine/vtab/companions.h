// The tables, views and triggers that belong to an operator, and go where it goes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/core/family.h"

namespace almanac {

class Companions {
 public:
  struct Object {
    std::string type;
    std::string name;
    std::string sql;
    std::int64_t position;  // in sqlite_schema, whose order decides that in which triggers fire
    bool is_listed;         // false for a trigger that merely is on a companion
  };

  // Those that exist. `definition` says which optional ones it owns; without it, all count.
  Companions(sqlite::Database db, const Module& module, const Identity& owner, Operator* definition);

  // Throws if a name that the definition needs is taken, unless by one of the tables in `inherited`.
  static void check_free(sqlite::Database db, const Module& module, const Identity& owner, Operator& definition,
                         const Companions* inherited = nullptr);

  const std::vector<Object>& objects() const { return objects_; }

  void drop() const;
  // For a new definition. Triggers that others have put on the tables stay.
  void drop_views_and_triggers() const;
  void drop_tables_except(const Companions& kept) const;
  void rename(const std::string& owner_name) const;

 private:
  void add(const std::string& type, const std::string& name, bool is_listed = true);
  bool has_table(const std::string& name) const;
  void drop(const Object& object) const;
  std::string renamed_sql(const std::string& sql, const std::string& owner_name) const;
  std::string new_name(const std::string& name, const std::string& owner_name) const;

  sqlite::Database db_;
  const Identity& owner_;
  std::vector<Object> objects_;  // each trigger after the table or view that it is on
};

}  // namespace almanac

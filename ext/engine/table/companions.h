// The tables, views and triggers that belong to an operator, and go where it goes.
#pragma once

#include <string>
#include <vector>

#include "engine/table/family.h"

namespace almanac {

class Companions {
 public:
  // Those that exist. `definition` says which optional ones it owns; without it, all count.
  Companions(sqlite::Database db, const Module& module, const Identity& owner, Operator* definition);

  // Throws if a name that the definition needs is taken.
  static void check_free(sqlite::Database db, const Module& module, const Identity& owner, Operator& definition);

  void drop() const;
  void rename(const std::string& owner_name) const;

 private:
  struct Object {
    std::string type;
    std::string name;
    std::string sql;
  };
  void add(const std::string& type, const std::string& name);
  void drop(const Object& object) const;
  std::string renamed_sql(const std::string& sql, const std::string& owner_name) const;
  std::string new_name(const std::string& name, const std::string& owner_name) const;

  sqlite::Database db_;
  const Identity& owner_;
  std::vector<Object> objects_;  // each trigger after the table or view that it is on
};

}  // namespace almanac

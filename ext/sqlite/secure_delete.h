// What a function that erases needs, so that the bytes leave the file along with the rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sqlite/database.h"

namespace almanac::sqlite {

// While it lives, every database of the connection overwrites what it frees. Then PRAGMA secure_delete is as it was.
class SecureDelete {
 public:
  explicit SecureDelete(Database db);
  SecureDelete(const SecureDelete&) = delete;
  SecureDelete& operator=(const SecureDelete&) = delete;
  ~SecureDelete() { restore(); }

 private:
  void turn_on(std::string_view schema);
  void restore() noexcept;

  Database db_;
  std::vector<std::string> restoring_pragmas_;
};

// ANALYZE may copy entries of an index into sqlite_stat4, where they outlast their rows. Deletes those of the tables in
// `schema` that are named after a virtual table, and of the table `also`.
void forget_index_samples(Database db, std::string_view schema, std::string_view also = {});

}  // namespace almanac::sqlite

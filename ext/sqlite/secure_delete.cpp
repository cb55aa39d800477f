#include "sqlite/secure_delete.h"

#include "values/text.h"

namespace almanac::sqlite {

SecureDelete::SecureDelete(Database db) : db_(db) {
  try {
    for (const std::string& schema : db.schemas()) {
      // The pragma would open a temp database that is not in use.
      if (sqlite3_db_filename(db.handle(), schema.c_str()) != nullptr) turn_on(schema);
    }
  } catch (...) {
    restore();
    throw;
  }
}

void SecureDelete::turn_on(std::string_view schema) {
  constexpr int kOn = 1;
  constexpr int kFast = 2;
  // The pragma acts as it is prepared. SQLite's parser notices an interrupt at a space or at the end of the text, so
  // one with no space, which ends in a semicolon, acts even then.
  const std::string pragma = "PRAGMA" + qualified(schema, "secure_delete");
  const auto setting = [&](const std::string& sql) {
    const OwnedValue answer = db_.scalar(sql);
    if (answer.get().is_integer()) return answer.get().integer();
    throw Error("erasing needs PRAGMA secure_delete, which this connection ignores; let its authorizer allow that");
  };
  const auto before = setting(pragma);
  if (before == kOn) return;
  restoring_pragmas_.push_back(pragma + (before == kFast ? "=FAST;" : "=OFF;"));
  setting(pragma + "=ON");
}

void SecureDelete::restore() noexcept {
  for (const std::string& pragma : restoring_pragmas_) {
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(db_.handle(), pragma.c_str(), -1, &statement, nullptr);
    sqlite3_finalize(statement);
  }
}

void forget_index_samples(Database db, std::string_view schema, std::string_view also) {
  if (db.type_of(schema, "sqlite_stat4").empty()) return;
  db.execute("DELETE FROM " + qualified(schema, "sqlite_stat4") +
                 " WHERE tbl = ?1 COLLATE NOCASE OR EXISTS (SELECT 1 FROM " + qualified(schema, "sqlite_schema") +
                 " WHERE type = 'table' AND rootpage = 0 AND substr(tbl, 1, length(name) + 1) = name || '_')",
             {Value::of_text(also)});
}

}  // namespace almanac::sqlite

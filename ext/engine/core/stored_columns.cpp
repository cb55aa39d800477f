#include "engine/core/stored_columns.h"

#include <algorithm>

#include "values/text.h"

namespace almanac {

void adapt_columns(sqlite::Database db, const std::string& table, std::span<const std::string> before,
                   std::span<const std::string> after) {
  const auto has = [](std::span<const std::string> names, const std::string& name) {
    return std::ranges::any_of(names, [&](const std::string& own) { return same_name(own, name); });
  };
  for (const std::string& name : after) {
    if (!has(before, name)) db.execute("ALTER TABLE " + table + " ADD COLUMN " + quote(name));
  }
  for (const std::string& name : before) {
    if (has(after, name)) continue;
    if (db.prepare("SELECT 1 FROM " + table + " WHERE " + quote(name) + " NOT NULL").step())
      throw Error("the stored values of " + name + " would be lost; keep it, or create another table without it");
    db.execute("ALTER TABLE " + table + " DROP COLUMN " + quote(name));
  }
}

}  // namespace almanac

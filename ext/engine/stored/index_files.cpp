#include "engine/stored/index_files.h"

#include <utility>

#include "engine/stored/stored_cache.h"
#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {

std::vector<Identity> indexes_on(sqlite::Database db, const std::string& schema, const std::string& table) {
  constexpr std::size_t kModule = 5;  // CREATE VIRTUAL TABLE name USING module
  std::vector<Identity> found;
  sqlite::Statement all = db.prepare("SELECT name, sql FROM " + quote(schema) +
                                     ".sqlite_schema WHERE rootpage = 0 AND type = 'table' AND instr(lower(sql), ?1)");
  for (all.with({Value::of_text(kColumnIndexModule)}); all.step();) {
    const std::string sql = all.text(1);
    const std::vector<Token> tokens = tokenize(sql);
    if (tokens.size() <= kModule || !same_name(tokens[kModule].unquoted(), kColumnIndexModule)) continue;
    Identity index{std::string(kColumnIndexModule), schema, all.text(0)};
    obstacle_in([&] {
      const StoredFormat format = index_format(db, index);
      format.require_table(StoredFormat::kSuffix);
      if (same_name(stored_bytes(format, "table"), table)) found.push_back(std::move(index));
    });
  }
  return found;
}

}  // namespace almanac

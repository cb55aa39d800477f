#include "engine/query/sqlite_way.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac {
namespace {

// A row that an index leads to costs about as much as this many that the engine reads in turn.
constexpr std::uint64_t kRowsPerSeek = 32;
// So few rows take SQLite no longer than the engine needs to get started.
constexpr std::uint64_t kFewRows = 256;

// Of each instruction, what it does and which field it reads.
std::string program_of(sqlite::Database db, const std::string& sql) {
  std::string outline;
  for (sqlite::Statement program = db.prepare("EXPLAIN " + sql); program.step();) {
    const std::string_view opcode = sqlite::text_of(sqlite3_column_value(program.handle(), 1));
    outline += opcode;
    if (opcode == "Column") outline += std::to_string(program.integer(3));
  }
  return outline;
}

}  // namespace

SqliteWay::SqliteWay(const FlatQuery& query, const JoinTree& tree, const std::string& sql, sqlite::Database db,
                     StatementCache& statements)
    : query_(query), tree_(tree), sql_(sql), db_(db), path_(statements.access_path(sql)) {
  const std::string loop = to_lower(path_.first_loop.substr(path_.first_loop.find(' ') + 1)) + " ";
  std::size_t matches = 0;
  for (std::size_t table = 0; table < query.tables.size(); ++table) {
    const QueryTable& each = query.tables[table];
    for (const std::string& name : {each.alias + " ", each.origin.schema + "." + each.alias + " "}) {
      if (!loop.starts_with(to_lower(name))) continue;
      ++matches;
      first_table_ = table;
      first_index_ = loop.substr(name.size());
    }
  }
  if (matches != 1) first_table_.reset();
}

// The wording of a plan may change. That would cost speed here, never a result.
bool SqliteWay::follows_main_table() const {
  const bool has_no_index = first_index_.empty() || query_.tables[tree_.table].is_operator();
  return first_table_ == tree_.table && path_.first_loop.starts_with("SCAN") && has_no_index && !path_.sorts &&
         compare(db_.scalar("PRAGMA reverse_unordered_selects").get(), Value::of_integer(0)) == 0;
}

bool SqliteWay::begins_with_full_scan() const {
  if (!first_table_ || !path_.first_loop.starts_with("SCAN")) return false;
  if (first_index_.empty()) return true;
  const Origin& table = query_.tables[*first_table_].origin;
  for (sqlite::Statement index = catalog::pragma(db_, table.schema, "index_list", table.name); index.step();) {
    if (index.integer(4) != 0 && first_index_.ends_with(" " + to_lower(index.text(1)) + " ")) return false;
  }
  return true;
}

bool SqliteWay::has_rows(const QueryTable& table, const std::string& where, std::uint64_t more_than) const {
  return db_.prepare("SELECT 1 FROM " + table.relation.from + where + " LIMIT 1 OFFSET " + std::to_string(more_than))
      .step();
}

// SQLite starts with that table, and the share of its rows that it keeps is taken for the share of all that it reads.
void SqliteWay::require_many_rows(std::size_t table) const {
  std::vector<std::string> terms;
  for (const QueryCondition& condition : query_.conditions) {
    if (!condition.outer && !condition.sql.empty() && query_.tables_of(condition.node) == only_table(table))
      terms.push_back("(" + condition.sql + ")");
  }
  const QueryTable& first = query_.tables[table];
  const bool scans = begins_with_full_scan();
  if (terms.empty() && scans) return;
  const std::string where = " WHERE " + join(terms, " AND ");
  // A search with no condition of the table's own goes by one that SQLite has carried over from another table.
  const bool can_count = !terms.empty() && first.relation.kind == Relation::Kind::kRowidTable;
  if (!can_count || (table == tree_.table && !has_rows(first, where, kFewRows)) ||
      !has_rows(first, where, first.most_rows(db_).value_or(0) / kRowsPerSeek)) {
    throw Error("an index leads to the few rows that it needs");
  }
}

void SqliteWay::require_slower() const {
  if (!first_table_) {
    if (path_.seeks) throw Error("an index leads to the rows that it needs");
  } else if (*first_table_ != tree_.table || !begins_with_full_scan()) {
    require_many_rows(*first_table_);
  }
  if (tree_.dimensions.empty()) return;
  const std::optional<std::uint64_t> facts = query_.tables[tree_.table].most_rows(db_);
  for (std::size_t table = 0; facts && table < query_.tables.size(); ++table) {
    const QueryTable& dimension = query_.tables[table];
    const std::uint64_t affordable = 8 * (*facts + kFewRows);
    if (table != tree_.table && (tree_.tables() & only_table(table)) != 0 &&
        dimension.most_rows(db_).value_or(UINT64_MAX) > affordable && has_rows(dimension, "", affordable)) {
      throw Error("it needs few of the rows of " + dimension.origin.name);
    }
  }
}

void SqliteWay::require_same_rights() const {
  if (!query_.written_out.empty() && program_of(db_, sql_) != program_of(db_, query_.written_out))
    throw Error("SQLite does not treat its views as it would their queries");
}

}  // namespace almanac

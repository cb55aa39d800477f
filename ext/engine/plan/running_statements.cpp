#include "engine/plan/running_statements.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "options/tokenizer.h"
#include "values/text.h"

namespace almanac {
namespace {

using Trees = std::set<std::pair<std::int64_t, std::int64_t>>;  // database and root page

// The b-trees that a statement and its triggers open with `opcode`. Nothing where a virtual table hides some, or where
// its program is not as expected.
std::optional<Trees> trees_of(sqlite::Database db, const std::string& sql, std::string_view opcode,
                              std::string_view opaque) {
  Trees trees;
  try {
    for (sqlite::Statement program = db.prepare("EXPLAIN " + sql); program.step();) {
      const std::string step = program.text(1);
      if (step == opaque || step == "Clear") return std::nullopt;
      if (step == opcode) trees.emplace(program.integer(4), program.integer(3));
    }
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
  }
  return trees.empty() ? std::nullopt : std::optional(trees);
}

bool mentions_rowid(std::string_view sql) {
  const auto is_rowid = [](const Token& token) {
    const std::string name = to_lower(token.unquoted());
    return name == "rowid" || name == "_rowid_" || name == "oid";
  };
  const std::string lower = to_lower(sql);
  if (lower.find("rowid") == std::string::npos && lower.find("oid") == std::string::npos) return false;
  try {
    return std::ranges::any_of(tokenize(sql), is_rowid);
  } catch (const Error&) {
    return true;
  }
}

// True also where the statement cannot be explained.
bool reads_virtual_rowid(sqlite::Database db, const std::string& sql) {
  std::set<std::int64_t> virtual_cursors;
  std::set<std::int64_t> asked;
  try {
    for (sqlite::Statement program = db.prepare("EXPLAIN " + sql); program.step();) {
      const std::string step = program.text(1);
      if (step == "VOpen") virtual_cursors.insert(program.integer(2));
      if (step == "Rowid") asked.insert(program.integer(2));
    }
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    return true;
  }
  return std::ranges::any_of(asked, [&](std::int64_t cursor) { return virtual_cursors.contains(cursor); });
}

}  // namespace

bool may_name_rowid(sqlite::Database db) {
  for (sqlite3_stmt* each : db.statements()) {
    const char* sql = sqlite3_stmt_busy(each) != 0 ? sqlite3_sql(each) : nullptr;
    if (sql != nullptr && mentions_rowid(sql) && reads_virtual_rowid(db, sql)) return true;
  }
  return false;
}

bool may_feed_on_own_output(const Operator& definition) {
  const sqlite::Database db = definition.connection().db();
  std::set<const Input*> inputs;
  for (const Column& column : definition.schema().columns) {
    for (const InputColumn target : column.filters) inputs.insert(target.input);
  }
  for (sqlite3_stmt* writer : db.writers()) {
    const char* sql = sqlite3_sql(writer);
    const std::optional<Trees> written = sql == nullptr ? std::nullopt : trees_of(db, sql, "OpenWrite", "VUpdate");
    if (!written) return true;
    for (const Input* input : inputs) {
      const std::optional<Trees> read = trees_of(db, "SELECT * FROM " + input->relation().from, "OpenRead", "VOpen");
      if (!read || std::ranges::any_of(*read, [&](const auto& tree) { return written->contains(tree); })) return true;
    }
  }
  return false;
}

}  // namespace almanac

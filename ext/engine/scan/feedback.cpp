#include "engine/scan/feedback.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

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

}  // namespace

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

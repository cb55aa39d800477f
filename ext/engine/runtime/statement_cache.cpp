#include "engine/runtime/statement_cache.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace almanac {

sqlite::Statement& StatementCache::get(const std::string& sql, bool from_schema) {
  sqlite::Statement& statement = statements_[sql];
  if (!statement) statement = {db_.handle(), sql, from_schema};
  return statement;
}

sqlite::Statement StatementCache::borrow(const std::string& sql, bool from_schema) {
  return std::move(get(sql, from_schema));
}

void StatementCache::give_back(const std::string& sql, sqlite::Statement statement) noexcept {
  statement.reset();
  if (const auto place = statements_.find(sql); place != statements_.end()) place->second = std::move(statement);
}

// A search reads like "SEARCH t USING INDEX i (a=? AND b>? AND b<?)".
const AccessPath& StatementCache::access_path(const std::string& sql) {
  if (const auto known = paths_.find(sql); known != paths_.end()) return known->second;
  AccessPath path;
  bool scans = false;
  bool is_first = true;
  for (sqlite::Statement plan = db_.prepare("EXPLAIN QUERY PLAN " + sql); plan.step();) {
    const std::string step = plan.text(3);
    const auto has = [&](std::string_view words) { return step.find(words) != std::string::npos; };
    scans |= step.starts_with("SCAN") || has("AUTOMATIC");
    if (std::exchange(is_first, false) || (path.first_loop.starts_with("MULTI") && step.starts_with("SEARCH")))
      path.first_loop = step.starts_with("SCAN") || step.starts_with("SEARCH") || step.starts_with("MULTI") ? step : "";
    path.sorts |= has("TEMP B-TREE");
    if (!step.starts_with("SEARCH")) continue;
    path.seeks = true;
    path.covered &= has("COVERING INDEX") || has("PRIMARY KEY");
    path.equalities = static_cast<std::size_t>(std::ranges::count(step, '='));
    path.has_range = has(">?") || has("<?");
    path.skips = has("ANY(");
  }
  path.seeks &= !scans;
  return paths_[sql] = path;
}

}  // namespace almanac

#include "engine/stored/refresh_scope.h"

#include <chrono>
#include <utility>
#include <vector>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac {

sqlite::Statement hold_snapshot(sqlite::Database db, const std::string& schema) {
  sqlite::Statement held = db.prepare("SELECT max(rowid) FROM " + sqlite::qualified(schema, "sqlite_schema"));
  held.step();
  return held;
}

void retry_while_busy(const std::function<void()>& step) {
  constexpr int kPause = 10;  // milliseconds
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{5};
  for (;; sqlite3_sleep(kPause)) {
    try {
      return step();
    } catch (const sqlite::Failure& failure) {
      if ((failure.code() & 0xff) != SQLITE_BUSY || std::chrono::steady_clock::now() > deadline) throw;
    }
  }
}

std::string RowidRange::condition(const std::string& rowid) const {
  std::vector<std::string> terms;
  if (above) terms.push_back(rowid + " > " + std::to_string(*above));
  if (up_to) terms.push_back(rowid + " <= " + std::to_string(*up_to));
  return join(terms, " AND ");
}

RefreshScope::RefreshScope(sqlite::Database db, std::string schema, const Subscription& successor)
    : db_(db), schema_(std::move(schema)) {
  renew_snapshot();
  successor_ = successor.changes();
}

void RefreshScope::renew_snapshot() {
  snapshot_ = {};
  retry_while_busy([&] { snapshot_ = hold_snapshot(*db_, schema_); });
}

void RefreshScope::scan_above(const Origin& table, std::optional<std::int64_t> floor,
                              const std::function<void(const RowidRange&)>& scan) {
  constexpr std::int64_t kSliceRows = 1 << 18;
  const RowChanges* found = successor_.of(table.name);
  if (found == nullptr) return scan({floor});
  const std::string rowid = catalog::order_of(*db_, table).terms.at(0).expression;
  for (RowidRange slice{floor};; slice.above = slice.up_to) {
    slice.up_to = found->mark;
    const OwnedValue end =
        db_->scalar("SELECT " + rowid + " FROM " + sqlite::qualified(table.schema, table.name) + " WHERE " +
                    slice.condition(rowid) + " ORDER BY 1 LIMIT 1 OFFSET " + std::to_string(kSliceRows));
    if (!end.get().is_integer()) return scan(slice);
    slice.up_to = end.get().integer();
    scan(slice);
    renew_snapshot();
  }
}

}  // namespace almanac

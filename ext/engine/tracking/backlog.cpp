#include "engine/tracking/backlog.h"

#include <algorithm>

#include "engine/tracking/change_log.h"
#include "engine/tracking/log_readers.h"

namespace almanac {

Backlog backlog_of(sqlite::Database db, const Identity& reader) {
  for (const ReaderPosition& at : LogReaders(db, reader.schema).of_reader(reader.name)) {
    if (at.columns.empty() || !at.position) continue;
    const ChangeLog log(db, reader.schema, at.log);
    // A log that is gone or unsound has no backlog: Subscription::changes() says what is wrong with it.
    Backlog backlog;
    sqlite::problem_of([&] { backlog = {log.end() - *at.position, at.rows}; });
    return backlog;
  }
  return {};
}

// The appended rows are taken to have rowids as dense as the earlier ones.
double cost_of_finding_changes(sqlite::Database db, const Identity& reader) {
  constexpr double kCostOfNote = 200;
  constexpr double kCostOfCountedRow = 30;
  double cost = 0;
  for (const ReaderPosition& at : LogReaders(db, reader.schema).of_reader(reader.name)) {
    if (!at.followed || !at.position) continue;
    sqlite::problem_of([&] {
      cost += kCostOfNote * static_cast<double>(ChangeLog(db, reader.schema, at.log).end() - *at.position);
      const OwnedValue top = db.scalar("SELECT max(_rowid_) FROM " + sqlite::qualified(reader.schema, at.source));
      if (!top.get().is_integer()) return;
      const auto mark = static_cast<double>(std::max<std::int64_t>(at.mark, 1));
      const double density = std::min(static_cast<double>(at.rows + at.churn + 1) / mark, 1.0);
      cost += kCostOfCountedRow * density * std::max(top.get().number() - mark, 0.0);
    });
  }
  return cost;
}

}  // namespace almanac

#include "engine/tracking/backlog.h"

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

}  // namespace almanac

#pragma once

#include "history/definition.h"
#include "history/stored_timelines.h"

namespace almanac::history {

// All that one load, edit, undo or erasure writes through. Make it under the write lock.
struct HistoryWriter {
  // `definition` must outlive it. Throws unless the tables are sound.
  HistoryWriter(sqlite::Database db, const Identity& table, const HistoryDefinition& definition,
                StoredTimelines::Visits visits)
      : tables(db, table, definition), log(tables, definition.keep_loads), timelines(tables, log) {
    tables.check();
    log.start();
    timelines.start(visits);
  }
  HistoryWriter(const HistoryWriter&) = delete;
  HistoryWriter& operator=(const HistoryWriter&) = delete;
  ~HistoryWriter() = default;

  HistoryTables tables;
  LoadLog log;
  StoredTimelines timelines;
};

}  // namespace almanac::history

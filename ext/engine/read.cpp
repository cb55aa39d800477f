#include "engine/read.h"

#include "engine/scan_query.h"

namespace almanac {

// Any statement notices an interrupt, and its instructions count towards the progress handler's interval.
void HostPulse::beat() {
  if (!statement_)
    statement_ = db_.prepare(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16) SELECT max(i) FROM n");
  statement_.run();
}

Read::Read(const Operator& definition, bool listed)
    : definition_(definition),
      checks_(definition.connection(), definition.identity().name, definition.settings(), listed),
      pulse_(definition.connection().db()),
      used_(definition.schema().columns.size(), true),
      named_(used_),
      arguments_(definition.schema().arguments.size()) {}

void Read::scan(const Scan& scan, const Sink& sink) { ScanQuery(*this, scan, ScanQuery::Flow::kPushed).push(sink); }

std::unique_ptr<RowSource> Read::pull(const Scan& scan) {
  auto query = std::make_unique<ScanQuery>(*this, scan, ScanQuery::Flow::kPulled);
  query->start(connection().db().is_writing());
  return query;
}

}  // namespace almanac

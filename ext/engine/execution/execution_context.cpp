#include "engine/execution/execution_context.h"

#include "engine/scan/scan_query.h"

namespace almanac {

// Any statement notices an interrupt, and its instructions count towards the progress handler's interval.
void HostInterruptCheck::check() {
  if (!statement_)
    statement_ = db_.prepare(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 16) SELECT max(i) FROM n");
  statement_.run();
}

ExecutionContext::ExecutionContext(const Operator& definition, bool listed)
    : definition_(definition),
      diagnostics_(definition.connection(), definition.identity().name, definition.settings(), listed),
      interrupts_(definition.connection().db()),
      used_(definition.schema().columns.size(), true),
      named_(used_),
      arguments_(definition.schema().arguments.size()) {}

void ExecutionContext::scan(const ScanRequest& scan, const Sink& sink) {
  ScanQuery(*this, scan, ScanQuery::Flow::kPushed).push(sink);
}

void ExecutionContext::scan_batches(const ScanRequest& scan, const BatchSink& sink) {
  constexpr std::size_t kRows = 2048;
  Batch batch(scan.columns.size());
  this->scan(scan, [&](Row row) {
    batch.add(row);
    if (batch.size() < kRows) return;
    sink(batch);
    batch.clear();
  });
  if (batch.size() > 0) sink(batch);
}

std::unique_ptr<RowSource> ExecutionContext::pull(const ScanRequest& scan) {
  auto query = std::make_unique<ScanQuery>(*this, scan, ScanQuery::Flow::kPulled);
  query->start(connection().db().is_writing());
  return query;
}

}  // namespace almanac

#include "engine/scan/execution_context.h"

#include <utility>

#include "engine/bind/front_end.h"
#include "engine/runtime/workers.h"
#include "engine/scan/row_spool.h"
#include "engine/scan/scan_query.h"
#include "engine/scan/scan_source.h"

namespace almanac {
namespace {

ReadRequest request_for_all(const Schema& schema) {
  const std::vector<bool> all(schema.columns.size(), true);
  ReadRequest request{.used = all, .named = all};
  request.arguments.resize(schema.arguments.size());
  request.parameters.resize(schema.parameters.size());
  return request;
}

}  // namespace

// Any statement notices an interrupt, also before 3.41 brought sqlite3_is_interrupted, and its instructions count
// towards the progress handler's interval.
void HostInterruptCheck::check() {
  if (Workers::poll_on_worker()) return;
  if (!statement_)
    statement_ = db_.prepare("WITH n AS (VALUES (1), (2), (3), (4)) SELECT count(*) FROM n AS a, n AS b, n AS c");
  statement_.run();
}

ExecutionContext::ExecutionContext(const Operator& definition, bool listed)
    : ExecutionContext(definition, request_for_all(definition.schema()), listed) {}

ExecutionContext::ExecutionContext(const Operator& definition, ReadRequest request, bool listed)
    : definition_(definition),
      request_(std::move(request)),
      diagnostics_(definition.connection(), definition.identity().name, definition.settings(), listed),
      interrupts_(definition.connection().db()),
      statements_(definition.connection().db()) {}

std::optional<Value> ExecutionContext::parameter(std::size_t position) const {
  const std::optional<OwnedValue>& bound = request_.parameters[position];
  return bound ? std::optional(bound->get()) : std::nullopt;
}

std::vector<Filter> ExecutionContext::filters_on(std::size_t column) const {
  std::vector<Filter> found;
  for (const Filter& filter : pushdown_.filters) {
    if (filter.column == column) found.push_back(filter);
  }
  return found;
}

void ExecutionContext::withhold_filters_on(std::size_t column) {
  withheld_columns_.insert(column);
  std::vector<Filter> remaining(pushdown_.filters.begin(), pushdown_.filters.end());
  if (std::erase_if(remaining, [&](const Filter& filter) { return filter.column == column; }) == 0) return;
  remaining_filters_ = std::move(remaining);
  pushdown_.filters = remaining_filters_;
}

std::unique_ptr<RowStream> ExecutionContext::run(Pushdown pushdown, std::span<const Filter> comparisons) {
  pushdown_ = pushdown;
  comparisons_ = comparisons;
  earlier_wasteful_runs_ = wasteful_runs();
  statistics_ = {};
  std::unique_ptr<RowStream> stream;
  try {
    stream = definition_.read(*this);
  } catch (const OrderMatters&) {
    request_.view_order = ViewOrder::kKept;
    statistics_.filtered = false;
    forget_warnings();
    stream = definition_.read(*this);
  }
  pushdown_ = {};
  comparisons_ = {};
  return stream;
}

void ExecutionContext::rehearse(const ScanTest& skips) const {
  ExecutionContext rehearsal = unlisted();
  const Diagnostics::Muted muted(rehearsal.diagnostics());
  rehearsal.skips_ = &skips;
  rehearsal.run({pushdown_.filters, pushdown_.probing}, {});
}

void ExecutionContext::explain(const Input* input, std::string sentence) {
  if (explanation_ != nullptr) explanation_->push_back({input, {std::move(sentence)}});
}

void ExecutionContext::forget_warnings() {
  if (!keeps_findings_) diagnostics_.restart();
}

std::int64_t ExecutionContext::count_findings() {
  std::int64_t count = std::ssize(diagnostics_.findings().trace);
  for (const Findings::Tally& tally : diagnostics_.findings().tallies) count += tally.occurrences;
  return count;
}

ScanSituation ExecutionContext::situation(bool pulled) const {
  return {.schema = definition_.schema(),
          .pushdown = pushdown_,
          .view_order = request_.view_order,
          .batch_rows = connection().config().batch_rows,
          .traced = diagnostics_.traces(true),
          .pulled = pulled};
}

ScanPlan ExecutionContext::plan(const ScanRequest& scan, bool pulled) {
  ScanPlan adopted = plan_scan(scan, situation(pulled), statements_);
  statistics_.filtered |= adopted.expected.filtered;
  statistics_.wasteful |= adopted.expected.wasteful;
  if (adopted.holds_back) hold_back();
  return adopted;
}

void ExecutionContext::hold_back() const {
  if (pushdown_.tripwire != nullptr) pushdown_.tripwire->set();
}

RowFilter ExecutionContext::row_filter(const Input& input, std::vector<std::size_t> columns) {
  RowFilter filter(pushdown_.filters, definition_.schema(), input, columns);
  if (filter.admits_all()) return filter;
  statistics_.wasteful |= !is_spooling();
  if (pushdown_.probing != Probing::kByIndex) {
    statistics_.filtered = true;
    return filter;
  }
  hold_back();
  return {};
}

// Null unless the read is spooling and an equality reaches the input. Also where a row of a view or an operator raises
// something, which a scan for one key may pass over.
std::unique_ptr<SpoolReader> ExecutionContext::from_spool(const ScanRequest& request) {
  if (!is_spooling() || !request.filtered) return nullptr;
  ScanRequest all = request;
  all.filtered = false;
  const RowFilter filter(pushdown_.filters, definition_.schema(), request.input, all.columns);
  if (filter.admits_all()) return nullptr;
  const auto [entry, is_new] = spools_.try_emplace(plan_scan(all, situation(false), statements_).select());
  std::shared_ptr<RowSpool>& spool = entry->second;
  if (is_new) {
    auto rows = std::make_shared<RowSpool>(all.columns.size());
    Tripwire tripwire(connection().journal());
    tripwire.set();
    try {
      if (sqlite::problem_of([&] { scan(all, [&](Row row) { rows->add(row); }); }).empty()) spool = std::move(rows);
    } catch (const Tripwire::Tripped&) {
      return nullptr;
    }
  }
  if (!spool) return nullptr;
  statistics_.filtered = true;
  return std::make_unique<SpoolReader>(*spool, spool->select(filter, interrupts_), request.columns.size(),
                                       connection().config().batch_rows);
}

ScanServices ExecutionContext::scan_services() {
  return {{connection().db(), statements_, diagnostics_, statistics_}, connection(), interrupts_};
}

std::unique_ptr<ScanReader> ExecutionContext::reader(const ScanRequest& scan) {
  if (std::unique_ptr<SpoolReader> spooled = from_spool(scan)) return spooled;
  return open_scan(plan(scan, false), scan_services());
}

// Under almanac_explain a scan is opened, and gives no rows.
bool ExecutionContext::skips_scan(const ScanRequest& scan) {
  if (explanation_ == nullptr) return skips_ != nullptr && (*skips_)(plan(scan, false));
  ScanServices services = scan_services();
  services.explanation = &explanation_->emplace_back(Explanation{&scan.input}).sentences;
  open_scan(plan(scan, false), services);
  return true;
}

void ExecutionContext::scan(const ScanRequest& scan, const Sink& sink) {
  if (!skips_scan(scan)) reader(scan)->read_rows(sink);
}

void ExecutionContext::scan_batches(const ScanRequest& scan, const BatchSink& sink) {
  if (const SuppliedRows* supplied = scan.input.state().supplied.get()) return supplied->scan(scan, *this, sink);
  if (!skips_scan(scan)) reader(scan)->read_batches(sink);
}

void ExecutionContext::scan_to_hand_over(const ScanRequest& scan, const BatchSink& sink) {
  open_scan(plan(scan, true), scan_services())->read_batches(sink);
}

std::unique_ptr<RowSource> ExecutionContext::pull(const ScanRequest& scan) {
  if (std::unique_ptr<SpoolReader> spooled = from_spool(scan)) return spooled;
  explain(&scan.input, "SQLite gives its rows one at a time, as they are needed.");
  auto query = std::make_unique<ScanQuery>(plan(scan, true), scan_services());
  query->start(connection().db().is_writing());
  return query;
}

}  // namespace almanac

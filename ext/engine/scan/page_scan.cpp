#include "engine/scan/page_scan.h"

#include <deque>
#include <exception>
#include <utility>

#include "engine/execution/memory_budget.h"
#include "engine/execution/workers.h"
#include "engine/scan/table_file.h"
#include "values/text.h"

namespace almanac {
namespace {

// One batch on its way. What a task allocates is not counted against memory_limit, so neither is its release.
struct RingSlot {
  RingSlot(const RecordDecoder& decoder, const ScanPlan& plan)
      : task([this, &decoder, &plan] {
          if (!batch) batch = std::make_unique<Batch>(plan.width);
          is_decoded = decoder.decode(rows, *batch);
          if (is_decoded && plan.grouped_by) batch->keys(*plan.grouped_by);
        }) {}
  RingSlot(const RingSlot&) = delete;
  RingSlot& operator=(const RingSlot&) = delete;
  ~RingSlot() {
    const MemoryBudget::Counting uncounted(nullptr);
    batch.reset();
  }

  LeafRows rows;
  std::unique_ptr<Batch> batch;
  bool is_decoded = false;
  Workers::Task task;
};

class PageScan final : public ScanReader {
 public:
  PageScan(ScanPlan plan, ScanQuery::Services services, std::unique_ptr<TableFile> file, int threads,
           InterruptCheck& interrupts)
      : plan_(std::move(plan)),
        services_(services),
        file_(std::move(file)),
        walk_(file_->walk()),
        decoder_(file_->fields()),
        interrupts_(interrupts),
        most_ahead_(threads == 1 ? 1 : kAheadPerThread * static_cast<std::size_t>(threads)),
        workers_(threads) {}

  void read_rows(const Sink& sink) override {
    std::vector<Value> row(plan_.width);
    read_batches([&](const Batch& batch) {
      for (std::size_t i = 0; i < batch.size(); ++i) {
        batch.get(i, row);
        sink(row);
      }
    });
  }

  void read_batches(const BatchSink& sink) override {
    try {
      for (read_ahead(); !ahead_.empty(); read_ahead()) deliver(sink);
      if (failure_) std::rethrow_exception(failure_);
    } catch (const DamagedPage& damage) {
      throw sqlite::Failure(SQLITE_CORRUPT, damage.what());
    }
  }

 private:
  static constexpr std::size_t kAheadPerThread = 8;
  static constexpr std::size_t kMostBytesAhead = 16 << 20;

  // It reads once half the ring is free, since waking a thread costs as much as decoding a few hundred rows.
  void read_ahead() {
    if (is_at_end_ || 2 * ahead_.size() > most_ahead_) return;
    while (!is_at_end_ && ahead_.size() < most_ahead_ && bytes_ahead_ < kMostBytesAhead) {
      if (free_.empty()) free_.push_back(&slots_.emplace_back(decoder_, plan_));
      RingSlot& slot = *free_.back();
      try {
        walk_.take(plan_.batch_rows, slot.rows);
      } catch (const Error&) {  // The rows before it come first, however far ahead this is.
        failure_ = std::current_exception();
        slot.rows = {};
      }
      is_at_end_ = slot.rows.rows < plan_.batch_rows;
      if (slot.rows.rows == 0) break;
      ahead_.push_back(&slot);
      free_.pop_back();
      bytes_ahead_ += slot.rows.bytes();
      workers_.submit(slot.task);
    }
    // A table that fits in the ring is not worth a thread.
    if (!is_at_end_) workers_.wake();
  }

  void deliver(const BatchSink& sink) {
    RingSlot& slot = *ahead_.front();
    workers_.finish(slot.task, interrupts_);
    interrupts_.poll(slot.rows.rows);
    if (slot.is_decoded) {
      sink(*slot.batch);
    } else {
      fetch_through_sql(slot.rows, sink);
    }
    bytes_ahead_ -= slot.rows.bytes();
    slot.rows.leaves.clear();
    free_.push_back(&slot);
    ahead_.pop_front();
  }

  void fetch_through_sql(const LeafRows& rows, const BatchSink& sink) {
    ScanPlan part = plan_;
    part.where = " WHERE " + plan_.relation.input_order + " BETWEEN ?1 AND ?2";
    part.parameters = {Value::of_integer(rows.first_rowid), Value::of_integer(rows.last_rowid)};
    std::size_t fetched = 0;
    ScanQuery(std::move(part), services_).read_batches([&](const Batch& batch) {
      fetched += batch.size();
      sink(batch);
    });
    if (fetched != rows.rows) throw DamagedPage();
  }

  ScanPlan plan_;
  ScanQuery::Services services_;
  std::unique_ptr<TableFile> file_;
  LeafWalk walk_;
  RecordDecoder decoder_;
  InterruptCheck& interrupts_;

  std::size_t most_ahead_;
  std::deque<RingSlot> slots_;
  std::deque<RingSlot*> ahead_;
  std::vector<RingSlot*> free_;
  std::size_t bytes_ahead_ = 0;
  bool is_at_end_ = false;
  std::exception_ptr failure_;
  Workers workers_;  // last, so that its threads end before what they work on
};

}  // namespace

std::unique_ptr<ScanReader> open_page_scan(const ScanPlan& plan, ScanQuery::Services services, int threads,
                                           InterruptCheck& interrupts) {
  const Relation& table = plan.relation;
  if (!plan.pushable || table.kind != Relation::Kind::kRowidTable || table.input_order.empty() || plan.columns.empty())
    return nullptr;
  std::unique_ptr<TableFile> file =
      TableFile::open(services.db, table.schema,
                      "SELECT " + join(plan.columns) + " FROM " + plan.from + " NOT INDEXED" + plan.order_by);
  if (!file) return nullptr;
  return std::make_unique<PageScan>(plan, services, std::move(file), threads, interrupts);
}

}  // namespace almanac

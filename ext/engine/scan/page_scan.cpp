#include "engine/scan/page_scan.h"

#include <mutex>
#include <utility>
#include <vector>

#include "engine/runtime/memory_budget.h"
#include "engine/scan/batch_ring.h"
#include "engine/scan/table_file.h"
#include "values/text.h"
#include "vector/encoder.h"

namespace almanac {
namespace {

// What a task allocates is not counted against memory_limit, so neither is its release.
template <class T>
struct FreeUncounted {
  void operator()(T* made) const {
    const MemoryBudget::Counting uncounted(nullptr);
    std::default_delete<T>()(made);
  }
};
template <class T>
using MadeByTask = std::unique_ptr<T, FreeUncounted<T>>;

// As few as are in use at once, since the operator has work to do for each entry of each one's dictionaries.
class SharedEncoders {
 public:
  explicit SharedEncoders(int threads) { idle_.reserve(static_cast<std::size_t>(threads)); }

  void encode(const Batch& in, Batch& out) {
    std::unique_lock lock(mutex_);
    MadeByTask<BatchEncoder> encoder(idle_.empty() ? new BatchEncoder() : idle_.back().release());
    if (!idle_.empty()) idle_.pop_back();
    lock.unlock();
    encoder->encode(in, out);
    lock.lock();
    idle_.push_back(std::move(encoder));
  }

 private:
  std::mutex mutex_;
  std::vector<MadeByTask<BatchEncoder>> idle_;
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
        threads_(threads),
        interrupts_(interrupts),
        encoders_(threads) {}

  void read_rows(const Sink& sink) override {
    plan_.typed = false;
    split_into_rows(*this, plan_.width, sink);
  }

  void read_batches(const BatchSink& sink) override {
    sink_ = &sink;
    try {
      BatchRing<PageScan, PageSlot>(*this, threads_, interrupts_).run();
    } catch (const DamagedPage& damage) {
      throw sqlite::Failure(SQLITE_CORRUPT, damage.what());
    }
  }

 private:
  struct DecodedRows {
    explicit DecodedRows(std::size_t width) : tagged(width), typed(width) {}
    Batch tagged;
    Batch typed;
  };
  struct PageSlot {
    LeafRows rows;
    MadeByTask<DecodedRows> decoded;
    const Batch* batch = nullptr;  // one of those, unless it takes SQLite to read the rows
  };

  friend class BatchRing<PageScan, PageSlot>;

  bool take(PageSlot& slot) {
    walk_.take(plan_.batch_rows, slot.rows);
    return slot.rows.rows > 0;
  }
  static std::size_t bytes(const PageSlot& slot) { return slot.rows.bytes(); }

  void fill(PageSlot& slot) {
    {
      const std::lock_guard lock(spare_mutex_);
      if (!slot.decoded) slot.decoded = std::move(spare_);
    }
    if (!slot.decoded) slot.decoded.reset(new DecodedRows(plan_.width));
    slot.batch = decoder_.decode(slot.rows, slot.decoded->tagged) ? &slot.decoded->tagged : nullptr;
    if (slot.batch == nullptr || !plan_.typed) return;
    encoders_.encode(slot.decoded->tagged, slot.decoded->typed);
    slot.batch = &slot.decoded->typed;
  }

  void deliver(PageSlot& slot) {
    interrupts_.poll(slot.rows.rows);
    if (slot.batch != nullptr) {
      (*sink_)(*slot.batch);
    } else {
      fetch_through_sql(slot.rows, *sink_);
    }
    slot.rows.leaves.clear();
    const std::lock_guard lock(spare_mutex_);
    if (!spare_) spare_ = std::move(slot.decoded);
  }

  void fetch_through_sql(const LeafRows& rows, const BatchSink& sink) {
    ScanPlan part = plan_;
    part.typed = false;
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
  int threads_;
  InterruptCheck& interrupts_;
  SharedEncoders encoders_;
  // A slot that is filled after another was delivered takes over its memory, so that a small table touches little.
  std::mutex spare_mutex_;
  MadeByTask<DecodedRows> spare_;
  const BatchSink* sink_ = nullptr;
};

}  // namespace

std::unique_ptr<ScanReader> open_page_scan(const ScanPlan& plan, ScanQuery::Services services, int threads,
                                           InterruptCheck& interrupts, std::string_view& obstacle) {
  const Relation& table = plan.relation;
  if (table.kind == Relation::Kind::kKeyedTable) obstacle = "it has no rowid";
  if (!plan.pushable || table.kind != Relation::Kind::kRowidTable || table.input_order.empty() || plan.columns.empty())
    return nullptr;
  std::unique_ptr<TableFile> file =
      TableFile::open(services.db, table.schema,
                      "SELECT " + join(plan.columns) + " FROM " + plan.from + " NOT INDEXED" + plan.order_by, obstacle);
  if (!file) return nullptr;
  return std::make_unique<PageScan>(plan, services, std::move(file), threads, interrupts);
}

}  // namespace almanac

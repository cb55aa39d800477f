#include "engine/scan/page_scan.h"

#include <memory>
#include <utility>
#include <vector>

#include "engine/scan/batch_ring.h"
#include "engine/scan/table_file.h"
#include "values/text.h"
#include "vector/encoder.h"

namespace almanac {
namespace {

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
        threads_(static_cast<std::size_t>(threads)) {}

  void read_rows(const Sink& sink) override {
    plan_.typed = false;
    split_into_rows(*this, plan_.width, sink);
  }

  void read_batches(const BatchSink& sink) override {
    sink_ = &sink;
    try {
      BatchRing<PageScan, PageSlot>(*this, sink, static_cast<int>(threads_.size()), interrupts_).run();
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
    std::unique_ptr<DecodedRows> decoded;  // where they wait for their turn
  };
  struct ThreadState {
    BatchEncoder encoder;
    std::unique_ptr<DecodedRows> decoded;
  };

  friend class BatchRing<PageScan, PageSlot>;

  bool take(PageSlot& slot) {
    walk_.take(plan_.batch_rows, slot.rows);
    return slot.rows.rows > 0;
  }
  static std::size_t bytes(const PageSlot& slot) { return slot.rows.bytes(); }

  void read(PageSlot& slot, Lane& lane) {
    ThreadState& own = threads_[lane.number()];
    if (!own.decoded) own.decoded = std::make_unique<DecodedRows>(plan_.width);
    if (decoder_.decode(slot.rows, own.decoded->tagged)) {
      if (plan_.typed) own.encoder.encode(own.decoded->tagged, own.decoded->typed);
      const Batch& batch = plan_.typed ? own.decoded->typed : own.decoded->tagged;
      if (!lane.try_give(batch)) {
        slot.decoded.swap(own.decoded);
        lane.defer([this, &batch] { (*sink_)(batch); });
      }
    } else {
      lane.defer([this, &slot] { fetch_through_sql(slot.rows, *sink_); });
    }
    lane.defer([&slot] { slot.rows.leaves.clear(); });
  }

  void fetch_through_sql(const LeafRows& rows, const BatchSink& sink) {
    ScanPlan part = plan_;
    part.typed = false;
    part.where = " WHERE " + plan_.relation.input_order + " BETWEEN ?1 AND ?2";
    part.parameters = {Value::of_integer(rows.first_rowid), Value::of_integer(rows.last_rowid)};
    std::size_t fetched = 0;
    ScanQuery(std::move(part), services_).read_batches([&](const Batch& batch) {
      fetched += batch.size();
      interrupts_.poll(batch.size());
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
  std::vector<ThreadState> threads_;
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

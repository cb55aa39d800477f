#include "engine/scan/batch_cutter.h"

#include <optional>
#include <vector>

#include "engine/scan/batch_ring.h"
#include "vector/encoder.h"

namespace almanac {
namespace {

class BatchCutter {
 public:
  BatchCutter(const BatchCuts& cuts, const BatchSink& sink)
      : cuts_(cuts),
        sink_(sink),
        encoders_(static_cast<std::size_t>(cuts.threads)),
        ring_(*this, sink, cuts.threads, no_interrupts_, kBatchesPerThread) {}

  void cut(ScanReader& reader) {
    BatchBuilder* batch = &next_batch();
    try {
      reader.read_rows([&](Row row) {
        batch->add(row);
        if (batch->size() < cuts_.batch_rows && batch->bytes() < Batch::kMostBytes) return;
        batch = nullptr;
        ring_.push();
        batch = &next_batch();
      });
    } catch (const Error&) {
      // The reader's error comes after any that the rows before it raise.
      if (batch != nullptr) ring_.flush();
      throw;
    }
    if (batch->size() > 0) ring_.push();
    ring_.flush();
  }

 private:
  static constexpr std::size_t kBatchesPerThread = 4;

  struct CutSlot {
    std::optional<BatchBuilder> rows;
    std::optional<Batch> typed;
  };

  BatchBuilder& next_batch() {
    CutSlot& slot = ring_.next_slot();
    if (!slot.rows) slot = {BatchBuilder(cuts_.width), Batch(cuts_.width)};
    slot.rows->clear();
    return *slot.rows;
  }

  friend class BatchRing<BatchCutter, CutSlot>;
  std::size_t bytes(const CutSlot& slot) const {
    return slot.rows->bytes() + slot.rows->size() * cuts_.width * sizeof(Value);
  }
  void read(CutSlot& slot, Lane& lane) {
    if (cuts_.typed) encoders_[lane.number()].encode(slot.rows->batch(), *slot.typed);
    const Batch& batch = cuts_.typed ? *slot.typed : slot.rows->batch();
    if (!lane.try_give(batch)) lane.defer([this, &batch] { sink_(batch); });
  }

  BatchCuts cuts_;
  const BatchSink& sink_;
  InterruptCheck no_interrupts_;        // the reader sees to those
  std::vector<BatchEncoder> encoders_;  // by thread
  BatchRing<BatchCutter, CutSlot> ring_;
};

}  // namespace

void cut_into_batches(ScanReader& reader, const BatchCuts& cuts, const BatchSink& sink) {
  BatchCutter(cuts, sink).cut(reader);
}

void split_into_rows(ScanReader& reader, std::size_t width, const Sink& sink) {
  std::vector<Value> row(width);
  reader.read_batches([&](const Batch& batch) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      batch.get(i, row);
      sink(row);
    }
  });
}

}  // namespace almanac

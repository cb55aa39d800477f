#include "engine/scan/batch_stage.h"

namespace almanac {

BatchSink through_stage(BatchStage& stage, const MakeQuietStage& make_quiet, const BatchSink& next) {
  const auto in_turn = [&stage, &next](const Batch& batch) {
    if (batch.size() == 0) return;
    if (const Batch& passed = *stage.pass(batch); passed.size() > 0) next(passed);
  };
  const auto open_lane = [make_quiet, &next]() -> LaneSink {
    const std::shared_ptr<BatchStage> quiet = make_quiet();
    return [quiet, ahead = quiet ? next.open_lane() : LaneSink(), &next](const Batch& batch, DeferredWork& later) {
      const Batch* passed = quiet && batch.size() > 0 ? quiet->pass(batch) : nullptr;
      if (passed != nullptr && passed->size() > 0 && !ahead(*passed, later)) later.add(*passed, next);
      return passed != nullptr;
    };
  };
  return {in_turn, open_lane};
}

}  // namespace almanac

// A step between a scan and its sink that makes one batch of another, such as a filter or a join.
#pragma once

#include <functional>
#include <memory>

#include "engine/core/batch_sink.h"

namespace almanac {

class BatchStage {
 public:
  virtual ~BatchStage() = default;
  // The result may be empty, and lasts as long as `batch` and until the next call. A quiet stage gives null where it
  // would have to warn, fail or call SQLite.
  virtual const Batch* pass(const Batch& batch) = 0;
};

// Makes one for a lane, or returns null.
using MakeQuietStage = std::function<std::unique_ptr<BatchStage>()>;

// `stage` serves the calling thread. It and `next` must outlive the result.
BatchSink through_stage(BatchStage& stage, const MakeQuietStage& make_quiet, const BatchSink& next);

}  // namespace almanac

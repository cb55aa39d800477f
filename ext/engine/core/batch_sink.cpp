#include "engine/core/batch_sink.h"

#include <algorithm>
#include <cassert>

namespace almanac {

LaneSink BatchSink::open_lane() const {
  if (open_lane_) return open_lane_();
  return [](const Batch& /*batch*/, DeferredWork& /*later*/) { return false; };
}

void DeferredWork::add(const Batch& batch, const BatchSink& sink) {
  assert(batch.check() == nullptr);
  if (used_copies_ == copies_.size()) copies_.emplace_back();
  std::unique_ptr<Batch>& copy = copies_[used_copies_++];
  if (!copy || copy->width() != batch.width()) copy = std::make_unique<Batch>(batch.width());
  copy->resize(batch.size());
  for (std::size_t i = 0; i < batch.width(); ++i) copy->vector_to_fill(i).copy(batch.vector(i), bytes_);
  add([&sink, kept = copy.get()] { sink(*kept); });
}

DeferredWork::Rows& DeferredWork::keep(const Vector& values, SelectionVector rows) {
  if (used_kept_ == kept_.size()) kept_.emplace_back();
  Rows& kept = kept_[used_kept_++];
  if (values.kind() != Vector::Kind::kTagged) {
    kept.values.gather(values, rows);
  } else {
    std::ranges::transform(rows, kept.values.make_tagged(rows.size()).begin(),
                           [&](std::uint32_t row) { return bytes_.keep(values.value(row)); });
  }
  return kept;
}

void DeferredWork::run() {
  for (const std::function<void()>& work : work_) work();
  work_.clear();
  used_copies_ = used_kept_ = 0;
  bytes_.clear();
}

}  // namespace almanac

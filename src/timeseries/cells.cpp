#include "timeseries/cells.h"

#include <algorithm>
#include <numeric>

namespace almanac::timeseries {

Cells::Cells(std::span<const Measure> measures) : measures_(measures.begin(), measures.end()) {
  for (const Measure& measure : measures) tracks_.push_back(make_track(measure.kind));
}

// The groups of one bucket are neighbours, since they are numbered densely and buckets need not be.
std::uint64_t Cells::key_of(Place place) {
  return std::uint64_t{static_cast<std::uint32_t>(place.bucket.index)} << 32 | place.group;
}

Cells::Place Cells::place_of(std::uint32_t cell) const {
  const std::uint64_t key = numbering_.key(cell);
  return {static_cast<std::uint32_t>(key), {static_cast<std::int32_t>(key >> 32)}};
}

void Cells::add(std::span<const Place> places, std::span<const Instant> times,
                std::span<const std::vector<Value>> sources) {
  batch_cells_.resize(places.size());
  numbering_.number_all(batch_cells_, [&](std::size_t i) { return key_of(places[i]); });
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    tracks_[i]->grow(numbering_.size());
    tracks_[i]->add({batch_cells_, sources[measures_[i].source], times});
  }
}

void Cells::add_to_totals(std::span<const std::uint32_t> totals, std::size_t each, InterruptCheck& interrupts) {
  const std::uint32_t details = numbering_.size();
  for (std::uint32_t cell = 0; cell < details; ++cell) {
    const Place place = place_of(cell);
    for (const std::uint32_t group : totals.subspan(place.group * each, each)) {
      interrupts.poll();
      const std::uint32_t total = numbering_.number(key_of({group, place.bucket}));
      for (const std::unique_ptr<Track>& track : tracks_) {
        track->grow(numbering_.size());
        track->merge(total, cell);
      }
    }
  }
}

void Cells::finish(std::uint32_t groups, InterruptCheck& interrupts) {
  starts_.assign(groups + std::size_t{1}, 0);
  for (std::uint32_t cell = 0; cell < numbering_.size(); ++cell) ++starts_[place_of(cell).group];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::pair<Period, std::uint32_t>> sorted(numbering_.size());
  for (std::uint32_t cell = numbering_.size(); cell-- > 0;) {
    interrupts.poll();
    const Place place = place_of(cell);
    sorted[--starts_[place.group]] = {place.bucket, cell};
  }
  numbering_ = {};

  buckets_.reserve(sorted.size());
  numbers_.reserve(sorted.size());
  for (std::uint32_t group = 0; group < groups; ++group) {
    const std::span cells = of_group(std::span(sorted), group);
    std::ranges::sort(cells, {}, [](const auto& entry) { return entry.first.index; });
    for (const auto& [bucket, cell] : cells) {
      interrupts.poll();
      buckets_.push_back(bucket);
      numbers_.push_back(cell);
    }
  }
}

}  // namespace almanac::timeseries

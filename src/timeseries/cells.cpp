#include "timeseries/cells.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "timeseries/numbering.h"

namespace almanac::timeseries {

class Cells::Index {
 public:
  std::uint32_t number(Place place) { return numbering_.number(std::bit_cast<std::uint64_t>(place)); }
  Place place(std::uint32_t cell) const { return std::bit_cast<Place>(numbering_.key(cell)); }
  std::uint32_t size() const { return numbering_.size(); }

 private:
  Numbering numbering_;
};

Cells::Cells(std::span<const Measure> measures, std::size_t sources)
    : measures_(measures.begin(), measures.end()),
      index_(std::make_unique<Index>()),
      places_(kBatchSize),
      times_(kBatchSize),
      values_(sources * kBatchSize) {
  for (const Measure& measure : measures) tracks_.push_back(make_track(measure.kind));
}

Cells::~Cells() = default;

void Cells::flush() {
  std::array<std::uint32_t, kBatchSize> cells;
  for (std::size_t i = 0; i < waiting_; ++i) cells[i] = index_->number(places_[i]);
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    tracks_[i]->grow(index_->size());
    tracks_[i]->add(
        {std::span(cells).first(waiting_), std::span(values_).subspan(measures_[i].source * kBatchSize), times_});
  }
  waiting_ = 0;
}

void Cells::add_to_totals(std::span<const std::uint32_t> totals, std::size_t each, Pulse& pulse) {
  flush();
  const std::uint32_t details = index_->size();
  for (std::uint32_t cell = 0; cell < details; ++cell) {
    const Place place = index_->place(cell);
    for (const std::uint32_t group : totals.subspan(place.group * each, each)) {
      pulse.tick();
      const std::uint32_t total = index_->number({group, place.bucket});
      for (const std::unique_ptr<Track>& track : tracks_) {
        track->grow(index_->size());
        track->merge(total, cell);
      }
    }
  }
}

void Cells::finish(std::uint32_t groups, Pulse& pulse) {
  flush();
  starts_.assign(groups + std::size_t{1}, 0);
  for (std::uint32_t cell = 0; cell < index_->size(); ++cell) ++starts_[index_->place(cell).group];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::pair<Period, std::uint32_t>> sorted(index_->size());
  for (std::uint32_t cell = index_->size(); cell-- > 0;) {
    pulse.tick();
    const Place place = index_->place(cell);
    sorted[--starts_[place.group]] = {place.bucket, cell};
  }
  index_.reset();

  buckets_.reserve(sorted.size());
  numbers_.reserve(sorted.size());
  for (std::uint32_t group = 0; group < groups; ++group) {
    const std::span cells = of_group(std::span(sorted), group);
    std::ranges::sort(cells, {}, [](const auto& cell) { return cell.first.index; });
    for (const auto& [bucket, number] : cells) {
      pulse.tick();
      buckets_.push_back(bucket);
      numbers_.push_back(number);
    }
  }
}

}  // namespace almanac::timeseries

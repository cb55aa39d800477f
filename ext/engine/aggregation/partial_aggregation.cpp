#include "engine/aggregation/partial_aggregation.h"

#include <algorithm>

namespace almanac {
namespace {

constexpr std::size_t kMostEntriesOfAllThreads = 1 << 18;
constexpr std::size_t kFewEntries = 1 << 15;
constexpr int kLongestPause = 127;

}  // namespace

PartialAggregation::PartialAggregation(Aggregation& whole, Grouper& grouper, const std::vector<Collation>& collations,
                                       ExecutionContext& context)
    : whole_(whole),
      context_(context),
      own_(whole.empty_copy()),
      groups_(collations),
      grouper_(groups_),
      most_entries_(kMostEntriesOfAllThreads / static_cast<std::size_t>(context.connection().config().threads)),
      new_groups_(collations.size()),
      meet_groups_([this, &grouper](const Batch& firsts) {
        std::vector<std::uint32_t> rows;
        select_all(firsts.size(), rows);
        whole_groups_.resize(whole_groups_.size() + rows.size());
        grouper.insert_all(firsts, rows, std::span(whole_groups_).last(rows.size()));
      }) {
  for (const std::size_t call : whole.wanted_calls())
    meet_labels_.emplace_back(
        [states = whole.states(call)](const Batch& labels) { states->meet_labels(labels.column(0)); });
}

// Where nearly each row has a cell or a label of its own, merging them would be all the work over again.
bool PartialAggregation::is_crowded() const {
  const std::size_t entries = std::max<std::size_t>({groups_.size(), own_->size(), labels_});
  return entries > most_entries_ || (entries > kFewEntries && entries > rows_ / 10 * 9);
}

bool PartialAggregation::start(const Batch& batch, std::vector<std::uint32_t>& rows) {
  if (is_crowded()) return false;
  if (passed_over_ < pause_) {
    ++passed_over_;
    return false;
  }
  ArgumentReader& reader = own_->reader();
  reader.start(batch);
  select_all(batch.size(), rows);
  return (!reader.needs_rows() && reader.select(rows)) || decline();
}

bool PartialAggregation::decline() {
  pause_ = std::min(pause_ + pause_ / 4 + 1, kLongestPause);
  passed_over_ = 1;
  return false;
}

void PartialAggregation::find_groups(const Batch& batch, SelectionVector rows, std::span<std::uint32_t> groups,
                                     DeferredWork& later) {
  pause_ = 0;
  rows_ += rows.size();
  grouper_.insert_all(batch, rows, groups);
  if (grouper_.first_rows().empty()) return;
  new_groups_.gather(batch, grouper_.first_rows());
  later.add(new_groups_, meet_groups_);
}

void PartialAggregation::hand_over(std::size_t call, RowsInStates rows, const std::vector<StateId>& whole_cells,
                                   DeferredWork& later) {
  DeferredWork::Rows& kept = later.keep(own_->reader().batch_arguments(call).values, rows.rows);
  kept.targets.assign(rows.states.begin(), rows.states.end());
  later.add([this, call, &kept, &whole_cells] {
    whole_.grow(look_up(whole_cells, kept.targets, kept.targets) + 1);
    select_all(kept.targets.size(), handed_rows_);
    whole_.update(call, {handed_rows_, kept.targets}, {kept.values});
  });
}

void PartialAggregation::update(SelectionVector rows, std::span<const StateId> cells, StateId cell_count,
                                const std::vector<StateId>& whole_cells, DeferredWork& later) {
  own_->grow(cell_count);
  if (rows.empty()) return;
  for (const std::size_t call : own_->wanted_calls()) {
    const AggregateBatch batch = own_->reader().batch_arguments(call);
    if (own_->states(call)->is_order_free(rows, batch.values)) {
      own_->update(call, {rows, cells}, batch);
    } else {
      hand_over(call, {rows, cells}, whole_cells, later);
    }
  }
  for (std::size_t i = 0; i < meet_labels_.size(); ++i) {
    const std::vector<Value> labels = own_->states(own_->wanted_calls()[i])->take_new_labels();
    if (labels.empty()) continue;
    labels_ += labels.size();
    new_labels_.resize(labels.size());
    new_labels_.vector_to_fill(0).borrow(labels);
    later.add(new_labels_, meet_labels_[i]);
  }
}

void PartialAggregation::merge(std::span<const StateId> whole_cells, StateId whole_count) {
  whole_.grow(whole_count);
  for (const std::size_t call : whole_.wanted_calls()) {
    context_.interrupts().poll(whole_cells.size());
    whole_.states(call)->absorb(*own_->states(call), whole_cells);
  }
}

}  // namespace almanac

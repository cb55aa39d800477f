#include "engine/aggregation/aggregation.h"

#include <algorithm>
#include <cassert>

#include "engine/aggregation/similar_labels.h"
#include "engine/aggregation/update_queue.h"

namespace almanac {

Aggregation::Aggregation(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted,
                         const LeadingColumns& leading, ExecutionContext& context)
    : set_(set),
      input_(input),
      leading_(leading),
      context_(context),
      reader_(set, input, wanted, leading, context),
      states_(set.calls().size()),
      splits_(set.splits().size()),
      rejects_conflicts_(context.diagnostics().rejects()) {
  // A merged label is shown in its first spelling.
  reader_.request().ordered |= set.merges_labels() && !set.dimensions().empty();
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const AggregateCall& call = set.calls()[i];
    if (call.input != input) continue;
    own_.push_back(i);
    if (!wanted[i]) continue;
    wanted_.push_back(i);
    states_[i] = call.function->make(call.settings);
    if (call.split != kNoSplit && !splits_[call.split])
      splits_[call.split] =
          std::make_unique<SplitCells>(set.splits()[call.split].collation, set.splits()[call.split].calls.at(input));
  }
}

Aggregation::~Aggregation() = default;

void Aggregation::scan(const BatchSink& sink) {
  may_queue_ = context_.connection().config().threads > 1;
  reader_.scan(sink);
  may_queue_ = false;
  if (queue_) queue_->finish();
  queue_.reset();
  grow(size_);
}

bool Aggregation::is_queued(std::size_t call) const {
  return queue_ && UpdateQueue::takes(*set_.calls()[call].function);
}

StateId Aggregation::count_states(std::size_t call) const {
  const std::size_t split = set_.calls()[call].split;
  return split == kNoSplit ? size_ : splits_[split]->cells().size();
}

void Aggregation::grow(StateId count) {
  size_ = std::max(size_, count);
  for (const std::size_t call : wanted_) {
    if (!is_queued(call)) states_[call]->grow(count_states(call));
  }
}

void Aggregation::update(SelectionVector rows, std::span<const StateId> cells) {
  const auto rows_in = [&](std::size_t split) {
    return split == kNoSplit ? RowsInStates{rows, cells} : splits_[split]->batch();
  };
  for (std::size_t split = 0; split < splits_.size(); ++split) {
    if (SplitCells* own = splits_[split].get())
      own->add(rows_in(set_.splits()[split].parent), reader_.batch_arguments(own->key_call()).values);
  }
  for (const std::size_t call : wanted_) update(call, rows_in(set_.calls()[call].split), reader_.batch_arguments(call));
}

void Aggregation::update(std::size_t call, RowsInStates rows, const AggregateBatch& batch) {
  constexpr std::size_t kManyBatches = 32;
  const std::size_t many = kManyBatches * context_.connection().config().batch_rows;
  if (may_queue_ && !queue_ && count_states(call) > many && UpdateQueue::takes(*set_.calls()[call].function))
    queue_ = std::make_unique<UpdateQueue>(many, context_.interrupts());
  if (is_queued(call)) return queue_->add(*states_[call], count_states(call), rows, batch.values);
  states_[call]->grow(count_states(call));
  states_[call]->update(rows.rows, rows.states, batch);
}

void Aggregation::update(std::span<const StateId> cells) {
  select_all(cells.size(), rows_);
  keep_rows_if(rows_, [&](std::uint32_t row) { return cells[row] != kNoState; });
  cells_.resize(rows_.size());
  look_up(cells, rows_, cells_);
  update(rows_, cells_);
}

void Aggregation::reset_all(StateId count) {
  for (const std::size_t call : wanted_) states_[call]->reset_all(count);
}

void Aggregation::check_labels() const {
  if (set_.merges_labels()) return;
  for (const std::size_t call : wanted_)
    warn_of_similar_labels(states_[call]->labels(), set_.calls()[call].settings, context_);
  for (std::size_t split = 0; split < splits_.size(); ++split) {
    const Split& key = set_.splits()[split];
    if (splits_[split]) warn_of_similar_labels(splits_[split]->labels(), {key.name, key.collation}, context_);
  }
}

void Aggregation::prefetch(std::size_t split, std::span<const StateId> parts) {
  for (const std::size_t call : wanted_) {
    if (set_.calls()[call].split == split && call != splits_[split]->key_call()) states_[call]->prefetch_all(parts);
  }
}

bool Aggregation::can_be_shared() const {
  return std::ranges::none_of(wanted_, [&](std::size_t call) {
    const AggregateFunction& function = *set_.calls()[call].function;
    return set_.calls()[call].split != kNoSplit ||
           (function.ordered && function.key != AggregateFunction::Key::kOrderOfValue);
  });
}

std::unique_ptr<Aggregation> Aggregation::empty_copy() {
  std::vector<bool> wanted(states_.size());
  for (const std::size_t call : wanted_) wanted[call] = true;
  auto copy = std::make_unique<Aggregation>(set_, input_, wanted, leading_, context_);
  copy->reader_.follow(reader_);
  return copy;
}

// Each state has its size in front, so that a reader can pass over those that it does not want.
void Aggregation::serialize(StateId cell, std::string& out) {
  assert(own_ == wanted_);
  for (const std::size_t call : own_) {
    scratch_.clear();
    Serializer state(scratch_);
    write_state(call, 0, cell, state);
    Serializer(out).bytes(scratch_);
  }
}

void Aggregation::deserialize(StateId into, std::string_view bytes) {
  Deserializer in(bytes);
  for (const std::size_t call : own_) {
    Deserializer state(in.bytes());
    if (!states_[call]) continue;
    read_state(call, 0, into, state);
    if (!state.at_end()) throw MalformedBytes();
    if (rejects_conflicts_ && states_[call]->has_conflict()) throw Error("a key of sum_once has two values");
  }
  if (!in.at_end()) throw MalformedBytes();
}

SplitCells& Aggregation::split_at(std::size_t call, std::size_t depth) {
  std::size_t split = set_.calls()[call].split;
  for (std::size_t at = set_.calls()[call].per.size() - 1; at > depth; --at) split = set_.splits()[split].parent;
  return *splits_[split];
}

// Under PER it is the count of the parts, and then each one's key and state.
void Aggregation::write_state(std::size_t call, std::size_t depth, StateId cell, Serializer& out) {
  if (depth == set_.calls()[call].per.size()) return states_[call]->serialize(cell, out);
  const SplitCells& split = split_at(call, depth);
  out.integer(split.cells().count_parts(cell));
  split.cells().for_each_part(cell, [&](std::uint32_t key, StateId part) {
    write_state(call, depth + 1, part, out.value(split.keys().value(key)));
  });
}

void Aggregation::read_state(std::size_t call, std::size_t depth, StateId into, Deserializer& in) {
  if (depth == set_.calls()[call].per.size()) return states_[call]->deserialize(into, in);
  for (std::int64_t left = in.count(); left > 0; --left) {
    const StateId part = split_at(call, depth).part(into, in.value());
    states_[call]->grow(count_states(call));
    read_state(call, depth + 1, part, in);
  }
}

}  // namespace almanac

#include "engine/aggregation/aggregation.h"

#include <cassert>

#include "engine/aggregation/similar_labels.h"

namespace almanac {

Aggregation::Aggregation(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted,
                         const LeadingColumns& leading, ExecutionContext& context)
    : set_(set),
      context_(context),
      reader_(set, input, wanted, leading, context),
      states_(set.calls().size()),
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
  }
}

void Aggregation::grow(StateId count) {
  for (const std::size_t call : wanted_) states_[call]->grow(count);
}

void Aggregation::update(SelectionVector rows, std::span<const StateId> cells) {
  for (const std::size_t call : wanted_) states_[call]->update(rows, cells, reader_.batch_arguments(call));
}

void Aggregation::update(std::span<const StateId> cells) {
  select_all(cells.size(), rows_);
  keep_rows_if(rows_, [&](std::uint32_t row) { return cells[row] != kNoState; });
  cells_.resize(rows_.size());
  look_up(cells, rows_, cells_);
  update(rows_, cells_);
}

void Aggregation::combine(StateId into, StateId from) {
  for (const std::size_t call : wanted_) states_[call]->combine(into, from);
}

void Aggregation::reset(StateId cell) {
  for (const std::size_t call : wanted_) states_[call]->reset(cell);
}

void Aggregation::reset_all(StateId count) {
  for (const std::size_t call : wanted_) states_[call]->reset_all(count);
}

void Aggregation::check_labels() const {
  for (const std::size_t call : wanted_) {
    if (!set_.merges_labels()) warn_of_similar_labels(states_[call]->labels(), set_.calls()[call].settings, context_);
  }
}

// Each state has its size in front, so that a reader can pass over those that it does not want.
void Aggregation::serialize(StateId cell, std::string& out) {
  assert(own_ == wanted_);
  for (const std::size_t call : own_) {
    scratch_.clear();
    Serializer state(scratch_);
    states_[call]->serialize(cell, state);
    Serializer(out).bytes(scratch_);
  }
}

void Aggregation::deserialize(StateId into, std::string_view bytes) {
  Deserializer in(bytes);
  for (const std::size_t call : own_) {
    Deserializer state(in.bytes());
    if (!states_[call]) continue;
    states_[call]->deserialize(into, state);
    if (!state.at_end()) throw MalformedBytes();
    if (rejects_conflicts_ && states_[call]->has_conflict()) throw Error("a key of sum_once has two values");
  }
  if (!in.at_end()) throw MalformedBytes();
}

}  // namespace almanac

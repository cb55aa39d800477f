// The states of all the calls on one input, for any number of cells. What a cell is, is the driver's business: a group,
// a group in a period, an episode.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/aggregation/argument_reader.h"
#include "engine/aggregation/split_cells.h"

namespace almanac {

class UpdateQueue;

class Aggregation {
 public:
  // As for ArgumentReader.
  Aggregation(const MeasureSet& set, std::size_t input, const std::vector<bool>& wanted, const LeadingColumns& leading,
              ExecutionContext& context);
  Aggregation(const Aggregation&) = delete;
  Aggregation& operator=(const Aggregation&) = delete;
  ~Aggregation();

  ArgumentReader& reader() { return reader_; }
  // As reader().scan(), for a sink that touches the states only by grow() and update(), so that another thread may have
  // them meanwhile. After an error they are of no use.
  void scan(const BatchSink& sink);
  // Null for a call that is not wanted, or is on another input.
  AggregateStates* states(std::size_t call) const { return states_[call].get(); }
  // A call under PER has a state for each part of its split. Precondition: such a call is wanted.
  const SplitCells& split(std::size_t split) const { return *splits_[split]; }
  StateId size() const { return size_; }
  // The call's states from this one on belong to no cell or part.
  StateId count_states(std::size_t call) const;

  // Makes room for the cells below `count`.
  void grow(StateId count);
  // The row rows[i] of the reader's batch goes into cells[i].
  void update(SelectionVector rows, std::span<const StateId> cells);
  // The same with a cell for each row of the batch, which is kNoState for a row that was not read.
  void update(std::span<const StateId> cells);
  // The same for one call, with any arguments.
  void update(std::size_t call, RowsInStates rows, const AggregateBatch& batch);
  // Precondition: no other cell holds anything, and there is no split.
  void reset_all(StateId count);
  // Raises similar_labels for the values that its distinct counts have seen, and for the keys of PER.
  void check_labels() const;
  // Of the calls under the split.
  void prefetch(std::size_t split, std::span<const StateId> parts);

  // Can other threads aggregate some of the rows, each with an empty_copy()?
  bool can_be_shared() const;
  std::unique_ptr<Aggregation> empty_copy();
  std::span<const std::size_t> wanted_calls() const { return wanted_; }

  // Precondition: every call on the input is wanted.
  void serialize(StateId cell, std::string& out);
  // Combines what serialize() wrote into a cell. Throws MalformedBytes; and an Error if the cells give a key of
  // sum_once two values, which only their rows can name.
  void deserialize(StateId into, std::string_view bytes);

 private:
  // These take the cell, or its part `depth` splits down on the way to the call's.
  void write_state(std::size_t call, std::size_t depth, StateId cell, Serializer& out);
  void read_state(std::size_t call, std::size_t depth, StateId into, Deserializer& in);
  bool is_queued(std::size_t call) const;
  SplitCells& split_at(std::size_t call, std::size_t depth);

  const MeasureSet& set_;
  std::size_t input_;
  LeadingColumns leading_;
  ExecutionContext& context_;
  ArgumentReader reader_;
  std::vector<std::unique_ptr<AggregateStates>> states_;  // by call
  std::vector<std::size_t> own_;                          // the calls on this input
  std::vector<std::size_t> wanted_;                       // among those
  std::vector<std::unique_ptr<SplitCells>> splits_;       // by split; null where no wanted call has it
  StateId size_ = 0;
  bool rejects_conflicts_;
  std::string scratch_;
  std::vector<std::uint32_t> rows_;
  std::vector<StateId> cells_;
  bool may_queue_ = false;
  std::unique_ptr<UpdateQueue> queue_;  // last, since its thread works on the states
};

}  // namespace almanac

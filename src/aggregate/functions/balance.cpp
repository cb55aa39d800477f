// Sums that count only some rows: those at the earliest or the latest time, of all rows or of each key, and for
// sum_once the first row of each key.
#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "aggregate/keyed_cells.h"
#include "aggregate/small_states.h"
#include "aggregate/sum.h"
#include "values/key.h"

namespace almanac::aggregates {
namespace {

enum class Counted : std::uint8_t { kEarliestTime, kLatestTime, kFirstRow };

// The sum of the numbers of the least rank.
template <Counted kCounted>
class Balance {
 public:
  void add(const AggregateInput& input, std::size_t row) {
    if (!input.values[row].is_null() && admits(rank_of(input.places[row]))) sum_.add(input.values[row]);
  }
  void merge(const Balance& other) {
    if (other.sum_.count() > 0 && admits(other.rank_)) sum_.merge(other.sum_);
  }
  Value total() const { return sum_.total(); }
  const Sum& sum() const { return sum_; }
  const RowPlace& rank() const { return rank_; }
  // rank_of() is its own inverse.
  std::optional<RowPlace> time() const { return sum_.count() == 0 ? std::nullopt : std::optional(rank_of(rank_)); }

  void serialize(Serializer& out) const {
    serialize_place(rank_, out);
    sum_.serialize(out);
  }
  static Balance deserialize(Deserializer& in) {
    Balance balance;
    balance.rank_ = deserialize_place(in);
    balance.sum_ = Sum::deserialize(in);
    return balance;
  }

 private:
  static RowPlace rank_of(const RowPlace& place) {
    if (kCounted == Counted::kFirstRow) return place;
    if (kCounted == Counted::kEarliestTime) return {place.time, place.nanoseconds};
    return {Instant{-place.time.time_since_epoch()}, -place.nanoseconds};
  }

  bool admits(const RowPlace& rank) {
    if (sum_.count() == 0 || rank < rank_) {
      sum_ = {};
      rank_ = rank;
    }
    return rank == rank_;
  }

  RowPlace rank_;
  Sum sum_;
};

// The total of each key's best balances in a run of states that moves forward. A key has a queue of the balances that
// may yet be its best, as for a sliding minimum, so the best are at its front.
template <Counted kCounted>
class SlidingBalances {
 public:
  explicit SlidingBalances(InterruptCheck& interrupts) : interrupts_(interrupts) {}

  // Lists the balances of one state after another. Keys are numbered from 0. The balance must outlive this object.
  void list(std::uint32_t key, const Balance<kCounted>& balance) {
    interrupts_.poll();
    entries_.push_back({&balance, key});
    if (key == queues_.size()) queues_.emplace_back();
    if (key / kKeysInLeaf == is_changed_.size()) is_changed_.push_back(false);
  }
  void end_state() { starts_.push_back(static_cast<std::uint32_t>(entries_.size())); }

  Sum total(StateRun run) {
    const std::uint32_t from = starts_[run.from];
    const std::uint32_t to = starts_[run.to];
    const bool continues = from_ <= from && from <= to_ && to_ <= to;
    for (const std::uint32_t stop = continues ? from : to_; from_ < stop; ++from_) leave(from_);
    if (!continues) from_ = to_ = from;
    for (; to_ < to; ++to_) enter(to_);

    constexpr std::size_t kCostOfSet = 4;  // in leaves of a tree that is built whole
    if (best_.size() == 0 || changed_.size() * kCostOfSet > is_changed_.size()) {
      best_ = {is_changed_.size(), [&](std::size_t leaf) { return is_changed_[leaf] ? best_of(leaf) : kept(leaf); }};
    } else {
      for (const std::uint32_t leaf : changed_) best_.set(leaf, best_of(leaf));
    }
    for (const std::uint32_t leaf : changed_) is_changed_[leaf] = false;
    changed_.clear();
    return best_.total();
  }

 private:
  static constexpr std::uint32_t kNoEntry = UINT32_MAX;
  static constexpr std::uint32_t kKeysInLeaf = 8;  // a leaf for each would take more memory than all the rest

  struct Candidate {
    const Balance<kCounted>* balance;
    std::uint32_t key;
    std::uint32_t before = kNoEntry;  // its neighbours in the queue
    std::uint32_t after = kNoEntry;
  };
  struct CandidateQueue {
    std::uint32_t front = kNoEntry;
    std::uint32_t back = kNoEntry;
  };

  const RowPlace& rank(std::uint32_t entry) const { return entries_[entry].balance->rank(); }
  Sum kept(std::size_t leaf) const { return leaf < best_.size() ? best_[leaf] : Sum{}; }
  void note_change(std::uint32_t key) {
    const std::uint32_t leaf = key / kKeysInLeaf;
    if (!is_changed_[leaf]) changed_.push_back(leaf);
    is_changed_[leaf] = true;
  }

  void enter(std::uint32_t entry) {
    interrupts_.poll();
    CandidateQueue& queue = queues_[entries_[entry].key];
    while (queue.back != kNoEntry && rank(entry) < rank(queue.back)) queue.back = entries_[queue.back].before;
    entries_[entry].before = queue.back;
    entries_[entry].after = kNoEntry;
    (queue.back == kNoEntry ? queue.front : entries_[queue.back].after) = entry;
    queue.back = entry;
    if (rank(entry) == rank(queue.front)) note_change(entries_[entry].key);
  }
  void leave(std::uint32_t entry) {
    interrupts_.poll();
    CandidateQueue& queue = queues_[entries_[entry].key];
    if (queue.front != entry) return;
    queue.front = entries_[entry].after;
    (queue.front == kNoEntry ? queue.back : entries_[queue.front].before) = kNoEntry;
    note_change(entries_[entry].key);
  }
  Sum best_of(std::size_t leaf) const {
    interrupts_.poll(kKeysInLeaf);
    Sum tied;
    for (std::size_t key = leaf * kKeysInLeaf; key < std::min((leaf + 1) * kKeysInLeaf, queues_.size()); ++key) {
      const std::uint32_t front = queues_[key].front;
      for (std::uint32_t entry = front; entry != kNoEntry && rank(entry) == rank(front); entry = entries_[entry].after)
        tied.merge(entries_[entry].balance->sum());
    }
    return tied;
  }

  InterruptCheck& interrupts_;
  std::vector<Candidate> entries_;
  std::vector<std::uint32_t> starts_{0};  // in entries_, by state
  std::vector<CandidateQueue> queues_;    // by key
  SegmentTree<Sum> best_;
  std::vector<std::uint32_t> changed_;  // its leaves that are out of date
  std::vector<bool> is_changed_;
  std::uint32_t from_ = 0;
  std::uint32_t to_ = 0;
};

// A state has a balance for each key that it has seen.
template <Counted kCounted>
class KeyedBalanceStates final : public AggregateStates {
 public:
  explicit KeyedBalanceStates(const AggregateSettings& settings)
      : balances_(settings, [](const Balance<kCounted>& balance) { return balance.total(); }) {}

  void grow(StateId /*count*/) override {}
  void reset(StateId state) override {
    cells_.for_each_part(state, [&](std::uint32_t /*key*/, StateId part) { balances_.reset(part); });
    cells_.release(state);
  }
  void reset_all(StateId /*count*/) override {
    balances_.reset_all(cells_.size());
    cells_ = {};
    keys_.clear();
    stored_values_.clear();
  }

  void update(SelectionVector rows, std::span<const StateId> states, const AggregateBatch& batch) override {
    const RowsInStates counted = picker_.without_nulls({rows, states}, batch.values);
    row_keys_.clear();
    for (const std::uint32_t row : counted.rows) row_keys_.push_back(keys_.insert(batch.keys[row].bytes()).id);
    row_parts_.resize(row_keys_.size());
    cells_.number_all(counted.states, row_keys_, row_parts_);
    balances_.grow(cells_.size());
    balances_.update(counted.rows, row_parts_, batch);
  }
  void update(StateId state, const AggregateInput& input, std::size_t begin, std::size_t end) override {
    for (std::size_t row = begin; row < end; ++row) {
      if (!input.values[row].is_null()) balance_of(state, keys_.insert(input.keys[row].bytes()).id).add(input, row);
    }
  }
  void combine(StateId into, StateId from) override {
    for_each(from, [&](std::uint32_t key, const Balance<kCounted>& balance) { balance_of(into, key).merge(balance); });
  }
  Value finalize(StateId state) override {
    Sum all;
    for_each(state, [&](std::uint32_t /*key*/, const Balance<kCounted>& balance) { all.merge(balance.sum()); });
    return total_of(all);
  }

  void serialize(StateId state, Serializer& out) override {
    out.integer(cells_.count_parts(state));
    for_each(state, [&](std::uint32_t key, const Balance<kCounted>& balance) {
      balance.serialize(out.bytes(keys_.key(key)));
    });
  }
  void deserialize(StateId into, Deserializer& in) override {
    for (std::int64_t left = in.count(); left > 0; --left) {
      const std::uint32_t key = keys_.insert(in.bytes()).id;
      const auto balance = Balance<kCounted>::deserialize(in);
      if constexpr (kCounted == Counted::kFirstRow) note_stored_value(key, balance.total());
      balance_of(into, key).merge(balance);
    }
  }
  bool has_conflict() const override { return has_conflict_; }

  std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal removal) override {
    return std::make_unique<KeyedWindow>(*this, removal);
  }

  void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out, Arena& /*arena*/,
                InterruptCheck& interrupts) override {
    SlidingBalances<kCounted> sliding(interrupts);
    std::vector<std::uint32_t> listed;
    numbers_in_list_.resize(keys_.size());
    for (const StateId state : list) {
      interrupts.poll();
      for_each(state, [&](std::uint32_t key, const Balance<kCounted>& balance) {
        std::uint32_t& number = numbers_in_list_[key];
        if (number >= listed.size() || listed[number] != key) {
          number = static_cast<std::uint32_t>(listed.size());
          listed.push_back(key);
        }
        sliding.list(number, balance);
      });
      sliding.end_state();
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      interrupts.poll();
      out[i] = runs[i].empty() ? Value{} : total_of(sliding.total(runs[i]));
    }
  }

 private:
  // The balances in the window by key and rank, so that each key's best come first, and the set of those best.
  class KeyedWindow final : public AggregateWindow {
   public:
    KeyedWindow(KeyedBalanceStates& states, Removal removal) : states_(states), removal_(removal) {}

    std::uint32_t add(StateId state) override {
      enter(state, next_ticket_);
      return next_ticket_++;
    }
    void remove(StateId state, std::uint32_t ticket) override {
      leave(state, removal_ == Removal::kOldestFirst ? oldest_ticket_++ : ticket);
    }
    Value value(StateId also) override {
      if (also != kNoState) enter(also, next_ticket_);
      const Sum all = best_.total();
      if (also != kNoState) leave(also, next_ticket_);
      return states_.total_of(all);
    }

   private:
    void enter(StateId state, std::uint32_t ticket) {
      states_.for_each(state, [&](std::uint32_t key, const Balance<kCounted>& balance) {
        members_.emplace(std::tuple(key, balance.rank(), ticket), balance.sum());
        refresh(key);
      });
    }
    void leave(StateId state, std::uint32_t ticket) {
      states_.for_each(state, [&](std::uint32_t key, const Balance<kCounted>& balance) {
        members_.erase({key, balance.rank(), ticket});
        refresh(key);
      });
    }
    void refresh(std::uint32_t key) {
      if (const auto old = slots_.extract(key)) best_.remove(old.mapped());
      auto member = members_.lower_bound({key, RowPlace{Instant::min()}, 0});
      if (member == members_.end() || std::get<0>(member->first) != key) return;
      const RowPlace rank = std::get<1>(member->first);
      Sum tied;
      for (; member != members_.end() && member->first <= std::tuple(key, rank, UINT32_MAX); ++member) {
        tied.merge(member->second);
      }
      slots_.emplace(key, best_.add(tied));
    }

    KeyedBalanceStates& states_;
    Removal removal_;
    std::map<std::tuple<std::uint32_t, RowPlace, std::uint32_t>, Sum> members_;  // by key, rank and ticket
    std::map<std::uint32_t, std::uint32_t> slots_;                               // by key: its place in best_
    SummarySet<Sum> best_;
    std::uint32_t next_ticket_ = 0;
    std::uint32_t oldest_ticket_ = 0;
  };

  template <class Visit>
  void for_each(StateId state, const Visit& visit) {
    cells_.for_each_part(state, [&](std::uint32_t key, StateId part) { visit(key, balances_.at(part)); });
  }
  Balance<kCounted>& balance_of(StateId state, std::uint32_t key) {
    const StateId part = cells_.part(state, key);
    balances_.grow(part + 1);
    return balances_.at(part);
  }
  Value total_of(const Sum& sum) const {
    return balances_.labelled([&] { return sum.total(); });
  }

  void note_stored_value(std::uint32_t key, Value number) {
    stored_values_.resize(keys_.size());
    if (stored_values_[key].is_null()) stored_values_[key] = number;
    has_conflict_ |= compare(stored_values_[key], number) != 0;
  }

  KeyTable keys_;
  KeyedCells cells_;
  SmallStates<Balance<kCounted>> balances_;  // by part
  std::vector<Value> stored_values_;         // by key: the first that was deserialized
  bool has_conflict_ = false;
  std::vector<std::uint32_t> numbers_in_list_;  // by key, for evaluate(), which tells those that are left from before

  // For the batch at hand.
  RowPicker picker_;
  std::vector<std::uint32_t> row_keys_;
  std::vector<StateId> row_parts_;
};

// What timeseries takes in place of of_each_key(), where one time serves all keys.
template <Counted kCounted>
constexpr AggregateFunction of_all_rows(std::string_view name) {
  return {.name = name,
          .make = small_states<Balance<kCounted>, &Balance<kCounted>::total>,
          .callable = false,
          .ordered = true,
          .timed = true};
}

template <Counted kCounted>
constexpr AggregateFunction of_each_key(std::string_view name, AggregateFunction::ColumnOption option = {}) {
  constexpr bool kTimed = kCounted != Counted::kFirstRow;
  return {.name = name,
          .make = make_states<KeyedBalanceStates<kCounted>>,
          .key = kTimed ? AggregateFunction::Key::kIdentityInGroup : AggregateFunction::Key::kIdentity,
          .option = option,
          .ordered = true,
          .timed = kTimed,
          .holistic = true};
}

}  // namespace

extern const AggregateFunction kOpeningBalance = of_all_rows<Counted::kEarliestTime>("opening_balance");
extern const AggregateFunction kClosingBalance = of_all_rows<Counted::kLatestTime>("closing_balance");

extern const AggregateFunction kOpening = of_each_key<Counted::kEarliestTime>(
    "opening", {"opening_columns", "Balances: each group's sum at its earliest time in the window", "Opening "});
extern const AggregateFunction kClosing = of_each_key<Counted::kLatestTime>(
    "closing", {"closing_columns", "Balances: each group's sum at its latest time in the window", "Closing "});
extern const AggregateFunction kSumOnce = of_each_key<Counted::kFirstRow>("sum_once");

}  // namespace almanac::aggregates

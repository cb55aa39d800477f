// Sums that count only some rows: those at the earliest or the latest time, of all rows or of each key, and for
// sum_once the first row of each key.
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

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

// A state lists a balance for each key. Those of one key are merged whenever the list is full.
template <Counted kCounted>
using KeyedBalances = std::vector<std::pair<std::uint32_t, Balance<kCounted>>>;

// The total of each key's best balances in a run of states that moves forward. A key has a queue of the balances that
// may yet be its best, as for a sliding minimum, so the best are at its front.
template <Counted kCounted>
class SlidingBalances {
 public:
  // Lists the balances of one state after another. Keys are numbered from 0. The balance must outlive this object.
  void list(std::uint32_t key, const Balance<kCounted>& balance) {
    entries_.push_back({&balance, key});
    if (key == queues_.size()) queues_.emplace_back();
  }
  void end_state() { starts_.push_back(entries_.size()); }

  Sum total(StateRun run) {
    const std::size_t from = starts_[run.from];
    const std::size_t to = starts_[run.to];
    const bool continues = from_ <= from && from <= to_ && to_ <= to;
    for (const std::size_t stop = continues ? from : to_; from_ < stop; ++from_) leave(from_);
    if (!continues) from_ = to_ = from;
    for (; to_ < to; ++to_) enter(to_);

    constexpr std::size_t kCostOfSet = 8;  // in leaves of a tree that is built whole
    if (best_.size() == 0 || changed_.size() * kCostOfSet > queues_.size()) {
      best_ = {queues_.size(), [&](std::size_t key) { return queues_[key].changed ? best_of(key) : kept(key); }};
    } else {
      for (const std::uint32_t key : changed_) best_.set(key, best_of(key));
    }
    for (const std::uint32_t key : changed_) queues_[key].changed = false;
    changed_.clear();
    return best_.total();
  }

 private:
  static constexpr std::size_t kNoEntry = SIZE_MAX;

  struct Candidate {
    const Balance<kCounted>* balance;
    std::uint32_t key;
    std::size_t before = kNoEntry;  // its neighbours in the queue
    std::size_t after = kNoEntry;
  };
  struct CandidateQueue {
    std::size_t front = kNoEntry;
    std::size_t back = kNoEntry;
    bool changed = false;
  };

  const RowPlace& rank(std::size_t entry) const { return entries_[entry].balance->rank(); }
  Sum kept(std::size_t key) const { return key < best_.size() ? best_[key] : Sum{}; }
  void note_change(std::uint32_t key) {
    if (!std::exchange(queues_[key].changed, true)) changed_.push_back(key);
  }

  void enter(std::size_t entry) {
    CandidateQueue& queue = queues_[entries_[entry].key];
    while (queue.back != kNoEntry && rank(entry) < rank(queue.back)) queue.back = entries_[queue.back].before;
    entries_[entry].before = queue.back;
    entries_[entry].after = kNoEntry;
    (queue.back == kNoEntry ? queue.front : entries_[queue.back].after) = entry;
    queue.back = entry;
    if (rank(entry) == rank(queue.front)) note_change(entries_[entry].key);
  }
  void leave(std::size_t entry) {
    CandidateQueue& queue = queues_[entries_[entry].key];
    if (queue.front != entry) return;
    queue.front = entries_[entry].after;
    (queue.front == kNoEntry ? queue.back : entries_[queue.front].before) = kNoEntry;
    note_change(entries_[entry].key);
  }
  Sum best_of(std::size_t key) const {
    Sum tied;
    const std::size_t front = queues_[key].front;
    for (std::size_t entry = front; entry != kNoEntry && rank(entry) == rank(front); entry = entries_[entry].after)
      tied.merge(entries_[entry].balance->sum());
    return tied;
  }

  std::vector<Candidate> entries_;
  std::vector<std::size_t> starts_{0};  // in entries_, by state
  std::vector<CandidateQueue> queues_;  // by key
  std::vector<std::uint32_t> changed_;  // the keys whose leaves in best_ are out of date
  SegmentTree<Sum> best_;
  std::size_t from_ = 0;
  std::size_t to_ = 0;
};

template <Counted kCounted>
class KeyedBalanceStates final : public StateArray<KeyedBalanceStates<kCounted>, KeyedBalances<kCounted>> {
  using List = KeyedBalances<kCounted>;
  using Base = StateArray<KeyedBalanceStates, List>;

 public:
  using Base::at;
  using Base::Base;

  void add_row(List& list, const AggregateInput& input, std::size_t row) {
    if (input.values[row].is_null()) return;
    Balance<kCounted> one;
    one.add(input, row);
    append(list, keys_.insert(input.keys[row].bytes()).id, one);
  }
  void reset_all(StateId count) override {
    Base::reset_all(count);
    keys_.clear();
    stored_values_.clear();
  }
  void combine(StateId into, StateId from) override {
    for (const auto& [key, balance] : at(from)) append(at(into), key, balance);
  }
  Value finalize(StateId state) override {
    Sum all;
    for (const auto& entry : merged(at(state))) all.merge(entry.second.sum());
    return this->labelled([&] { return all.total(); });
  }

  void serialize(StateId state, Serializer& out) override {
    out.integer(std::ssize(merged(at(state))));
    for (const auto& [key, balance] : at(state)) balance.serialize(out.bytes(keys_.key(key)));
  }
  void deserialize(StateId into, Deserializer& in) override {
    for (std::int64_t left = in.count(); left > 0; --left) {
      const std::uint32_t key = keys_.insert(in.bytes()).id;
      const auto balance = Balance<kCounted>::deserialize(in);
      if constexpr (kCounted == Counted::kFirstRow) note_stored_value(key, balance.total());
      append(at(into), key, balance);
    }
  }
  bool has_conflict() const override { return has_conflict_; }

  std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal removal) override {
    return std::make_unique<KeyedWindow>(*this, removal);
  }

  void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out, Arena& /*arena*/,
                InterruptCheck& interrupts) override {
    SlidingBalances<kCounted> sliding;
    std::vector<std::uint32_t> listed;
    numbers_in_list_.resize(keys_.size());
    for (const StateId state : list) {
      interrupts.poll();
      for (const auto& [key, balance] : merged(at(state))) {
        std::uint32_t& number = numbers_in_list_[key];
        if (number >= listed.size() || listed[number] != key) {
          number = static_cast<std::uint32_t>(listed.size());
          listed.push_back(key);
        }
        sliding.list(number, balance);
      }
      sliding.end_state();
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      interrupts.poll();
      out[i] = runs[i].empty() ? Value{} : this->labelled([&] { return sliding.total(runs[i]).total(); });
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
      return states_.labelled([&] { return all.total(); });
    }

   private:
    void enter(StateId state, std::uint32_t ticket) {
      for (const auto& [key, balance] : merged(states_.at(state))) {
        members_.emplace(std::tuple(key, balance.rank(), ticket), balance.sum());
        refresh(key);
      }
    }
    void leave(StateId state, std::uint32_t ticket) {
      for (const auto& [key, balance] : merged(states_.at(state))) {
        members_.erase({key, balance.rank(), ticket});
        refresh(key);
      }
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

  void note_stored_value(std::uint32_t key, Value number) {
    stored_values_.resize(keys_.size());
    if (stored_values_[key].is_null()) stored_values_[key] = number;
    has_conflict_ |= compare(stored_values_[key], number) != 0;
  }

  static void append(List& list, std::uint32_t key, const Balance<kCounted>& balance) {
    if (!list.empty() && list.back().first == key) return list.back().second.merge(balance);
    if (list.size() == list.capacity() && 2 * merged(list).size() >= list.capacity()) list.reserve(2 * list.capacity());
    list.emplace_back(key, balance);
  }

  static List& merged(List& list) {
    const auto by_key = [](const auto& a, const auto& b) { return a.first < b.first; };
    if (!std::is_sorted(list.begin(), list.end(), by_key)) std::stable_sort(list.begin(), list.end(), by_key);
    std::size_t kept = 0;
    for (const auto& entry : list) {
      if (kept > 0 && list[kept - 1].first == entry.first) {
        list[kept - 1].second.merge(entry.second);
      } else {
        list[kept++] = entry;
      }
    }
    list.resize(kept);
    return list;
  }

  KeyTable keys_;
  std::vector<Value> stored_values_;  // by key: the first that was deserialized
  bool has_conflict_ = false;
  std::vector<std::uint32_t> numbers_in_list_;  // by key, for evaluate(), which tells those that are left from before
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

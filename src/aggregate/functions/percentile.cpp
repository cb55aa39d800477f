// median and percentile: exact, and interpolated between the two nearest numbers. A state keeps 8 bytes a number.
#include <functional>
#include <iterator>
#include <numeric>

#include "aggregate/decimal.h"
#include "aggregate/sliding_runs.h"
#include "aggregate/state_array.h"

namespace almanac::aggregates {
namespace {

// A heap from which any member can be removed. What is removed stays until it comes to the top, or is half of all.
template <class Order>
class RemovableHeap {
 public:
  explicit RemovableHeap(InterruptCheck& interrupts) : interrupts_(interrupts) {}

  std::size_t size() const { return members_.size() - removed_.size(); }
  void push(double x) { push_to(members_, x); }
  // Precondition, for these three: there is such a member.
  void remove(double x) {
    push_to(removed_, x);
    if (removed_.size() > size()) compact();
  }
  double top() {
    while (!removed_.empty() && removed_.front() == members_.front()) {
      pop_from(removed_);
      pop_from(members_);
    }
    return members_.front();
  }
  double pop() {
    const double x = top();
    pop_from(members_);
    return x;
  }

 private:
  void push_to(std::vector<double>& heap, double x) {
    interrupts_.poll();
    heap.push_back(x);
    std::push_heap(heap.begin(), heap.end(), Order{});
  }
  void pop_from(std::vector<double>& heap) {
    interrupts_.poll();
    std::pop_heap(heap.begin(), heap.end(), Order{});
    heap.pop_back();
  }
  // In parts, between which it can be interrupted.
  void sort(std::span<double> numbers) {
    constexpr std::size_t kLongestPart = 1 << 16;
    interrupts_.poll(numbers.size());
    if (numbers.size() <= kLongestPart) return std::sort(numbers.begin(), numbers.end());
    const std::size_t half = numbers.size() / 2;
    std::nth_element(numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(half), numbers.end());
    sort(numbers.first(half));
    sort(numbers.subspan(half));
  }
  void compact() {
    std::vector<double> kept;
    if (size() > 0) {
      sort(members_);
      sort(removed_);
      std::set_difference(members_.begin(), members_.end(), removed_.begin(), removed_.end(), std::back_inserter(kept));
      std::make_heap(kept.begin(), kept.end(), Order{});
    }
    members_ = std::move(kept);
    removed_.clear();
  }

  InterruptCheck& interrupts_;
  std::vector<double> members_;
  std::vector<double> removed_;
};

// Where a percentile lies among `count` numbers in order: after the one at `rank`, by a fraction of the way to the
// next.
struct PercentileRank {
  PercentileRank(std::size_t count, double percent) {
    const double hundredths = static_cast<double>(count - 1) * percent;
    const double rest = std::fmod(hundredths, 100);
    rank = std::min(static_cast<std::size_t>((hundredths - rest) / 100), count - 1);
    fraction = rank + 1 < count ? rest / 100 : 0;
  }

  Value between(double lower, double upper) const {
    if (lower == upper) return Value::of_real(lower);
    if (fraction == 0.5) return real_or_null(std::midpoint(lower, upper));
    return real_or_null(std::lerp(lower, upper, fraction));
  }

  std::size_t rank;
  double fraction;
};

// As std::nth_element, but several times quicker, since it has no branch that depends on a number.
void put_in_place(std::span<double> numbers, std::size_t rank) {
  constexpr std::size_t kFewNumbers = 16;
  constexpr int kMostRounds = 64;
  const auto move_forward = [&](const auto& goes_first) {
    std::size_t count = 0;
    for (double& x : numbers) {
      const bool is_first = goes_first(x);
      std::swap(x, numbers[count]);
      count += is_first ? 1 : 0;
    }
    return count;
  };
  for (int round = 0; numbers.size() > kFewNumbers && round < kMostRounds; ++round) {
    const std::size_t quarter = numbers.size() / 4;
    const auto [low, high] = std::minmax(numbers[quarter], numbers[3 * quarter]);
    const double pivot = std::clamp(numbers[2 * quarter], low, high);
    std::size_t before = move_forward([pivot](double x) { return x < pivot; });
    if (before == 0) {
      before = move_forward([pivot](double x) { return x <= pivot; });
      if (rank < before) return;
    }
    numbers = rank < before ? numbers.first(before) : numbers.subspan(before);
    rank -= rank < before ? 0 : before;
  }
  std::ranges::nth_element(numbers, numbers.begin() + static_cast<std::ptrdiff_t>(rank));
}

struct NumberSample : std::vector<double> {
  void add(Value number) { push_back(number.number() + 0.0); }  // -0.0 becomes 0.0
};

class PercentileStates : public StateArray<PercentileStates, NumberSample> {
 public:
  using StateArray::StateArray;
  static constexpr bool kSkipsNulls = true;

  static void add_row(NumberSample& sample, const AggregateInput& input, std::size_t row) {
    if (!input.values[row].is_null()) sample.add(input.values[row]);
  }
  void combine(StateId into, StateId from) override {
    at(into).insert(at(into).end(), at(from).begin(), at(from).end());
  }
  bool is_order_free(SelectionVector /*rows*/, const Vector& /*values*/) const override { return true; }
  void absorb(AggregateStates& other, std::span<const StateId> into) override {
    for (StateId state = 0; state < into.size(); ++state) {
      NumberSample added = std::move(static_cast<PercentileStates&>(other).at(state));
      NumberSample& sample = at(into[state]);
      if (sample.capacity() < added.capacity()) std::swap(sample, added);
      sample.insert(sample.end(), added.begin(), added.end());
    }
  }

  Value finalize(StateId state) override {
    std::vector<double>& sample = at(state);
    if (sample.empty()) return {};
    const PercentileRank place(sample.size(), settings_.constant);
    const auto lower = sample.begin() + static_cast<std::ptrdiff_t>(place.rank);
    put_in_place(sample, place.rank);
    return place.between(*lower, place.fraction == 0 ? *lower : *std::min_element(lower + 1, sample.end()));
  }

  void serialize(StateId state, Serializer& out) override {
    out.integer(std::ssize(at(state)));
    for (const double x : at(state)) out.real(x);
  }
  void deserialize(StateId into, Deserializer& in) override {
    for (std::int64_t left = in.count(); left > 0; --left) {
      const double x = in.real();
      if (std::isnan(x)) throw MalformedBytes();
      at(into).push_back(x);
    }
  }

  std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal /*removal*/) override {
    return std::make_unique<TwoHeapWindow>(*this, never_interrupted_);
  }
  // Here one state may hold a month of numbers, so the window itself must heed interrupts.
  void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out, Arena& arena,
                InterruptCheck& interrupts) override {
    TwoHeapWindow sliding(*this, interrupts);
    slide_over_runs(sliding, list, runs, out, arena, interrupts);
  }

 private:
  // No number in the lower heap is above one in the upper. Asking for the value moves the cut to the percentile.
  class TwoHeapWindow final : public AggregateWindow {
   public:
    TwoHeapWindow(PercentileStates& states, InterruptCheck& interrupts)
        : states_(states), lower_(interrupts), upper_(interrupts) {}

    std::uint32_t add(StateId state) override {
      for (const double x : states_.at(state)) is_low(x) ? lower_.push(x) : upper_.push(x);
      return 0;
    }
    void remove(StateId state, std::uint32_t /*ticket*/) override {
      for (const double x : states_.at(state)) is_low(x) ? lower_.remove(x) : upper_.remove(x);
    }
    Value value(StateId also) override {
      if (also != kNoState) add(also);
      const Value found = percentile();
      if (also != kNoState) remove(also, 0);
      return found;
    }

   private:
    bool is_low(double x) { return lower_.size() > 0 && x <= lower_.top(); }

    Value percentile() {
      if (lower_.size() + upper_.size() == 0) return {};
      const PercentileRank place(lower_.size() + upper_.size(), states_.settings_.constant);
      while (lower_.size() > place.rank + 1) upper_.push(lower_.pop());
      while (lower_.size() < place.rank + 1) lower_.push(upper_.pop());
      return place.between(lower_.top(), place.fraction == 0 ? lower_.top() : upper_.top());
    }

    PercentileStates& states_;
    RemovableHeap<std::less<>> lower_;
    RemovableHeap<std::greater<>> upper_;
  };

  InterruptCheck never_interrupted_;
};

std::unique_ptr<AggregateStates> median_states(const AggregateSettings& settings) {
  return make_states<PercentileStates>({settings.label, settings.collation, 50});
}

}  // namespace

extern const AggregateFunction kMedian{
    .name = "median",
    .make = median_states,
    .result = AggregateFunction::Result::kReal,
    .option = {"median_columns", "Columns whose median to give, as Median x", "Median "},
    .holistic = true};

extern const AggregateFunction kPercentile{.name = "percentile",
                                           .make = make_states<PercentileStates>,
                                           .key = AggregateFunction::Key::kConstant,
                                           .result = AggregateFunction::Result::kReal,
                                           .holistic = true};

}  // namespace almanac::aggregates

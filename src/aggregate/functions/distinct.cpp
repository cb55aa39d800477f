// count(DISTINCT x) and count_new(x), exactly.
//
// Values are given small numbers, and a state lists those of its values. Repeats are weeded out whenever a list is
// full, so it stays within four times the size of its distinct values, at O(1) per row. A window counts how often it
// lists each value.
#include "aggregate/state_array.h"
#include "vector/value_numbers.h"

namespace almanac::aggregates {
namespace {

struct NumberList : std::vector<std::uint32_t> {
  std::size_t weeded_size = 0;
};

class DistinctStates : public StateArray<DistinctStates, NumberList> {
 public:
  explicit DistinctStates(const AggregateSettings& settings) : StateArray(settings), numbers_(settings.collation) {}

  using StateArray::update;
  // Numbering has a loop of its own, so that its cache misses overlap.
  void update(SelectionVector rows, std::span<const StateId> states, const AggregateBatch& batch) override {
    batch_.resize(rows.size());
    numbers_.number_all(batch.values, rows, batch_);
    note_new_values();
    const auto [numbers, lists] =
        has_blanks_ ? picker_.pick({batch_, states}, [&](std::uint32_t number) { return blanks_[number] == 0; })
                    : RowsInStates{batch_, states};
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const NumberList& ahead = at(lists[std::min(i + kRowsAhead, lists.size() - 1)]);
      __builtin_prefetch(ahead.data() + ahead.size());
      append(at(lists[i]), numbers[i]);
    }
  }
  void add_row(NumberList& list, const AggregateInput& input, std::size_t row) { add_value(list, input.values[row]); }

  void reset_all(StateId count) override {
    StateArray::reset_all(count);
    numbers_.clear();
    marks_.clear();
    blanks_.clear();
    has_blanks_ = false;
  }
  void combine(StateId into, StateId from) override {
    for (const std::uint32_t number : at(from)) append(at(into), number);
  }
  Value finalize(StateId state) override { return Value::of_integer(std::ssize(weeded(at(state)))); }
  std::vector<Value> labels() const override { return labels_from(0); }

  bool is_order_free(SelectionVector /*rows*/, const Vector& /*values*/) const override { return true; }
  void absorb(AggregateStates& other, std::span<const StateId> into) override {
    auto& part = static_cast<DistinctStates&>(other);
    std::vector<Value> values(part.numbers_.size());
    for (std::uint32_t number = 0; number < values.size(); ++number) values[number] = part.numbers_.value(number);
    const std::vector<std::uint32_t> own_numbers = number_all(values);
    for (StateId state = 0; state < into.size(); ++state) {
      NumberList added = std::move(part.at(state));
      look_up(own_numbers, added, added);
      NumberList& list = at(into[state]);
      if (list.capacity() < added.capacity()) std::swap(list, added);
      list.insert(list.end(), added.begin(), added.end());
    }
  }
  std::vector<Value> take_new_labels() override { return labels_from(std::exchange(taken_, numbers_.size())); }
  void meet_labels(Row labels) override { number_all(labels); }

  void serialize(StateId state, Serializer& out) override {
    out.integer(std::ssize(weeded(at(state))));
    for (const std::uint32_t number : at(state)) out.value(numbers_.value(number));
  }
  void deserialize(StateId into, Deserializer& in) override {
    for (std::int64_t left = in.count(); left > 0; --left) add_value(at(into), in.value());
  }

  std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal /*removal*/) override {
    return std::make_unique<CountingWindow>(*this);
  }

 protected:
  std::vector<std::uint8_t> marks_;  // by value; all zero between calls

 private:
  class CountingWindow final : public AggregateWindow {
   public:
    explicit CountingWindow(DistinctStates& states) : states_(states), uses_(std::move(states.spare_uses_)) {}
    CountingWindow(const CountingWindow&) = delete;
    CountingWindow& operator=(const CountingWindow&) = delete;
    ~CountingWindow() override {
      if (distinct_ == 0) states_.spare_uses_ = std::move(uses_);
    }

    std::uint32_t add(StateId state) override {
      uses_.resize(std::max(uses_.size(), states_.marks_.size()));
      std::int64_t entered = 0;
      for (const std::uint32_t number : states_.weeded(states_.at(state))) entered += uses_[number]++ == 0 ? 1 : 0;
      distinct_ += entered;
      return 0;
    }
    void remove(StateId state, std::uint32_t /*ticket*/) override {
      std::int64_t left = 0;
      for (const std::uint32_t number : states_.weeded(states_.at(state))) left += --uses_[number] == 0 ? 1 : 0;
      distinct_ -= left;
    }
    Value value(StateId also) override {
      if (also == kNoState) return Value::of_integer(distinct_);
      add(also);
      const std::int64_t distinct = distinct_;
      remove(also, 0);
      return Value::of_integer(distinct);
    }

   private:
    DistinctStates& states_;
    std::vector<std::uint32_t> uses_;  // by value
    std::int64_t distinct_ = 0;
  };

  std::vector<Value> labels_from(std::uint32_t first) const {
    std::vector<Value> texts;
    for (std::uint32_t number = first; numbers_.has_others() && number < numbers_.size(); ++number) {
      if (const Value value = numbers_.value(number); value.is_text() && blanks_[number] == 0) texts.push_back(value);
    }
    return texts;
  }

  // A label of other spaces than those of Value::is_blank() folds to a blank, and so is one.
  void note_new_values() {
    for (auto number = static_cast<std::uint32_t>(blanks_.size()); number < numbers_.size(); ++number) {
      blanks_.push_back(numbers_.value(number).is_blank() ? 1 : 0);
      has_blanks_ |= blanks_.back() != 0;
    }
    marks_.resize(numbers_.size());
  }

  std::vector<std::uint32_t> number_all(Row values) {
    Vector vector;
    vector.borrow(values);
    std::vector<std::uint32_t> rows;
    select_all(values.size(), rows);
    std::vector<std::uint32_t> numbers(values.size());
    numbers_.number_all(vector, rows, numbers);
    note_new_values();
    return numbers;
  }

  void add_value(NumberList& list, Value value) {
    const std::uint32_t number = numbers_.number(value);
    if (number >= blanks_.size()) note_new_values();
    if (blanks_[number] == 0) append(list, number);
  }

  void append(NumberList& list, std::uint32_t number) {
    constexpr std::size_t kShortestList = 6;  // what the smallest block of memory holds
    if (list.size() == list.capacity() && 2 * weeded(list).size() >= list.capacity()) {
      list.reserve(std::max(kShortestList, 2 * list.capacity()));
    }
    list.push_back(number);
  }

  NumberList& weeded(NumberList& list) {
    if (list.size() == list.weeded_size) return list;
    std::uint8_t* const marks = marks_.data();
    keep_rows_if(list, [marks](std::uint32_t number) { return std::exchange(marks[number], 1) == 0; });
    for (const std::uint32_t number : list) marks[number] = 0;
    list.weeded_size = list.size();
    return list;
  }

  ValueNumbers numbers_;
  std::vector<std::uint8_t> blanks_;  // by value
  bool has_blanks_ = false;
  std::uint32_t taken_ = 0;  // by take_new_labels()
  std::vector<std::uint32_t> batch_;
  std::vector<std::uint32_t> spare_uses_;  // all zero; spares each group's window the cost of all groups' values
};

// A value is new in the first state of the list that has it.
class NewValueStates final : public DistinctStates {
 public:
  using DistinctStates::DistinctStates;

  void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out, Arena& /*arena*/,
                InterruptCheck& interrupts) override {
    std::vector<std::int64_t> before(list.size() + 1);
    for (std::size_t i = 0; i < list.size(); ++i) {
      before[i + 1] = before[i];
      for (const std::uint32_t number : at(list[i])) before[i + 1] += std::exchange(marks_[number], 1) == 0 ? 1 : 0;
    }
    for (const StateId state : list) {
      for (const std::uint32_t number : at(state)) marks_[number] = 0;
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
      out[i] = runs[i].empty() ? Value{} : Value::of_integer(before[runs[i].to] - before[runs[i].from]);
    }
    interrupts.poll();
  }
};

}  // namespace

extern const AggregateFunction kCountDistinct{
    .name = "count_distinct",
    .make = make_states<DistinctStates>,
    .argument = AggregateFunction::Argument::kComparedValue,
    .result = AggregateFunction::Result::kInteger,
    .option = {"dimcounts", "Columns whose distinct values to count, exactly, as x Count", "", " Count"},
    .callable = false,
    .holistic = true};

extern const AggregateFunction kCountNew{.name = "count_new",
                                         .make = make_states<NewValueStates>,
                                         .argument = AggregateFunction::Argument::kComparedValue,
                                         .result = AggregateFunction::Result::kInteger,
                                         .timed = true,
                                         .looks_back = true,
                                         .holistic = true};

}  // namespace almanac::aggregates

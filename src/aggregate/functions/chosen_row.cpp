// The functions that give the value of one row: first, last, min, max, min_by and max_by.
#include <tuple>

#include "aggregate/small_states.h"
#include "aggregate/sort_key.h"

namespace almanac::aggregates {
namespace {

enum class Choice : std::uint8_t { kFirst, kLast, kLeastKey, kGreatestKey };

template <Choice kChoice>
class ChosenRow {
 public:
  void add(const AggregateInput& input, std::size_t row) {
    if (kByKey && input.keys.empty()) return add_number(input.values[row], input.places[row]);
    if ((kByKey ? input.keys[row] : input.values[row]).is_null()) return;
    const std::string_view key = input.keys.empty() ? std::string_view() : input.keys[row].bytes();
    offer(input.values[row], key, input.places[row]);
  }
  void merge(const ChosenRow& other) {
    if (other.found_) offer(other.value_.get(), other.key_, other.place_);
  }
  Value value() const { return value_.get(); }

  void serialize(Serializer& out) const {
    out.integer(found_ ? 1 : 0);
    if (!found_) return;
    out.value(value_.get()).bytes(key_);
    serialize_place(place_, out);
  }
  static ChosenRow deserialize(Deserializer& in) {
    ChosenRow state;
    if (in.integer(0, 1) == 0) return state;
    const Value value = in.value();
    const std::string_view key = in.bytes();
    state.offer(value, key, deserialize_place(in));
    return state;
  }

 private:
  static constexpr bool kByKey = kChoice == Choice::kLeastKey || kChoice == Choice::kGreatestKey;

  // For min and max, where a number comes with no key. Most are beaten before one is made.
  void add_number(Value number, const RowPlace& place) {
    if (number.is_null()) return;
    if (const Value held = value_.get(); held.is_number()) {
      const int order = compare(number, held);
      if (order == 0 ? place_ < place : (order < 0) != (kChoice == Choice::kLeastKey)) return;
    }
    SortKey key;
    key.add(number, Collation::kBinary);
    offer(number, key.bytes(), place);
  }

  // First and last go by time, then order_by, then input order. Of rows with one key, the first is chosen.
  bool beats(std::string_view key, const RowPlace& place) const {
    const int order = key.compare(key_);
    if (kByKey) return order == 0 ? place < place_ : (order < 0) == (kChoice == Choice::kLeastKey);
    const bool earlier = std::tuple(place.time, place.nanoseconds, order, place.number) <
                         std::tuple(place_.time, place_.nanoseconds, 0, place_.number);
    return earlier == (kChoice == Choice::kFirst);
  }

  void offer(Value value, std::string_view key, const RowPlace& place) {
    if (found_ && !beats(key, place)) return;
    found_ = true;
    value_.assign(value);
    key_.assign(key);
    place_ = place;
  }

  bool found_ = false;
  RowPlace place_;
  std::string key_;
  OwnedValue value_;
};

template <Choice kChoice>
constexpr AggregateFunction choosing(std::string_view name, AggregateFunction::Argument argument,
                                     AggregateFunction::Key key, AggregateFunction::ColumnOption option = {}) {
  using enum AggregateFunction::Result;
  return {.name = name,
          .make = small_states<ChosenRow<kChoice>, &ChosenRow<kChoice>::value>,
          .argument = argument,
          .key = key,
          .result = argument == AggregateFunction::Argument::kNumberOrValue ? kAny : kLikeArgument,
          .option = option,
          .ordered = true};
}

}  // namespace

extern const AggregateFunction kFirst = choosing<Choice::kFirst>(
    "first", AggregateFunction::Argument::kAnyValue, AggregateFunction::Key::kOrderBy,
    {"first_columns", "Columns whose first value that is not blank to give, as First x", "First "});

extern const AggregateFunction kLast =
    choosing<Choice::kLast>("last", AggregateFunction::Argument::kAnyValue, AggregateFunction::Key::kOrderBy,
                            {"last_columns", "Columns whose last value that is not blank to give, as Last x", "Last "});

extern const AggregateFunction kMin = choosing<Choice::kLeastKey>("min", AggregateFunction::Argument::kNumberOrValue,
                                                                  AggregateFunction::Key::kOrderOfValue);

extern const AggregateFunction kMax = choosing<Choice::kGreatestKey>("max", AggregateFunction::Argument::kNumberOrValue,
                                                                     AggregateFunction::Key::kOrderOfValue);

extern const AggregateFunction kMinBy =
    choosing<Choice::kLeastKey>("min_by", AggregateFunction::Argument::kAsItIs, AggregateFunction::Key::kOrderOfSecond);

extern const AggregateFunction kMaxBy = choosing<Choice::kGreatestKey>("max_by", AggregateFunction::Argument::kAsItIs,
                                                                       AggregateFunction::Key::kOrderOfSecond);

}  // namespace almanac::aggregates

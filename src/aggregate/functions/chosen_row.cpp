// The functions that give the value of one row: first, last, min, max, min_by and max_by.
#include <cmath>
#include <tuple>

#include "aggregate/small_states.h"
#include "aggregate/sort_key.h"

namespace almanac::aggregates {
namespace {

enum class Choice : std::uint8_t { kFirst, kLast, kLeast, kGreatest, kLeastKey, kGreatestKey };

// Of equal values, min and max give an integer before a real, and 0.0 before -0.0. So numbers need no places.
int rank_among_equals(Value value) {
  if (value.is_real()) return std::signbit(value.real()) ? 2 : 1;
  return value.is_integer() ? 0 : 3;
}

template <Choice kChoice>
class ChosenRow {
  static constexpr bool kIsExtreme = kChoice == Choice::kLeast || kChoice == Choice::kGreatest;
  static constexpr bool kByKey = kChoice != Choice::kFirst && kChoice != Choice::kLast;
  static constexpr bool kWantsLeast = kChoice == Choice::kLeast || kChoice == Choice::kLeastKey;

 public:
  // Only numbers come with no keys, and no other rows reach another thread.
  static bool is_order_free(SelectionVector /*rows*/, const Vector& /*values*/) { return kIsExtreme; }

  // Most numbers are beaten before a key is made.
  void add(Value number) requires kIsExtreme {
    if (!(kWantsLeast ? number.number() > bar_ : number.number() < bar_)) offer_number(number);
  }
  void add(const AggregateInput& input, std::size_t row) {
    if constexpr (kIsExtreme) {
      if (input.keys.empty()) return input.values[row].is_null() ? void() : add(input.values[row]);
    }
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
  void offer_number(Value number) {
    bar_ = number.number();
    if (const Value held = value_.get();
        held.is_number() && compare(number, held) == 0 && rank_among_equals(number) >= rank_among_equals(held))
      return;
    SortKey key;
    key.add(number, Collation::kBinary);
    offer(number, key.bytes(), {});
  }

  // First and last go by time, then order_by, then input order. Of rows with one key, the first is chosen.
  bool beats(Value value, std::string_view key, const RowPlace& place) const {
    const int order = key.compare(key_);
    if (kIsExtreme && order == 0 && rank_among_equals(value) != rank_among_equals(value_.get()))
      return rank_among_equals(value) < rank_among_equals(value_.get());
    if (kByKey) return order == 0 ? place < place_ : (order < 0) == kWantsLeast;
    const bool earlier = std::tuple(place.time, place.nanoseconds, order, place.number) <
                         std::tuple(place_.time, place_.nanoseconds, 0, place_.number);
    return earlier == (kChoice == Choice::kFirst);
  }

  void offer(Value value, std::string_view key, const RowPlace& place) {
    if (found_ && !beats(value, key, place)) return;
    found_ = true;
    value_.assign(value);
    key_.assign(key);
    place_ = place;
  }

  double bar_ = NAN;  // the best of the numbers that came with no key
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

extern const AggregateFunction kMin =
    choosing<Choice::kLeast>("min", AggregateFunction::Argument::kNumberOrValue, AggregateFunction::Key::kOrderOfValue);

extern const AggregateFunction kMax = choosing<Choice::kGreatest>("max", AggregateFunction::Argument::kNumberOrValue,
                                                                  AggregateFunction::Key::kOrderOfValue);

extern const AggregateFunction kMinBy =
    choosing<Choice::kLeastKey>("min_by", AggregateFunction::Argument::kAsItIs, AggregateFunction::Key::kOrderOfSecond);

extern const AggregateFunction kMaxBy = choosing<Choice::kGreatestKey>("max_by", AggregateFunction::Argument::kAsItIs,
                                                                       AggregateFunction::Key::kOrderOfSecond);

}  // namespace almanac::aggregates

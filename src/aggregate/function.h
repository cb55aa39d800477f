// What an aggregate function is, and the registry of them all.
//
// A function keeps states. A state is updated from rows, combined with another, finalized to a value, and serialized.
// Operators are drivers: they decide which rows go into which state, and know nothing of what a state holds. A state
// that depends on the order of its rows carries their places, so states may be combined in any order. Nothing is ever
// subtracted, so a value that leaves a window leaves no rounding error behind.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "values/arena.h"
#include "values/interrupt_check.h"
#include "values/serialization.h"
#include "values/time.h"
#include "values/value.h"

namespace almanac {

class Vector;

using StateId = std::uint32_t;
inline constexpr StateId kNoState = UINT32_MAX;

// Where a row stands among the others. An operator whose rows have no time gives only the number.
struct RowPlace {
  Instant time{};
  std::int32_t nanoseconds = 0;                       // past the microsecond
  std::int64_t number = 0;                            // in input order
  auto operator<=>(const RowPlace&) const = default;  // NOLINT(modernize-use-nullptr): it mistakes the implied 0
};

void serialize_place(const RowPlace& place, Serializer& out);
RowPlace deserialize_place(Deserializer& in);

// The arguments of one call for some rows, column by column. A row whose value is NULL does not count, unless the
// function takes its value as it is: then a row whose key is NULL does not.
struct AggregateInput {
  std::span<const Value> values;
  std::span<const Value> keys = {};       // as AggregateFunction::key says
  std::span<const RowPlace> places = {};  // where AggregateFunction::ordered
};

// The same for a batch, whose values may be of any kind.
struct AggregateBatch {
  const Vector& values;
  std::span<const Value> keys = {};
  std::span<const RowPlace> places = {};
};

// Positions in a list of states, from `from` up to but not including `to`.
struct StateRun {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  bool empty() const { return from >= to; }
  bool operator==(const StateRun&) const = default;
};

// The aggregate of a changing set of states, at O(log n) or less for each value that comes or goes.
class AggregateWindow {
 public:
  enum class Removal : std::uint8_t { kOldestFirst, kAnyOrder };
  virtual ~AggregateWindow() = default;

  // The window keeps what it needs, so the state may be reset and used again. Returns the ticket for remove().
  virtual std::uint32_t add(StateId state) = 0;
  // Precondition: `state` holds what was added under `ticket`. With kOldestFirst the ticket is not looked at.
  virtual void remove(StateId state, std::uint32_t ticket) = 0;
  // With `also` counted in. The bytes last until the next call.
  virtual Value value(StateId also = kNoState) = 0;
};

// Combines any range of a fixed list of states.
class AggregateRanges {
 public:
  virtual ~AggregateRanges() = default;
  virtual void combine(StateId into, StateRun run) = 0;
};

// The states of one call, numbered from 0.
class AggregateStates {
 public:
  virtual ~AggregateStates() = default;

  // Makes room for the states below `count`. New ones are empty.
  virtual void grow(StateId count) = 0;
  virtual void reset(StateId state) = 0;
  // Resets the states below `count`, which must be all that hold anything, and forgets the values that they have seen.
  virtual void reset_all(StateId count) = 0;

  // The batch's row rows[i] goes into states[i].
  virtual void update(std::span<const std::uint32_t> rows, std::span<const StateId> states,
                      const AggregateBatch& batch) = 0;
  // The rows from `begin` up to `end` go into one state.
  virtual void update(StateId state, const AggregateInput& input, std::size_t begin, std::size_t end) = 0;
  // Precondition: they are two states.
  virtual void combine(StateId into, StateId from) = 0;
  // The bytes last until the state changes. Throws, with the call's label, if the value cannot be represented.
  virtual Value finalize(StateId state) = 0;
  // A stored format, the same on every platform: see kStateFormat.
  virtual void serialize(StateId state, Serializer& out) = 0;
  // Combines a serialized state into `into`. Throws MalformedBytes.
  virtual void deserialize(StateId into, Deserializer& in) = 0;

  // Starts to fetch states that will soon be needed.
  virtual void prefetch_all(std::span<const StateId> /*states*/) {}

  // Would these rows give exactly the same results, whichever rows came before or after them? Only such rows go into
  // the states of another thread.
  virtual bool is_order_free(std::span<const std::uint32_t> /*rows*/, const Vector& /*values*/) const { return false; }
  // Combines each state of `other` into into[state], and leaves it of no use. Precondition: it was made as this one
  // was, and has taken only such rows.
  virtual void absorb(AggregateStates& /*other*/, std::span<const StateId> /*into*/) {}

  // Where a state counts only the rows of one time, as a balance does: that time, unless it has no row.
  virtual std::optional<RowPlace> time_of(StateId /*state*/) { return std::nullopt; }
  // Where a key should have one value: have the states that were deserialized given some key two?
  virtual bool has_conflict() const { return false; }
  // The texts that a distinct count has told apart, in all its states. They last until those change.
  virtual std::vector<Value> labels() const { return {}; }
  // Those that are new since the last call. Given to meet_labels() in input order, they keep labels() in that order.
  virtual std::vector<Value> take_new_labels() { return {}; }
  virtual void meet_labels(Row /*labels*/) {}

  // These must not outlive this object.
  virtual std::unique_ptr<AggregateWindow> window(AggregateWindow::Removal removal) = 0;
  // O(log n) for each range where a state has a fixed size; else it visits the range.
  virtual std::unique_ptr<AggregateRanges> ranges(std::span<const StateId> list);

  // One value for each run of `list`, which is all of one group in order of time; NULL for an empty run. Where runs
  // only move forward, each state is visited a fixed number of times, however long the runs. Bytes go to `arena`.
  virtual void evaluate(std::span<const StateId> list, std::span<const StateRun> runs, std::span<Value> out,
                        Arena& arena, InterruptCheck& interrupts);
};

// Raised whenever what serialize() writes, or what it means, changes.
inline constexpr std::int64_t kStateFormat = 2;

// What is constant in one call.
struct AggregateSettings {
  std::string label = {};  // for errors: the column or the measure
  Collation collation = Collation::kBinary;
  double constant = 0;
};

struct AggregateFunction {
  // What a driver makes of the first argument. All but kAsItIs have NULL for a blank.
  enum class Argument : std::uint8_t {
    kNumber,
    kAnyValue,
    kComparedValue,  // any value, compared under AggregateSettings::collation
    kNumberOrValue,  // the number where it reads as one
    kAsItIs,
    kRow,  // there is no argument: any value that is not NULL stands for the row
  };
  // What AggregateInput::keys holds. A sort key is a blob from SortKey; an identity is a blob from KeyBuilder.
  enum class Key : std::uint8_t {
    kNone,
    kOrderBy,          // the sort key of the operator's order_by; no keys without one
    kOrderOfValue,     // the sort key of the first argument
    kOrderOfSecond,    // the sort key of the second argument
    kIdentity,         // the identity of the second argument
    kIdentityInGroup,  // the identity of the dimensions and of the second argument, if there is one
    kConstant,         // no keys: the second argument is AggregateSettings::constant
  };
  enum class Result : std::uint8_t { kNumber, kInteger, kReal, kLikeArgument, kAny };
  // The option that asks for it by columns, and how their results are named.
  struct ColumnOption {
    std::string_view name = {};
    std::string_view help = {};
    std::string_view prefix = {};
    std::string_view suffix = {};
  };

  std::string_view name;
  std::unique_ptr<AggregateStates> (*make)(const AggregateSettings&);
  Argument argument = Argument::kNumber;
  Key key = Key::kNone;
  Result result = Result::kNumber;
  ColumnOption option = {};
  bool callable = true;     // by its name, in a measure
  bool ordered = false;     // needs AggregateInput::places
  bool timed = false;       // means something only where rows have times
  bool looks_back = false;  // evaluate() needs the states before the first window too
  bool holistic = false;    // a state grows with its rows
};

// In the order of their options' columns.
std::span<const AggregateFunction* const> aggregate_functions();
// In any letter case; null if there is none.
const AggregateFunction* find_aggregate(std::string_view name);

}  // namespace almanac

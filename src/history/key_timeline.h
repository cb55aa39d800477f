// What is known of one business key, and how its versions follow from that.
//
//   events     2     2          5     2          3         deleted      a row, or an end, at each time
//   edits                  [--- 9 ---------)                            INSERT OR REPLACE, history_delete
//   versions   [--- 2 -----)[--- 9 --------)[ 2 )[--- 3 ---)
//
// The versions depend on the events and the edits alone, and so not on the order in which those became known. Only
// an edit with no end remembers how much was known when it was made.
//
// Most events can be read off the versions: a row where each starts, and an end where a gap starts. Only the difference
// between the true events and those implied ones is stored. So a plain load stores no event at all, and versions that
// came without events, by INSERT or from format 1, stand for themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "history/dimension.h"
#include "values/arena.h"

namespace almanac::history {

// An open end is kBeginning or kForever.
struct Version {
  std::optional<std::int64_t> key;  // none until it is stored
  Time from;
  Time to;
  Row values;
  bool edited = false;  // only of derived versions: an edit has settled its type 0 and type 1 values

  Interval validity() const { return {from.instant, to.instant}; }
};

struct KeyEvent {
  // The numbers are stored.
  enum class Kind : std::uint8_t {
    kRow = 0,
    kOpening = 1,        // a row that opens a version even if it changes nothing
    kEnd = 2,            // the key was missing from a load, or a version that was brought in ends
    kDeleted = 3,        // a row, with a time of its own, that ends the key
    kAbsent = 4,         // missing from an export, under deletes=keep; it changes nothing
    kVoid = 5,           // in storage: the event that the versions imply at this time never happened
    kEmptied = 6,        // an edit that leaves no version
    kEmptiedOnward = 7,  // the same, with no end
  };
  // What a NULL in a row stands for: see partial_rows.h. The numbers are stored.
  enum class Nulls : std::uint8_t {
    kValues = 0,
    kUnchanged = 1,
    kAfterDeletion = 2,  // unchanged in the types 0 and 1 only
  };

  Time time;
  Kind kind;
  Row values = {};       // of a row
  bool partial = false;  // only in storage: its type 0 and type 1 values are left out, as they can no longer matter
  Nulls nulls = Nulls::kValues;

  bool is_row() const { return kind <= Kind::kOpening; }
  // Of edits.
  bool empties() const { return kind >= Kind::kEmptied; }
  bool is_endless() const { return kind == Kind::kRow || kind == Kind::kEmptiedOnward; }
  Instant instant() const { return time.instant; }
};

// In order of time, with at most one at each.
using KeyEvents = std::vector<KeyEvent>;

// The part of a business key's past that a change can reach: whole versions, with one on each side that it cannot.
struct KeyTimeline {
  std::vector<Version> versions;  // as stored, oldest first
  KeyEvents events;
  KeyEvents edits;                  // a kOpening or kEmptied where each starts, a kEnd after it; but see endless_edit.h
  KeyEvents baseline;               // one event if the last edit has no end
  KeyEvents outer_rows;             // see outer_rows_of(); noted at the key's first edit
  KeyEvents first_load;             // a kVoid at the time of the load whose row was backdated to kBeginning
  bool is_stretch = false;          // its events and edits are known only within TimelineReach::stretch
  bool has_start = true;            // no row of the key is older than these
  bool has_end = true;              // no version is newer
  Instant changed_at = kBeginning;  // the time of the key's last change, if has_end

  bool is_edited() const { return !edits.empty() || !outer_rows.empty(); }
};

// Copies of rows, for the work on one business key.
class RowPool {
 public:
  // The values alone, whose bytes must last.
  std::span<Value> copy(Row row);
  // With their bytes.
  std::span<Value> keep(Row row);
  Value keep(Value value) { return bytes_.keep(value); }
  void clear();

 private:
  Arena values_;
  Arena bytes_;
};

// The last event at or before `instant`, or null.
const KeyEvent* event_in_force(const KeyEvents& events, Instant instant);

// Null if there is none.
const KeyEvent* first_row(const KeyEvents& events);
const KeyEvent* last_row(const KeyEvents& events);

// The oldest and the newest row, which hold the key's own type 0 and type 1 values. Any number of edits may lie over
// them, so they are noted rather than searched for. Without rows, the newest version stands in, as a kOpening.
KeyEvents outer_rows_of(const KeyEvents& events, std::span<const Version> versions);

// Takes out the events of `stretch`.
void erase_events(KeyEvents& events, Interval stretch);
// In place of any at its time.
void put_event(KeyEvents& events, const KeyEvent& event);

// The event that a stored version stands for. `before` is the version before it, or null.
KeyEvent opening_event(const Dimension& dimension, const Version& version, const Version* before);

// The true events of a timeline whose `versions` have been read, from those that are `stored`.
void decode_events(const Dimension& dimension, const KeyEvents& stored, KeyTimeline& timeline, RowPool& pool);
// What must be stored, beside `versions`, for decode_events() to give the timeline's events.
void encode_events(const Dimension& dimension, const KeyTimeline& timeline, std::span<const Version> versions,
                   KeyEvents& stored);

// Appends a version for each run of rows that agree in their type 2 values. It has the values of the first.
void derive_versions(const Dimension& dimension, const KeyEvents& events, std::vector<Version>& versions);
// A version for each edit, which has no values if the edit empties its time.
std::vector<Version> edited_stretches(const KeyEvents& edits);
// Lays the edits over `versions`, which they trim or split.
void overlay_edits(const KeyEvents& edits, std::vector<Version>& versions);

// Gives each of the `derived` versions that has no key yet that of the `stored` one which it continues or corrects.
// Returns, for each stored version, whether its key lives on.
std::vector<bool> inherit_keys(const Dimension& dimension, std::span<const Version> stored, std::span<Version> derived);

}  // namespace almanac::history

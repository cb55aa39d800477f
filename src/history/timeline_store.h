// What loads and edits need of the place where a dimension's versions and events lie.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "history/key_timeline.h"

namespace almanac::history {

// The numbers are stored. Exports belong to no key: their events only hold the times of snapshots.
enum class EventLayer : std::uint8_t {
  kRows = 0,
  kEdits = 1,
  kExports = 2,
  kOuterRows = 3,
  kBaseline = 4,
  kFirstLoad = 5
};

// How much of a business key's past to read. The default is all.
struct TimelineReach {
  // The versions from the last that starts before `first` to the first that starts after `last`.
  Instant first = kBeginning;
  Instant last = kForever;
  // Their events, but none before the last row that is older than this.
  Instant first_event = kBeginning;
  // A key that has edits is read up to its end, and from a version that owes nothing to them. But if its outer rows are
  // noted and the change keeps to this stretch, the versions around it are read, the events from its start to its end,
  // and the edits that are in force there.
  std::optional<Interval> stretch = {};
};

// It works on one business key at a time.
class TimelineStore {
 public:
  virtual ~TimelineStore() = default;

  // Turns to the business key of `row`, and fills in all of `timeline` but its events, of which it gives the stored
  // form.
  virtual void read(Row row, TimelineReach reach, KeyTimeline& timeline, KeyEvents& stored, RowPool& pool) = 0;

  // The time of the newest stored event that was recorded no later than the edit which starts at `edit`.
  virtual Instant known_at_edit(Instant edit) = 0;
  // The time of the load that handed out that version key, or kBeginning if none did.
  virtual Instant loaded_at(std::int64_t version) = 0;

  // Returns its key, which is a new one unless it has one. Throws if that is taken.
  virtual std::int64_t add_version(const Version& version) = 0;
  virtual void update_version(const Version& version, const Version& stored) = 0;
  // Frees the version's valid_from for another, until update_version().
  virtual void clear_start(std::int64_t version) = 0;
  virtual void remove_version(std::int64_t version) = 0;
  // Notes the key's newest version, in place of `former`, and the time of its last change. Without a time, it only
  // follows a change of number, and does nothing unless `former` is the newest.
  virtual void set_latest(std::optional<std::int64_t> former, std::optional<std::int64_t> version,
                          std::optional<Instant> changed_at) = 0;

  virtual void add_event(EventLayer layer, const KeyEvent& event) = 0;
  virtual void remove_event(EventLayer layer, Instant instant) = 0;
};

}  // namespace almanac::history

// Changes what is known of one business key, and writes the difference that this makes to its versions and events.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "history/timeline_store.h"

namespace almanac::history {

// Made once, and used for one key after another. After an exception the caller must undo what was written.
class KeyRevision {
 public:
  // Both must outlive it.
  KeyRevision(const Dimension& dimension, TimelineStore& store) : dimension_(dimension), store_(store) {}

  enum class Touched : std::uint8_t { kNothing, kEvents, kNeedsWholeKey };
  // Alters the timeline's events or edits, between reach.first and reach.last. It may be called again, on more of the
  // timeline. The rows that it adds must last until revise() returns, as those in the pool do.
  using EventChange = std::function<Touched(KeyTimeline&, RowPool&)>;

  // `row` gives the business key, and its spelling if it is new. `time` is noted as that of the key's last change;
  // without one, that of its newest event is. Returns whether a version changed.
  bool revise(Row row, TimelineReach reach, std::optional<Instant> time, const EventChange& change);

  // Overwrites the version's stretch of time: for good, or if it has no end until the input next changes the key.
  // Returns whether a version changed.
  bool overwrite(Version edit);
  // The same, but it leaves no version there. `edit` gives the business key and the stretch. Returns how many versions
  // it removed or cut.
  std::int64_t empty(const Version& edit);
  // Adds a version that was made elsewhere. Throws, having written nothing, if it overlaps another or its key is taken.
  void bring_in(Version version);

 private:
  // The business key's own values: its spelling, and those of types 0 and 1.
  struct KeyValues {
    Row values;
    const KeyEvent* new_oldest = nullptr;  // the row that gives other type 0 values than before
    const KeyEvent* new_newest = nullptr;  // and other type 1 values
  };

  void read(Row row, TimelineReach reach);
  // The timeline's events with what partial rows leave out, as of the last fill().
  const KeyEvents& filled() const { return dimension_.partial_rows ? filled_ : timeline_.events; }
  void fill();
  void recall_last_row();
  void recall_first_load();
  bool recall_baseline();
  void read_for_edit(const Version& edit);
  void lay_edit(const KeyEvent& opening, Time end);
  bool write_edit(Row key);
  void note_outer_rows();
  KeyValues key_values(Row row);
  void pass_to_edits(const KeyEvent* giver, const AttributeList& columns);
  bool is_backdated() const;
  void derive();
  void complete(Version& version, const KeyValues& own);
  const Version* stored_version(const Version& version) const;
  bool write(const KeyValues& own, std::optional<Instant> time);
  bool write_versions(const std::vector<bool>& inherited);
  void write_events();
  void write_layer(EventLayer layer, const KeyEvents& before, const KeyEvents& after);

  const Dimension& dimension_;
  TimelineStore& store_;
  RowPool pool_;
  KeyTimeline timeline_;
  KeyEvents filled_;
  // As they were read.
  KeyEvents stored_events_, stored_edits_, stored_baseline_, stored_outer_rows_, stored_first_load_;
  Row oldest_row_, newest_row_;
  Instant oldest_time_;
  std::vector<std::uint32_t> by_key_;  // the stored versions

  std::vector<Version> derived_;
  KeyEvents encoded_;
};

}  // namespace almanac::history

// One load of a dimension: gathers the input's rows by business key, and revises each key that they may change.
//
// Memory grows with the rows that are kept, which are all of them if they have their own times, and with the business
// keys whose latest versions were given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "history/placement.h"
#include "values/interrupt_check.h"
#include "values/key.h"
#include "values/row_store.h"

namespace almanac::history {

// Takes the latest versions and the edited keys, then the input's rows, and is then applied once.
class DimensionLoad {
 public:
  // `dimension` must outlive it. `facts.exports` are the stored ones.
  DimensionLoad(const Dimension& dimension, LoadFacts facts);

  // Must it be given the latest versions? If not, its work goes with the input alone.
  bool needs_all_keys() const { return !dimension_.timed_rows || dimension_.close_absent || dimension_.snapshots; }
  // False if that business key already has one.
  bool add_latest(const Version& version, Instant changed_at);
  // After those. `last_edit` is the latest time at which an edit of the key starts or ends.
  void note_edited(std::string_view identity, Instant last_edit);

  // Without a time, that of the load stands in. Under snapshots there must be one. `order` has a sort value
  // for each term of the dimension's order.
  void add_row(Row row, Row order, std::optional<Time> time, bool deleted);

  // A key that has only ever been marked as deleted has no version, yet its absence from an export is news.
  bool needs_keys_without_versions() const {
    return dimension_.snapshots && dimension_.marks_deleted && !dimension_.close_absent;
  }
  // Before the rows. It passes over keys that it knows.
  void add_unversioned(std::string_view identity);

  // Returns the number of business keys that changed. If it throws, the caller must undo what it wrote.
  std::int64_t apply(TimelineStore& store, InterruptCheck& interrupts);

 private:
  // A business key. Those whose latest versions were given come first, numbered as their rows in latest_, and
  // then those of unversioned_.
  struct Member {
    Instant started_at = kBeginning;  // of its latest version
    Instant ended_at = kBeginning;
    bool corrected = false;  // it last changed at the time of this load
    bool edited = false;     // so its latest version need not be its latest row
    bool seen = false;
  };
  struct Arrival {
    std::uint32_t member;
    std::uint32_t row;
    Time time;
    bool own_time;
    bool deleted;
  };
  // Of one member, oldest first.
  using Arrivals = std::span<const Arrival>;

  KeyTable::Entry member_of(Row row);
  bool is_unchanged(std::uint32_t id, Row row, bool deleted);
  bool may_change_by_absence(const Member& member) const;
  void note_export(Row row, Time time);
  void store_exports(TimelineStore& store);
  std::vector<Arrivals> by_member(InterruptCheck& interrupts);
  std::vector<Arrivals> in_key_order(const std::vector<Arrivals>& runs, InterruptCheck& interrupts);
  void unpack(Arrivals arrivals, InterruptCheck& interrupts);
  LoadedRow settle(std::span<LoadedRow> rows, InterruptCheck& interrupts);
  bool revise(KeyRevision& revision, Row key);
  [[noreturn]] void repeated(Row row, Time time) const;

  const Dimension& dimension_;
  LoadFacts facts_;
  Conformer conformer_;
  FieldEncoder encoder_;

  KeyTable keys_;
  std::vector<Member> members_;
  RowStore latest_;
  RowStore unversioned_;  // business keys alone
  RowStore rows_;         // each with its sort values
  std::vector<Arrival> arrivals_;
  bool any_row_ = false;
  std::map<Instant, KeyEvent> exports_;
  RowPool export_values_;

  std::vector<Value> row_;
  std::vector<Value> ordered_;  // a row, and its sort values
  std::vector<Value> unpacked_;
  RowPool settled_;
  std::vector<LoadedRow> loaded_;  // of one member, with their values in unpacked_
};

}  // namespace almanac::history

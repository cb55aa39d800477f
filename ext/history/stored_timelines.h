// Reads and writes the versions and events of one business key at a time, for one load or edit.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "history/load_log.h"
#include "history/timeline_store.h"

namespace almanac::history {

class StoredTimelines : public TimelineStore {
 public:
  // Both must outlive it.
  StoredTimelines(HistoryTables& tables, LoadLog& log);

  // A writer that visits no key twice need not look in tables that were empty before it.
  enum class Visits : std::uint8_t { kOnce, kRepeated };
  // Call it before the rest.
  void start(Visits visits);

  // Those that have events in that layer, each with the time of its last.
  void visit_keys(EventLayer layer, const std::function<void(std::string_view identity, Instant last)>& visit);
  KeyEvents exports(RowPool& pool);
  // Removes the business key of `row` from the versions and the logs. Returns how many versions it had.
  std::int64_t erase(Row row);

  void read(Row row, TimelineReach reach, KeyTimeline& timeline, KeyEvents& stored, RowPool& pool) override;
  Instant known_at_edit(Instant edit) override;
  Instant loaded_at(std::int64_t version) override { return log_.loaded_at(version); }
  std::int64_t add_version(const Version& version) override;
  void update_version(const Version& version, const Version& stored) override;
  void clear_start(std::int64_t version) override;
  void remove_version(std::int64_t version) override;
  void set_latest(std::optional<std::int64_t> former, std::optional<std::int64_t> version,
                  std::optional<Instant> changed_at) override;
  void add_event(EventLayer layer, const KeyEvent& event) override;
  void remove_event(EventLayer layer, Instant instant) override;

 private:
  bool has_events(EventLayer layer);
  void read_from_unedited(Row row, TimelineReach& reach, KeyTimeline& timeline, RowPool& pool);
  bool owes_nothing_to_edits(Instant start, RowPool& pool);
  void read_versions(Row row, TimelineReach reach, KeyTimeline& timeline, RowPool& pool);
  void read_spelling(Row row, TimelineReach reach, KeyTimeline& timeline, RowPool& pool);
  bool take_versions(sqlite::Statement& newest_first, TimelineReach reach, std::size_t patience, KeyTimeline& timeline,
                     RowPool& pool);
  Value other_spelling(Row row, std::size_t attribute, RowPool& pool) const;
  KeyMatch any_spelling(Row row, bool logged, RowPool& pool) const;
  Row in_stored_spelling(Row row, RowPool& pool);
  // Of `stretch`, with its end, and none before the last row or edit that is older than `first`. True if it met one.
  bool read_events(EventLayer layer, Interval stretch, Instant first, KeyEvents& events, RowPool& pool);
  Value key_of(EventLayer layer) const;
  sqlite::Statement& with_version(sqlite::Statement& statement, const Version& version, std::int64_t key);
  Value written(Time time);

  HistoryTables& tables_;
  LoadLog& log_;
  const Dimension& dimension_;
  int width_;
  bool rereads_keys_ = false;
  bool has_versions_ = false, has_rows_ = false, has_edits_ = false;

  FieldEncoder key_;  // the identity of the business key in hand
  std::vector<Value> row_;
  TimeWriter writer_;
  sqlite::Statement newest_first_, from_anchor_, events_, add_, close_, update_, forget_, remember_, add_event_;
};

}  // namespace almanac::history

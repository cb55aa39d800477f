// The list of a history's loads and edits, and what it takes to undo each or to look behind it.
//
// What a load adds needs no entry of its own: its versions have the keys after `keys_before`, and its events carry its
// number. What it changes or removes is first copied to the undo tables, once a load.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/history_tables.h"
#include "history/placement.h"

namespace almanac::history {

// SQL that holds for each spelling of one business key, and the values of its parameters.
struct KeyMatch {
  std::string sql;
  std::vector<Value> values;
};

class LoadLog {
 public:
  // `tables` must have been checked, and outlive it.
  LoadLog(HistoryTables& tables, std::optional<std::int64_t> keep_loads) : tables_(tables), keep_loads_(keep_loads) {}

  // Turns to the next load or edit. It writes nothing.
  void start();
  // Call it before each write. Returns the load's number.
  std::int64_t note_write() {
    if (!wrote_) tables_.migrate();
    wrote_ = true;
    return load_;
  }
  std::int64_t next_version_key() const;
  // After a version was added. `identity` is that of its business key.
  void note_added(std::int64_t version, std::string_view identity);
  // Before a version, its entry among the latest, or an event is changed or removed.
  void save_version(std::int64_t version, std::string_view identity);
  void save_event(EventLayer layer, std::string_view identity, Instant instant);
  // Lists the load, if it wrote anything. An edit has no time, and is listed anew after each of its rows.
  void record(std::optional<Time> time, std::int64_t changed);

  // Has it never held a version or listed a load?
  bool is_unused() const { return load_ == 1 && last_key_ == 0 && !tables_.any("SELECT 1 FROM " + tables_.versions); }
  // All but the exports.
  LoadFacts facts_for(Time time);
  // The time of the earlier load that handed out that version key, or kBeginning if none did.
  Instant loaded_at(std::int64_t version);

  // Takes back the last load, and returns its number.
  std::int64_t undo();
  // Removes a business key from the logs. `match` is on their columns.
  void erase(std::string_view identity, const KeyMatch& match);
  // For a new definition, which has gained those columns. No load before it can be undone.
  void note_redefinition(const std::vector<std::string>& added_columns);

  // The greatest version key that had been handed out after that load; nothing if no load has come since.
  // Throws if the log cannot tell.
  std::optional<std::int64_t> keys_after(std::int64_t load);

 private:
  std::int64_t last_listed();
  // 0 if that load is not listed.
  std::int64_t cell_of(std::int64_t load, const std::string& column);
  void forget_old_loads();
  void restore_versions(Value load, Value keys_before);

  HistoryTables& tables_;
  std::optional<std::int64_t> keep_loads_;
  std::int64_t load_ = 0;
  std::int64_t keys_before_ = 0;
  std::int64_t last_key_ = 0;
  bool wrote_ = false;
  bool listed_ = false;
  std::optional<std::int64_t> saved_;  // the version last saved
  sqlite::Statement save_version_, update_load_, next_load_;
};

}  // namespace almanac::history

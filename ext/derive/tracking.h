// The option track_changes: plain SQL triggers on the input note the dimensions and the time of each reading that
// comes, changes or goes, in <name>_changes(key1, ..., time). That table has no constraint and is no shadow table, so
// any program can go on writing the input.
#pragma once

#include "derive/derived_series.h"
#include "engine/execution/execution_context.h"

namespace almanac::derive {

class Tracking {
 public:
  explicit Tracking(const DerivedSeries& table) : table_(table) {}

  // False where the input is another derive_series, which tells of its changes itself.
  bool uses_triggers() const;

  void create() const;
  // Throws if a trigger has vanished.
  void check() const;
  // Makes the triggers anew, for the input as it is now, and forgets what was noted.
  void restart() const;

  // Gives the dimensions and the time of each note.
  void read(const Sink& sink) const;
  void clear() const;

 private:
  void create_triggers() const;
  std::string note(const std::string& row, const std::string& from = {}, const std::string& condition = {}) const;
  std::string notes_of_displaced() const;
  std::string log_sql() const;

  const DerivedSeries& table_;
};

}  // namespace almanac::derive

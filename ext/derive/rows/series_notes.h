// What a definition remembers of each series beside its rows. A note lies in <name>_meta under '<kind> <series>', where
// <series> is the dimensions as JSON. Times and digests are a blob of integers in the form of values/serialization.h.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "derive/rows/series_store.h"
#include "engine/runtime/json.h"

namespace almanac::derive {

enum class Note : std::uint8_t {
  kZone,     // text: under time_zone_column, the zone of its rows
  kFirst,    // times: its first readings (series_starts.h)
  kMark,     // a time: the readings before it were deleted by hand
  kFrozen,   // times: the span of the frozen windows' readings, and the mark that froze them (frozen_windows.h)
  kDigests,  // digests: of those readings
  kLate,     // times: the frozen windows whose readings have changed since
  kKept,     // digests: rows that stay although the readings give others (series_writer.h)
};

using Digests = std::map<Instant, std::uint64_t>;

// Never 0. It is the same on every machine, and for 1 and 1.0.
std::uint64_t digest_of(Row values);

class SeriesNotes {
 public:
  SeriesNotes(const SeriesTable& table, SeriesStore& store);

  // Each gives NULL or nothing where there is no such note, and setting that removes it.
  OwnedValue get(Note note, Row key);
  void set(Note note, Row key, Value value);
  std::vector<Instant> times(Note note, Row key);
  void set_times(Note note, Row key, std::span<const Instant> times);
  Digests digests(Note note, Row key);
  void set_digests(Note note, Row key, const Digests& digests);

  // kBeginning where there is none.
  Instant mark(Row key);
  // Does any series have such a note? Only the first call costs anything.
  bool any(Note note);
  // Removes the note from all series.
  void clear(Note note);
  // Removes all notes of one series. Call it while the series still has its rows.
  void erase(Row key);
  // The dimensions as JSON, spelled as the series' rows hold them.
  std::string stored_name(Row key) { return json_.object(names_, store_.held_key(key)); }

 private:
  static constexpr std::array kNames{"zone", "first", "mark", "frozen", "digests", "late", "kept"};

  std::string name_of(Note note, Row key);
  std::vector<std::int64_t> integers(Note note, Row key);
  void set_integers(Note note, Row key, std::span<const std::int64_t> integers);
  sqlite::Statement& of_kind(const char* verb, Note note);

  SeriesStore& store_;
  StoredFormat format_;
  std::string table_;
  std::vector<std::string> names_;
  std::vector<Collation> collations_;
  JsonWriter json_;
  KeyBuilder key_;
  std::optional<std::string> named_key_;  // the last that was asked about
  std::string named_;
  StatementCache statements_;
  std::array<std::optional<bool>, kNames.size()> any_;
};

}  // namespace almanac::derive

// How far delete_input_data_after has deleted the readings of each series, and its rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "derive/binding/series_table.h"
#include "derive/part_times.h"
#include "derive/rows/mark_list.h"
#include "derive/series_id.h"
#include "engine/runtime/json.h"

namespace almanac::derive {

// The rows of one source of one series, as a PartTimes tells them apart.
class InputPart {
 public:
  static std::vector<std::size_t> columns(const SeriesDefinition& definition);
  static std::vector<std::string> names(const SeriesDefinition& definition);
  static PartTimes part_times(const SeriesDefinition& definition);

  InputPart(const SeriesDefinition& definition, Row key, std::size_t source);
  // The same for rows that may be under a series id.
  InputPart(Row key, std::optional<Value> id);
  std::vector<Value> values() const { return values_of(values_); }

 private:
  std::vector<OwnedValue> values_;
};

class RetentionMarks {
 public:
  // With `only`, it knows just of the series that have one of these values in their first dimension.
  explicit RetentionMarks(const SeriesTable& table, const std::optional<std::vector<Value>>& only = {});

  bool any() const { return !input_marks_.empty(); }
  // Readings of the series before this time may have been deleted; kBeginning if none were.
  Instant erased(Row key) const;
  // The same, but behind a view only where the deleted rows are known to be the series' own.
  Instant surely_erased(Row key) const;
  // All of this source's readings before it were deleted.
  Instant of_source(Row key, std::size_t source) const;
  // The earliest of those. It lies before erased() where some of the series' readings were held back.
  Instant wholly_erased(Row key) const;

  // The series' own rows before this time have been deleted, as the readings of another definition.
  Instant output_erased(Row key) const;

  // Precondition: the input can_expire().
  void advance(Row key, std::size_t source, Instant mark);
  // Moves the marks after the input, if it has been renamed since the last run. Precondition: it is an ordinary table.
  void follow_input() const;

  // Deletes the marks that name the series, on its readings and on its rows. False if there were none.
  bool forget(Row key) const;

 private:
  // The tables whose marks are those of the readings, each also under a name that it had.
  std::vector<Origin> marked_inputs() const;
  std::vector<Origin> marked_outputs() const;
  std::vector<MarkList::Range> ranges_about(std::span<const Value> first_dimension);
  bool names_series(const StoredMark& mark, Row key, bool is_output) const;
  std::string former_name() const;

  const SeriesTable& table_;
  const SeriesDefinition& definition_;
  PartTimes input_marks_;
  PartTimes output_marks_;
  bool direct_;
  std::optional<MarkList> written_;
  JsonWriter json_;
};

}  // namespace almanac::derive

// What every part of derive_series knows of its table: the definition, and the companions, which are a stored format.
//
//   <name>_meta       'format'; 'mixed_times', 1 once a run has met times that do not sort as written; 'input', the
//                     input's name at the last run; two flags (series_run.cpp); notes on each series (series_notes.h);
//                     how far its rows have expired (retention_marks.h)
//   <name>_data       the dimensions, the time, the values; absent under the option output
//   <name>_subquery<n>                       views that hold the options' subqueries (subquery_views.h)
//   <name>_export, _outbox                   views whose triggers export (exports.h)
//
// Format 1 had more (released_upkeep.h).
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "derive/binding/definition.h"
#include "engine/core/format.h"

namespace almanac::derive {

class SeriesTable : public Operator {
 public:
  static constexpr std::int64_t kFormat = 2;

  explicit SeriesTable(BindContext& context) : definition_(parse_definition(context, schema_)) {}

  const SeriesDefinition& definition() const { return definition_; }
  sqlite::Database db() const { return connection().db(); }
  StoredFormat format() const { return {*this, kFormat}; }
  // Is it still as release 0.1 or 0.2 stored it?
  bool is_released() const { return format().version() < kFormat; }
  // Throws unless the stored rows can be read and written.
  void check_storage() const;
  // SQL for a companion view. Throws if it is gone, or is something else.
  std::string view_sql(std::string_view suffix) const;
  // SELECT * FROM such a view, with the rights of one.
  sqlite::Statement open_view(std::string_view suffix) const;
  // The table that holds the derived rows. Nothing if it is gone.
  std::optional<Origin> stored_in() const;

 private:
  SeriesDefinition definition_;
};

using SeriesPointer = std::shared_ptr<const SeriesTable>;

SeriesPointer find_series(Connection& connection, const Identity& table);
// Null unless `table` is a derive_series.
SeriesPointer series_at(Connection& connection, const std::optional<Origin>& table);
// The derive_series that is the input of `table`, if one is.
SeriesPointer upstream_of(const SeriesTable& table);

}  // namespace almanac::derive

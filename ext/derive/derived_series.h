// The derive_series table. A query shows stored rows; runs (run.h) add them. Its companions are a stored format:
//
//   <name>_meta                   'format'; 'mixed_times', 1 once a run has met times that do not sort as written;
//                                 'input', the input's name at the last run
//   <name>_data                   the dimensions, the time, the values; absent under the option output
//   <name>_value, _start, _end    views that hold the options' SQL (formulas.h)
//   <name>_export, _outbox        views whose triggers export (exports.h)
//   <name>_changes, and triggers  under track_changes (tracking.h)
#pragma once

#include <memory>
#include <string>

#include "derive/definition.h"
#include "engine/storage/format.h"
#include "engine/table/family.h"

namespace almanac::derive {

class Editor;

class DerivedSeries : public Operator, public Storage {
 public:
  explicit DerivedSeries(BindContext& context) : definition_(parse_definition(context, schema_)) {}

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  bool computes_when_read() const override { return definition_.live; }
  Storage* storage() override { return this; }
  void create() override;
  void write(const Change& change) override;
  bool owns(std::string_view suffix) const override;
  void on_transaction(TransactionEvent event, int savepoint) override;
  std::string verify() override;

  const Definition& definition() const { return definition_; }
  sqlite::Database db() const { return connection().db(); }
  StoredFormat format() const { return {*this, kFormat}; }
  // Throws unless the stored rows can be read and written.
  void check_storage() const;

  // SQL for a companion view. Throws if it is gone, or is something else.
  std::string view_sql(std::string_view suffix) const;

 private:
  static constexpr std::int64_t kFormat = 1;

  Definition definition_;
  mutable std::shared_ptr<Editor> editor_;  // for the rows of one INSERT or DELETE
};

using SeriesPointer = std::shared_ptr<const DerivedSeries>;

SeriesPointer find_series(Connection& connection, const Identity& table);
// The derive_series that is the input of `table`, if one is.
SeriesPointer upstream_of(const DerivedSeries& table);

Module derive_module();

}  // namespace almanac::derive

// Passes a run's rows on, so that a definition can do no more than a trigger could. It keeps two views:
//
//   name_export   an Outlet that holds export_sql
//   name_outbox   names export_sql_procedure and its columns, as in input_view.h; or else is an Outlet that inserts
//   into it
#pragma once

#include "derive/binding/series_table.h"
#include "values/interrupt_check.h"

namespace almanac::derive {

class RowExports {
 public:
  static void create(const SeriesTable& table);

  explicit RowExports(const SeriesTable& table) : table_(table) {}

  // A row that was added or changed; a removed one has only its `time`.
  void note(Instant time, Row row = {});
  void send(InterruptCheck& interrupts) const;

 private:
  const SeriesTable& table_;
  Instant first_ = kForever;
  Instant last_ = kBeginning;
  RowStore rows_;
};

}  // namespace almanac::derive

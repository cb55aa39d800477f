// The derive_series table. A query shows stored rows, and runs add them. From the top down, the family is:
//
//   derived_series, pipeline, progress   what SQL calls: the table, the functions that run it, and almanac_series
//   retention, erasure                   what takes several definitions: which readings may go, and erasing a series
//   series_run, row_editor, live         what one call does to one definition
//   tracking, series_starts, frozen_windows, released_upkeep    what has happened to the readings since the last run
//   series_writer                        what changes rows
//   deriver                              where each series stands, and what its windows come to (with src/derive)
//   reading_source, series_store, series_notes, series_evaluator, exports, retention_marks
//                                        the readings, the rows, and a companion each
//   series_graph, series_table, definition
#pragma once

#include "engine/table/family.h"

namespace almanac::derive {

Module derive_module();

}  // namespace almanac::derive

// The derive_series table. A query shows stored rows, and runs add them. From the top down, the family is:
//
//   derived_series, pipeline, progress   what SQL calls: the table, the functions that run it, and almanac_series
//   upkeep/      what one call does: which readings have changed, which rows follow, which readings may go, erasing
//   rows/        where each series stands, what its windows come to (with src/derive), and where its rows are kept
//   readings/    the input's readings by series, and the SQL on them
//   binding/     the options, and how definitions hang together
//   functions/   the ordinary SQL functions over time
#pragma once

#include "engine/core/family.h"

namespace almanac::derive {

Module derive_module();

}  // namespace almanac::derive

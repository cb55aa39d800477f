// The reader that decodes a table's pages itself, several times as fast as SQL gives their rows.
//
//   calling thread   reads pages ──▶ ring of batches ──▶ hands each to the operator, in input order
//   any thread                       decodes them, and types their columns
//
// The operator gets the batches that ScanQuery would make, on the calling thread, so no result depends on the reader
// or on the number of threads. A batch that the decoder cannot read is fetched through SQL, by its rowids.
#pragma once

#include <memory>
#include <string_view>

#include "engine/scan/scan_query.h"
#include "values/interrupt_check.h"

namespace almanac {

// Null unless the plan reads all of a rowid table, and TableFile vouches for its pages. Otherwise it may set
// `obstacle`.
std::unique_ptr<ScanReader> open_page_scan(const ScanPlan& plan, ScanQuery::Services services, int threads,
                                           InterruptCheck& interrupts, std::string_view& obstacle);

}  // namespace almanac

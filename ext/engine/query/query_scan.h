// Serves the scan of a view, of a query, or of a table under a condition, by taking its SQL apart:
//
//   FlatQuery ──▶ JoinTree ──▶ SqliteWay ──▶ JoinedTable
//   what it says  in what      would SQLite  scans, filters and joins, with the tables read
//                 order        do better?    through the one scan
//
// All that could send the query back to SQLite is settled before the first row is given.
#pragma once

#include "engine/core/family.h"

namespace almanac {

Family query_family();

}  // namespace almanac

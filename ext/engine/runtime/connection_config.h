// What almanac_config sets, for one connection.
#pragma once

#include <cstddef>

#include "engine/runtime/memory_budget.h"
#include "vector/batch.h"

namespace almanac {

// The cores that the process may use, up to 8; or 1 where SQLite is set up for a single thread.
int default_threads();
bool host_allows_threads();

struct ConnectionConfig {
  int threads = default_threads();  // the calling one too
  bool parallel_scan = true;
  bool engine_queries = true;
  std::size_t batch_rows = Batch::kRows;
  MemoryBudget memory;
};

}  // namespace almanac

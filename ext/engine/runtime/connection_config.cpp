#include "engine/runtime/connection_config.h"

#include <algorithm>

#include "engine/runtime/machine.h"
#include "sqlite/api.h"

namespace almanac {

bool host_allows_threads() {
  if (sqlite3_threadsafe() == 0) return false;
#ifdef SQLITE_CORE
  return true;  // a build with no threads has no sqlite3_mutex_alloc to link with
#else
  // Under SQLITE_CONFIG_SINGLETHREAD, all mutexes are one dummy.
  return sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP1) != sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP2);
#endif
}

int default_threads() {
  static const int cores = std::min(usable_cores(), 8);
  return host_allows_threads() ? cores : 1;
}

}  // namespace almanac

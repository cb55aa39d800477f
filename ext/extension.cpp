// The entry point, and the list of all that it registers.
#include <mutex>
#include <utility>

#include "engine/table/family.h"
#include "sqlite/barrier.h"

SQLITE_EXTENSION_INIT1

namespace almanac {

Family squash_family();
Family timeseries_family();
Family calendar_family();
Family temporal_family();
Family lookup_family();
Family derive_family();
Family keys_family();
Family history_family();
Family lineage_family();
Family drawing_family();
Family general_family();

namespace {

// almanac_version() comes last, so that its presence means that all the rest is there.
const std::vector<Family>& families() {
  static const std::vector<Family> all{squash_family(),  timeseries_family(), calendar_family(), temporal_family(),
                                       lookup_family(),  derive_family(),     keys_family(),     history_family(),
                                       lineage_family(), drawing_family(),    general_family()};
  return all;
}

// Other threads may be calling through the routines, so a load that brings the same ones must not write them again.
void adopt(const sqlite3_api_routines* api) {
  static std::mutex mutex;
  static const sqlite3_api_routines* adopted = nullptr;
  const std::lock_guard lock(mutex);
  if (std::exchange(adopted, api) == api) return;
  SQLITE_EXTENSION_INIT2(api)
}

// Registering again would cut the tables that are already connected off from the functions.
bool is_installed(sqlite3* db) {
  try {
    return static_cast<bool>(sqlite::Database(db).prepare("SELECT almanac_version()"));
  } catch (const sqlite::Failure& failure) {
    // Only an unknown function makes SQLite look at the file, which may be locked, encrypted or damaged.
    if (failure.code() == SQLITE_INTERRUPT) throw;
    return false;
  }
}

}  // namespace
}  // namespace almanac

extern "C" __attribute__((visibility("default"))) int sqlite3_almanac_init(sqlite3* db, char** message,
                                                                           const sqlite3_api_routines* api) {
  almanac::adopt(api);
  char* unwanted = nullptr;
  const int code = almanac::sqlite::guarded("almanac", message != nullptr ? message : &unwanted, [&] {
    if (sqlite3_libversion_number() < 3'040'000) {
      throw almanac::Error(std::string("this is SQLite ") + sqlite3_libversion() + "; use 3.40 or later");
    }
    if (!almanac::is_installed(db)) almanac::install(db, almanac::families());
  });
  sqlite3_free(unwanted);
  return code;
}

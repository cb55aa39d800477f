// The entry point, and the list of all that it registers.
#include <mutex>
#include <utility>

#include "engine/query/query_scan.h"
#include "engine/vtab/install.h"
#include "engine/vtab/operator_scan.h"
#include "engine/vtab/redefine.h"
#include "sqlite/barrier.h"
#include "sqlite/optional_api.h"

SQLITE_EXTENSION_INIT1

namespace almanac {

Family squash_family();
Family timeseries_family();
Family model_family();
Family stored_family();
Family column_index_family();
Family calendar_family();
Family temporal_family();
Family downsample_family();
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
  static const std::vector<Family> all{squash_family(),
                                       timeseries_family(),
                                       model_family(),
                                       stored_family(),
                                       column_index_family(),
                                       query_family(),
                                       operator_scan_family(),
                                       calendar_family(),
                                       temporal_family(),
                                       downsample_family(),
                                       lookup_family(),
                                       derive_family(),
                                       keys_family(),
                                       history_family(),
                                       lineage_family(),
                                       drawing_family(),
                                       Family{.functions = {redefine_function()}},
                                       general_family()};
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

// Registering again would cut the tables that are already connected off from the functions. Calling one to find out
// would make SQLite read the file if it is unknown.
bool is_installed(sqlite::Database db) {
  for (sqlite::Statement all = db.prepare("PRAGMA function_list"); all.step();) {
    if (all.text(0) == "almanac_version") return true;
  }
  return false;
}

// An application's authorizer may refuse pragmas.
template <class Work>
void unless_refused(const Work& work) {
  try {
    work();
  } catch (const sqlite::Failure& failure) {
    if (failure.code() != SQLITE_AUTH) throw;
  }
}

// SQLite decides which functions a generated column or an index may call, and which tables are shadow tables, as it
// reads the schema. One that was read before the load would let both through.
void load(sqlite::Database db) {
  if (sqlite3_libversion_number() < 3'040'000)
    throw Error(std::string("this is SQLite ") + sqlite3_libversion() + "; use 3.40 or later");
  if (!sqlite::has_virtual_tables()) throw Error("this SQLite was built without virtual tables; use another");
  bool installed = false;
  unless_refused([&] { installed = is_installed(db); });
  if (installed) return;
  if (db.is_writing()) throw Error("it cannot be loaded by a statement that writes; load it first");
  unless_refused([&] { db.forget_schema(); });
  install(db.handle(), families());
}

}  // namespace
}  // namespace almanac

#if defined(_WIN32) && !defined(SQLITE_CORE)
#define ALMANAC_EXPORT [[gnu::dllexport]]
#else
#define ALMANAC_EXPORT [[gnu::visibility("default")]]
#endif

extern "C" ALMANAC_EXPORT int sqlite3_almanac_init(sqlite3* db, char** message, const sqlite3_api_routines* api) {
  almanac::adopt(api);
  char* unwanted = nullptr;
  const int code = almanac::sqlite::guarded("almanac", message != nullptr ? message : &unwanted,
                                            [&] { almanac::load(almanac::sqlite::Database(db)); });
  sqlite3_free(unwanted);
  return code;
}

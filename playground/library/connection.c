/* Opens a connection for almanac.ts, with all that JavaScript cannot register by itself. */
#include <almanac.h>
#include <emscripten.h>
#include <stddef.h>

int sqlite3_series_init(sqlite3* db, char** error, const sqlite3_api_routines* api);

EM_JS(int, should_stop, (void* db), { return Module.shouldStop(db); })

/* `*db` must be closed even after a failure. */
EMSCRIPTEN_KEEPALIVE int open_connection(sqlite3** db) {
  int code = sqlite3_open(":memory:", db);
  if (code == SQLITE_OK) code = sqlite3_series_init(*db, NULL, NULL);
  if (code == SQLITE_OK) code = sqlite3_almanac_init(*db, NULL, NULL);
  if (code == SQLITE_OK) sqlite3_progress_handler(*db, 1000, should_stop, *db);
  return code;
}

/* What almanac.ts needs of SQLite, and cannot call from JavaScript. */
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

EMSCRIPTEN_KEEPALIVE void forbid_double_quoted_strings(sqlite3* db) {
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DDL, 0, (int*)NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_DQS_DML, 0, (int*)NULL);
}

/* Unlike the pragma of that name, it counts the connection's own commits. */
EMSCRIPTEN_KEEPALIVE unsigned data_version(sqlite3* db) {
  unsigned version = 0;
  sqlite3_file_control(db, "main", SQLITE_FCNTL_DATA_VERSION, &version);
  return version;
}

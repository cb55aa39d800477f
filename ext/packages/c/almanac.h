/* almanac for programs that compile SQLite in. Link with almanac::static. */
#ifndef ALMANAC_H
#define ALMANAC_H

#include <sqlite3.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Registers every operator and function with `db`, and returns SQLITE_OK. On failure it returns another result code
 * and sets `*error` to a message, which the caller releases with sqlite3_free(). `api` may be NULL.
 * Call it for each connection, or pass it once to sqlite3_auto_extension(). */
int sqlite3_almanac_init(sqlite3* db, char** error, const sqlite3_api_routines* api);

#ifdef __cplusplus
}
#endif

#endif

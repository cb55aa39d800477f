// SQLite's C API, through the table of routines that the host hands over at load.
#pragma once

#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT3

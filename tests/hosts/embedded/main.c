/* Runs the SQL of its argument, and prints the first column of each row. */
#include <almanac.h>
#include <stdio.h>

static int print_row(void* unused, int count, char** values, char** names) { return puts(values[0]) == EOF; }

int main(int argc, char** argv) {
  sqlite3* db = NULL;
  char* error = NULL;
  if (argc != 2 || sqlite3_open(":memory:", &db) != SQLITE_OK) return 2;
  if (sqlite3_almanac_init(db, &error, NULL) != SQLITE_OK ||
      sqlite3_exec(db, argv[1], print_row, NULL, &error) != SQLITE_OK) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  return sqlite3_close(db);
}

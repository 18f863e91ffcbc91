// Runs the SQL in a file, and prints the rows.
#include "workload.h"

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused;
  for (int column = 0; column < count; column++)
    printf("%s=%s%c", names[column], values[column] ? values[column] : "null",
           column + 1 < count ? ' ' : '\n');
  return 0;
}

// In place of SQLite's own `random()`, which no two runs would share.
static void below(sqlite3_context *context, int count, sqlite3_value **limit) {
  REQUIRE(count == 1);
  sqlite3_result_int(context, random_below(sqlite3_value_int(*limit)));
}

int main(int argc, char **argv) {
  const Bytes script = read_files(argc - 1, argv + 1);
  sqlite3 *database;
  char *error = NULL;
  REQUIRE(sqlite3_open(":memory:", &database) == SQLITE_OK);
  sqlite3_create_function(database, "below", 1, SQLITE_UTF8, NULL, below, NULL, NULL);
  if (sqlite3_exec(database, (const char *)script.data, print_row, NULL, &error) != SQLITE_OK) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  return sqlite3_close(database);
}

// Whole definitions, which reach every operator's own options, and then its work on a few awkward rows.
#include <string>

#include "client/client.h"
#include "targets.h"
#include "values/text.h"

namespace almanac::fuzz {
namespace {

constexpr const char* kTables = R"(
  PRAGMA max_page_count = 2000;
  CREATE TABLE s(k, j TEXT COLLATE NOCASE, t, x);
  INSERT INTO s VALUES (1, 'a', '2024-01-31 10:00', 1), (1, 'A', '2024-02-01', 2.5), (2, '', '1 Feb 2024', '7'),
    (NULL, 'b', '2024-02-02T03:00+01:00', 'n/a'), (2, NULL, '2024-02-02 04:00:00.5', -4611686018427387904);
  CREATE TABLE h(k, a, b, y);
  INSERT INTO h VALUES (1, '2023-12-01', '2024-01-31', 5), (1, '2024-01-15', '2024-03-01', 6),
    (2, '2024-02-01', '9999-12-31', NULL), (2, '2024-03-01', '2024-02-01', 8);
)";

// A definition may ask for millions of rows, or hold SQL that never ends. Such work is stopped.
void create_and_use(const std::string& definition) {
  const stress::Client client(":memory:");
  client.load();
  client.run(kTables);
  int beats_left = 20;
  const auto out_of_time = [](void* left) { return static_cast<int>(--*static_cast<int*>(left) < 0); };
  sqlite3_progress_handler(client.handle(), 1000, out_of_time, &beats_left);
  sqlite3_limit(client.handle(), SQLITE_LIMIT_LENGTH, 100'000);
  const auto succeeds = [&](const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    const int prepared = sqlite3_prepare_v2(client.handle(), sql.c_str(), -1, &statement, nullptr);
    while (statement != nullptr && sqlite3_step(statement) == SQLITE_ROW) {
    }
    return sqlite3_finalize(statement) == SQLITE_OK && prepared == SQLITE_OK;
  };
  const bool created = succeeds("CREATE VIRTUAL TABLE op USING " + definition);
  if (created) {
    for (const char* use : {"SELECT derive_series('op')", "SELECT history_load('op', '2024-03-01')",
                            "SELECT supernatural_key('op', k, j) FROM s", "SELECT * FROM op"}) {
      succeeds(use);
    }
  }
  sqlite3_progress_handler(client.handle(), 0, nullptr, nullptr);
  if (created) require(succeeds("DROP TABLE op"), "an operator can be dropped");
  const char* remains = "SELECT name FROM sqlite_schema WHERE name LIKE 'op%'";
  require(client.run(remains).empty(), "a failed CREATE or a DROP leaves nothing behind");
}

}  // namespace

void load_extension() { stress::Client(":memory:").load(); }

void definitions(std::string_view input) { create_and_use(std::string(input)); }

void settings(std::string_view input) {
  create_and_use("derive_series(input=s, time_column=t, value_column=x, function_info=" + enclose(input, '\'') + ")");
}

}  // namespace almanac::fuzz

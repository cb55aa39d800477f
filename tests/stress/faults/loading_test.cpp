// Memory runs out while something is loaded: the extension itself, or the rules of a time zone.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "client/client.h"
#include "faults/injector.h"

namespace stress {
namespace {

TEST(Loading, CanBeRepeatedAfterMemoryRanOut) {
  const auto names_after = [](std::int64_t at) {
    const Client client(":memory:");
    injector.plan({Resource::kMemory, at});
    if (injector.exposed([&] { return client.try_load(); }) != SQLITE_OK) client.load();
    return client.run("SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_module_list");
  };
  names_after(-1);  // The first load in a process does more.
  const Rows names = names_after(-1);
  for (std::int64_t at = injector.requests(); at-- > 0;) {
    const std::int64_t live = injector.live_allocations;
    const bool whole = names_after(at) == names;
    const std::int64_t leaked = injector.live_allocations - live;
    ASSERT_TRUE(whole) << at << injector.stack();
    ASSERT_EQ(leaked, 0) << at << injector.stack();
  }
}

enum Verdict : std::uint8_t { kRecovered, kWrong, kUndisturbed };

// The answer needs the rule for the years after those that the zone's file lists.
Verdict read_zone(const Client& client, std::int64_t at) {
  sqlite3_stmt* statement = nullptr;
  const char* sql = "SELECT time_bucket('1 day', '2040-07-01 12:00', 'Europe/Berlin') = '2040-06-30 22:00:00'";
  sqlite3_prepare_v2(client.handle(), sql, -1, &statement, nullptr);
  injector.plan({Resource::kMemory, at});
  int code = injector.exposed([&] { return sqlite3_step(statement); });
  if (code == SQLITE_NOMEM) code = sqlite3_step(statement);
  const bool right = code == SQLITE_ROW && sqlite3_column_int(statement, 0) == 1;
  sqlite3_finalize(statement);
  if (!right) return kWrong;
  return injector.requests() > at ? kRecovered : kUndisturbed;
}

Verdict read_zone_in_a_child(const Client& client, std::int64_t at) {
  const pid_t child = fork();
  if (child == 0) std::_Exit(read_zone(client, at));
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) ? static_cast<Verdict>(WEXITSTATUS(status)) : kWrong;
}

// A process reads the list of zones, and most of a zone, only the first time.
TEST(Loading, AZoneIsReadWholeOrNotAtAll) {
  const Client client(":memory:");
  client.load();
  const auto fail_each = [&](const auto& read, std::int64_t stride) {
    std::int64_t at = 0;
    Verdict verdict = kRecovered;
    while ((verdict = read(client, at)) == kRecovered) at += stride;
    EXPECT_EQ(verdict, kUndisturbed) << "at request " << at;
    EXPECT_GT(at, 0);
  };
  fail_each(read_zone_in_a_child, is_long_run() ? 1 : 97);
  ASSERT_EQ(read_zone(client, INT64_MAX), kUndisturbed);
  fail_each(read_zone, 1);
}

}  // namespace
}  // namespace stress

#include "faults/trial.h"

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

namespace stress {
namespace {

// The schema, and the rows of every ordinary table.
Rows content_of(const Client& client) {
  Rows content = client.run("SELECT type, name, sql FROM sqlite_schema ORDER BY name, type");
  for (const std::string& table : client.run("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")) {
    for (const std::string& row : client.run("SELECT * FROM `" + table + "`")) content.push_back(table + ": " + row);
  }
  std::ranges::sort(content);
  return content;
}

std::string difference(const Rows& expected, const Rows& found) {
  const auto [left, right] = std::ranges::mismatch(expected, found);
  return "\n  expected " + (left == expected.end() ? "no more" : *left) + "\n  found " +
         (right == found.end() ? "no more" : *right);
}

bool is_caused_by(Resource resource, int code) {
  switch (resource) {
    case Resource::kMemory:
      return code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM;
    case Resource::kIo:
      return (code & 0xff) == SQLITE_IOERR;
    case Resource::kDisk:
      return code == SQLITE_FULL;
    case Resource::kTime:
      return code == SQLITE_INTERRUPT;
  }
  return false;
}

}  // namespace

Trials::Trials(const std::filesystem::path& start, Step step, Manner manner, Resource resource)
    : step_(std::move(step)), manner_(manner) {
  std::filesystem::copy_file(start, scratch_ / "start");
  if (manner.wal) Client(scratch_ / "start", Injector::kVfs).run("PRAGMA journal_mode = wal");
  before_ = content_of(Client(scratch_ / "start", Injector::kVfs));

  const Client client(fresh_copy(), Injector::kVfs);
  prepare(client, {resource});
  Outcome outcome = attempt(client);
  if (outcome.code != SQLITE_OK) throw std::runtime_error(outcome.message + ", with no fault, in " + step_.sql);
  answer_ = std::move(outcome.rows);
  requests_ = injector.requests();
  after_ = content_of(client);
}

std::filesystem::path Trials::fresh_copy() const {
  for (const char* name : {"work", "work-journal", "work-wal", "work-shm"}) std::filesystem::remove(scratch_ / name);
  std::filesystem::copy_file(scratch_ / "start", scratch_ / "work");
  return scratch_ / "work";
}

// The connection is new, so the step also connects the tables that it uses. The small cache makes it spill midway.
void Trials::prepare(const Client& client, Fault fault) const {
  injector.plan(fault);
  injector.watch(client.handle());
  client.load();
  client.run("PRAGMA cache_size = 1");
  // The injector counts for one thread.
  client.run("SELECT almanac_config('threads', 1)");
  client.run(manner_.by_pages ? "SELECT almanac_config('batch_rows', 16)"
                              : "SELECT almanac_config('parallel_scan', 0)");
}

// A host that meets an error inside a transaction may commit what it has, so this one does.
Trials::Outcome Trials::attempt(const Client& client) const {
  sqlite3* db = client.handle();
  if (manner_.in_transaction) client.run("BEGIN");
  Outcome outcome{};
  sqlite3_stmt* statement = nullptr;
  int code = injector.exposed([&] { return sqlite3_prepare_v2(db, step_.sql.c_str(), -1, &statement, nullptr); });
  if (code == SQLITE_OK) {
    while (injector.exposed([&] { return sqlite3_step(statement); }) == SQLITE_ROW) {
      outcome.rows.push_back(row_of(statement));
    }
    code = injector.exposed([&] { return sqlite3_finalize(statement); });
  }
  if (code == SQLITE_OK && client.in_transaction()) {
    code = injector.exposed([&] { return sqlite3_exec(db, "COMMIT", nullptr, nullptr, nullptr); });
  }
  if (code != SQLITE_OK) outcome = {sqlite3_extended_errcode(db), sqlite3_errmsg(db)};
  if (client.in_transaction()) client.run("COMMIT");
  return outcome;
}

std::string Trials::judge(Fault fault) const {
  const Client client(fresh_copy(), Injector::kVfs);
  prepare(client, fault);
  Outcome outcome = attempt(client);
  Rows content = content_of(client);
  if (outcome.code != SQLITE_OK) {
    const std::string error = "error " + std::to_string(outcome.code) + " (" + outcome.message + ")";
    // SQLite itself gives SQLITE_ERROR for whatever goes wrong while it rewrites the schema, and 3.53 for an
    // interrupt while it compiles any window query.
    const bool in_window =
        fault.resource == Resource::kTime && outcome.message.starts_with("expected 0 columns for ''");
    const bool is_vague = outcome.code == SQLITE_ERROR && (step_.sql.starts_with("ALTER") || in_window);
    if (!is_vague && !is_caused_by(fault.resource, outcome.code)) return error + " hides the cause";
    if (content == after_ && content != before_) return "";
    if (content != before_ && !step_.resumable) return error + " left half the work" + difference(before_, content);
    injector.disarm();
    outcome = attempt(client);
    if (outcome.code != SQLITE_OK) return "after " + error + ", another try fails: " + outcome.message;
    content = content_of(client);
  }
  if (outcome.rows != answer_) return "wrong rows" + difference(answer_, outcome.rows);
  if (content != after_) return "wrong content" + difference(after_, content);
  return "";
}

std::string Trials::problem_under(Fault fault) const {
  // What is set up once for the process looks like a leak the first time.
  for (int round = 0; round < 2; ++round) {
    const std::int64_t live = injector.live_allocations;
    try {
      if (std::string problem = judge(fault); !problem.empty()) return problem;
    } catch (const std::runtime_error& error) {
      return std::string("the connection is broken: ") + error.what();
    }
    if (injector.live_allocations <= live) return "";
  }
  return "memory leaks";
}

}  // namespace stress

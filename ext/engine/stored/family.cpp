// almanac_refresh and almanac_stored.
#include "engine/core/family.h"

#include <deque>
#include <functional>

#include "engine/bind/bind_context.h"
#include "engine/bind/needless_views.h"
#include "engine/catalog/catalog.h"
#include "engine/core/format.h"
#include "engine/core/operator_names.h"
#include "engine/scan/execution_context.h"
#include "engine/stored/refresh.h"
#include "engine/stored/stored_report.h"
#include "engine/stored/strays.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

// It takes the INSERT of an atomic run that belongs to no operator.
constexpr const char* kReportsTable = "almanac_stored";

// By their options alone, so that a table which cannot be built is no obstacle unless it is one of them.
std::vector<Identity> stored_caches(const Connection& connection) {
  std::vector<Identity> found;
  for (const Identity& table : connection.tables()) {
    const Module& module = module_of(connection, table);
    if (module.name == kColumnIndexModule) found.push_back(table);
    if (module.storing_option != StoredReport::kOption) continue;
    const std::string sql = catalog::definition(connection.db(), table.schema, "table", table.name);
    sqlite::problem_of([&] {
      constexpr std::size_t kHead = 7;  // CREATE VIRTUAL TABLE name USING module (
      const std::vector<Token> tokens = tokenize(sql);
      if (tokens.size() <= kHead) return;
      const Options options(source_of(Tokens(tokens).subspan(kHead, tokens.size() - kHead - 1)), module.options);
      if (options.boolean(module.storing_option, false)) found.push_back(table);
    });
  }
  return found;
}

StoredCache& storage_of(Operator& report) {
  if (auto* stored = dynamic_cast<StoredCache*>(report.storage())) return *stored;
  throw Error(report.identity().name +
              " is no stored report or column index; create a squash or a timeseries with store=true");
}

// A refresh, and what keeps its cache alive.
struct RefreshJob {
  RefreshJob(Connection& connection, const Identity& table, bool rebuild)
      : owner(naming_errors(table.name, [&] { return connection.find(table); })),
        refresh(storage_of(*owner), rebuild) {}

  template <class Step>
  void run_atomically(const Step& step) {
    const Identity& table = owner->identity();
    naming_errors(table.name, [&] { owner->connection().run_atomically(table, step); });
  }

  std::shared_ptr<Operator> owner;
  Refresh refresh;
};

// Only a statement that has no transaction of its own can let go of the lock. Those that leave it commit one by one.
std::int64_t refresh(Connection& connection, const std::vector<Identity>& tables, bool rebuild) {
  const sqlite::Database db = connection.db();
  const bool may_leave_lock = !db.in_transaction() && sqlite3_txn_state(db.handle(), nullptr) == SQLITE_TXN_NONE;
  std::deque<RefreshJob> jobs;
  for (const Identity& table : tables) jobs.emplace_back(connection, table, rebuild);
  std::int64_t changes = 0;
  if (jobs.empty()) return changes;
  connection.run_atomically(tables.front(), [&] {
    for (RefreshJob& job : jobs) job.run_atomically([&] { changes += job.refresh.begin(may_leave_lock); });
  });
  for (; !jobs.empty(); jobs.pop_front()) {
    RefreshJob& job = jobs.front();
    if (!job.refresh.has_left_lock()) continue;
    naming_errors(job.owner->identity().name, [&] { job.refresh.compute(); });
    retry_while_busy([&] {
      job.run_atomically([&] {
        if (!job.refresh.finish()) RefreshJob(connection, job.owner->identity(), rebuild).refresh.begin(false);
      });
    });
  }
  return changes;
}

void write_for_all(Connection& connection, const std::function<void()>& work) {
  connection.run_atomically({kReportsTable, "main", kReportsTable}, work);
}

void rejoin_others(Connection& connection, const Strays& strays) {
  if (!strays.others.empty()) write_for_all(connection, [&] { strays.rejoin_others(connection); });
}

std::int64_t refresh_all(Connection& connection) {
  if (has_needless_views(connection)) write_for_all(connection, [&] { release_needless_views(connection); });
  rejoin_others(connection, Strays::all(connection));
  return refresh(connection, stored_caches(connection), false);
}

std::int64_t refresh_one(Connection& connection, const Identity& table, bool rebuild) {
  const std::int64_t changes = refresh(connection, {table}, rebuild);
  const Strays strays = Strays::beside(*connection.find(table));
  rejoin_others(connection, strays);
  refresh(connection, strays.caches, false);
  return changes;
}

void call_refresh(const Call& call) {
  if (call.size() == 0) return call.result(Value::of_integer(refresh_all(call.connection())));
  if (call.size() > 1 && !same_name(trim(call.text(1)), "rebuild")) {
    throw Error("the second argument is " + describe(call[1]) + "; write 'rebuild', or leave it out");
  }
  if (call[0].is_null())
    throw Error("the name is NULL; give that of a stored report or a column index, or no argument for all of them");
  const Identity table = operator_named(call.connection(), call.text(0));
  call.result(Value::of_integer(refresh_one(call.connection(), table, call.size() > 1)));
}

class StoredReportsTable : public Operator {
 public:
  explicit StoredReportsTable(BindContext& /*context*/) {
    schema_ = {.columns = {{"name", "TEXT", Collation::kNoCase},
                           {"pending", "INTEGER"},
                           {"afresh", "TEXT"},
                           {"main_table", "TEXT"},
                           {"note", "TEXT"},
                           {"cells", "INTEGER"},
                           {"schema", "TEXT", Collation::kNoCase}}};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    constexpr std::size_t kAfresh = 2;
    const auto text_or_null = [](const std::string& text) { return text.empty() ? Value{} : Value::of_text(text); };
    auto rows = std::make_unique<RowList>();
    for (const Identity& table : stored_caches(connection())) {
      StoredStatus status;
      const std::string problem =
          sqlite::problem_of([&] { status = storage_of(*connection().find(table)).status(context.uses(kAfresh)); });
      rows->add({Value::of_text(table.name), Value::of_integer(status.pending),
                 text_or_null(problem.empty() ? status.afresh : problem), text_or_null(join(status.main_tables)),
                 text_or_null(join(status.notes, "; ")), Value::of_integer(status.cells),
                 Value::of_text(table.schema)});
    }
    return rows;
  }
};

}  // namespace

Family stored_family() {
  return {.modules = {{.name = kReportsTable,
                       .help = "The stored reports and column indexes, with their pending changes, and why a read "
                               "would do without them",
                       .eponymous = define<StoredReportsTable>,
                       .stores = true}},
          .functions = {
              {"almanac_refresh", "[name[, 'rebuild']]",
               "Folds the pending changes into one stored report or column index, or all; returns how many there were",
               0, 2, Effect::kDirect, call_refresh}}};
}

}  // namespace almanac

// What the extension keeps per connection.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/runtime/connection_config.h"
#include "engine/runtime/journal.h"
#include "sqlite/database.h"

namespace almanac {

class Operator;
class OperatorTable;
struct Family;

// Where a virtual table lives.
struct Identity {
  std::string module;
  std::string schema;
  std::string name;

  // `schema`.`name`
  std::string sql() const { return sqlite::qualified(schema, name); }
  // The name of a table, view or trigger that belongs to it, unquoted.
  std::string companion(std::string_view suffix) const { return name + "_" + std::string(suffix); }
  std::string companion_sql(std::string_view suffix) const { return sqlite::qualified(schema, companion(suffix)); }
};

// One of our virtual tables, as the layers below it know it.
class ConnectedTable {
 public:
  virtual const Identity& identity() const = 0;
  // Up to date with the inputs. Throws if there is none.
  virtual std::shared_ptr<Operator> definition() = 0;

 protected:
  ~ConnectedTable() = default;
};

// What is under way on a connection. SQLite's callbacks carry nothing of ours, so tables learn it here.
struct Activity {
  ConnectedTable* last_planned = nullptr;
  const std::function<void()>* pending_work = nullptr;                   // of run_atomically(), for the next INSERT
  const std::function<void(OperatorTable&)>* instead_of_drop = nullptr;  // of almanac_redefine, for the next DROP
  bool adopting = false;  // a CREATE finds the stored rows of an earlier definition, and leaves them alone
  bool outdated = false;  // SQLite knows some table by the types of an input that has since been rebuilt
  int depth = 0;          // of Nesting
  std::size_t expanded_inputs = 0;
  // The part of sqlite3_total_changes64() that is keys made in the middle of a statement.
  std::int64_t key_changes = 0;
  std::set<std::pair<std::string, std::string>> doomed_tables;  // of drop_later(), by schema and name
};

class Connection {
 public:
  Connection(sqlite3* db, const std::vector<Family>& families) : db_(db), families_(families) {}

  sqlite::Database db() const { return db_; }
  Journal& journal() { return journal_; }
  ConnectionConfig& config() { return config_; }
  Activity& activity() { return activity_; }
  const std::vector<Family>& families() const { return families_; }

  // Every table that uses one of our modules, or just `module`, in all schemas.
  std::vector<Identity> tables(std::string_view module = {}) const;

  // The operator of that module which a user means by `name` or `schema.name`. Throws,
  // with the nearest name, if there is none. It costs a few statements: keep the result for the length of the calling
  // statement, and no longer.
  std::shared_ptr<Operator> find(std::string_view module, std::string_view name);
  std::shared_ptr<Operator> find(const Identity& table);

  // Has every table declared anew, which ends Activity::outdated. No statement that writes may go on afterwards.
  void forget_declarations();

  // Does `work`, which writes, all or not at all, inside or outside a transaction, whatever stops it. It happens
  // within an INSERT on `table`, so that operator hears of the transaction. Calls may nest. Exceptions pass through,
  // and last_insert_rowid() is left as it was. `table` must belong to a module that stores.
  void run_atomically(const Identity& table, const std::function<void()>& work);
  // SQLite drops no table inside run_atomically(). This drops one afterwards if it is empty, unless a statement of the
  // application's is under way; so ask again when it is next met. A DROP calls drop_doomed_tables() itself.
  void drop_later(const std::string& schema, const std::string& table) {
    activity_.doomed_tables.emplace(schema, table);
  }
  void drop_doomed_tables();

 private:
  void run_whole(const Identity& table, const std::function<void()>& work);
  // Null unless `sql`, a table's name in SQL, stands for that operator.
  std::shared_ptr<Operator> planned(std::string_view module, std::string_view name, const std::string& sql);

  sqlite::Database db_;
  const std::vector<Family>& families_;
  ConnectionConfig config_;
  Journal journal_;
  Activity activity_;
};

// Counts how deep operators are stacked, while one is being built or is computing.
class Nesting {
 public:
  explicit Nesting(Connection& connection) : activity_(connection.activity()) {
    if (activity_.depth == kDeepest) too_deep();
    if (activity_.depth++ == 0) activity_.expanded_inputs = 0;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --activity_.depth; }

  // Counts the inputs of one more operator in the stack.
  static void expand(Connection& connection, std::size_t inputs);
  static bool is_inside(Connection& connection) { return connection.activity().depth > 0; }

 private:
  static constexpr int kDeepest = 32;
  [[noreturn]] static void too_deep();
  Activity& activity_;
};

}  // namespace almanac

// The one kind of virtual table: an Operator, kept in step with the database's schema.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/family.h"
#include "engine/vtab/companions.h"
#include "sqlite/restart_point.h"
#include "sqlite/virtual_table.h"

namespace almanac {

class OperatorCursor;

class OperatorTable : public sqlite::VirtualTable, public ConnectedTable {
 public:
  enum class Opening : std::uint8_t { kCreate, kConnect, kEponymous };

  // A table whose definition cannot be built still connects, so that it can say why and be dropped.
  OperatorTable(std::string title, std::shared_ptr<Connection> connection, const Module& module, Identity identity,
                std::string options, Opening opening);
  OperatorTable(const OperatorTable&) = delete;
  OperatorTable& operator=(const OperatorTable&) = delete;
  ~OperatorTable() override;

  std::shared_ptr<Operator> definition() override;
  const Identity& identity() const override { return identity_; }
  Connection& connection() const { return *connection_; }
  // As SQLite knows it. Its pointers to inputs may be stale.
  const Schema& declared() const { return declared_; }

  const Module& module() const { return module_; }
  Companions companions() const;
  // The definition, if it holds rows that are nowhere else. Throws if there would be one, but it cannot be built.
  std::shared_ptr<Operator> keeper_of_rows();
  // Lets it do without the columns that its inputs have lost, where it does not use them.
  void prune_inputs();
  // The table is about to go.
  void retire();
  // Leaves the change logs that it reads. Only inside a CREATE or a DROP.
  void unsubscribe();

  // What the table's cursors share.
  struct CursorState {
    bool computing = false;
    OperatorCursor* just_opened = nullptr;
  };
  CursorState& cursors() { return cursors_; }

  bool plan(sqlite3_index_info& info) override;
  std::unique_ptr<sqlite::Cursor> open() override;
  std::int64_t update(sqlite::Arguments arguments) override;
  void on_transaction(TransactionEvent event, int savepoint) override;
  void rename(std::string_view name) override;
  void drop() override;
  std::string verify() override;

 private:
  void create();
  void connect();
  void build();
  void build_if_stale();
  void refresh();
  void start_again();
  void write(sqlite::Arguments arguments);
  void declare(bool in_views);
  [[noreturn]] void refuse_writes() const;
  std::string schema_versions() const;
  Storage* storage() const { return definition_ ? definition_->storage() : nullptr; }

  std::shared_ptr<Connection> connection_;
  const Module& module_;
  Identity identity_;
  std::string options_;
  std::shared_ptr<Operator> definition_;
  std::string built_at_;  // schema_versions(); empty to build again
  Schema declared_;
  bool building_ = false;
  bool newly_planned_ = false;
  sqlite::RestartPoint planned_at_;
  CursorState cursors_;
};

void install_module(const std::shared_ptr<Connection>& connection, const Module& module);
// All of Connection::tables(), whether or not their definitions can be built.
void for_each_table(Connection& connection, const std::function<void(OperatorTable&)>& visit);

}  // namespace almanac

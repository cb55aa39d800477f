// Virtual tables as classes. Their member functions may throw.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sqlite/api.h"

namespace almanac::sqlite {

using Arguments = std::span<sqlite3_value*>;

// As SQLite tells a virtual table, once a statement has written to it in the transaction.
enum class TransactionEvent : std::uint8_t { kBegin, kSync, kCommit, kRollback, kSavepoint, kRelease, kRollbackTo };

class Cursor : public sqlite3_vtab_cursor {
 public:
  Cursor() : sqlite3_vtab_cursor{} {}
  virtual ~Cursor() = default;

  virtual void filter(std::string_view plan, Arguments arguments) = 0;
  virtual void next() = 0;
  virtual void column(sqlite3_context* context, int index) = 0;
  virtual std::int64_t rowid() = 0;
  bool at_end() const { return at_end_; }

 protected:
  bool at_end_ = true;
};

class VirtualTable : public sqlite3_vtab {
 public:
  explicit VirtualTable(std::string title) : sqlite3_vtab{}, title_(std::move(title)) {}
  virtual ~VirtualTable() = default;

  // False to reject this choice of usable constraints.
  virtual bool plan(sqlite3_index_info& info) = 0;
  virtual std::unique_ptr<Cursor> open() = 0;
  // For ModuleTraits::writable. update() returns what last_insert_rowid() gives after an INSERT.
  virtual std::int64_t update(Arguments /*arguments*/) { return 0; }
  virtual void on_transaction(TransactionEvent /*event*/, int /*savepoint*/) {}
  virtual std::string verify() { return {}; }
  // For ModuleTraits::with_create.
  virtual void rename(std::string_view /*name*/) {}
  virtual void drop() {}

  // What its errors start with.
  const std::string& title() const { return title_; }

 private:
  std::string title_;
};

// Makes the tables of one module on one connection.
class TableFactory {
 public:
  virtual ~TableFactory() = default;

  struct Request {
    std::string schema;
    std::string name;
    std::string arguments;
    bool creating;  // always false where the module also works without CREATE, since SQLite then does not say
  };
  virtual std::string title(const Request& request) const = 0;
  virtual std::unique_ptr<VirtualTable> make(const Request& request) = 0;
};

struct ModuleTraits {
  bool with_create;
  bool without_create;
  bool writable;
  std::vector<std::string_view> shadow_suffixes = {};  // their bytes must last as long as the process
};

void register_module(sqlite3* db, std::string_view name, const ModuleTraits& traits,
                     std::unique_ptr<TableFactory> factory);

}  // namespace almanac::sqlite

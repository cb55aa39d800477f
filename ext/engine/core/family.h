// Declarations of what the extension registers. almanac_help lists them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "engine/core/operator.h"
#include "options/options.h"
#include "sqlite/database.h"
#include "sqlite/virtual_table.h"

namespace almanac {

class BindContext;
class OperatorTable;
struct ScanSource;

using Define = std::unique_ptr<Operator> (*)(BindContext&);

template <class Definition>
std::unique_ptr<Operator> define(BindContext& context) {
  return std::make_unique<Definition>(context);
}

struct Module {
  std::string_view name;
  std::string_view help;
  OptionList options = {};  // add common_options() where they apply
  // For CREATE VIRTUAL TABLE. Null for a table that is always there, or a table-valued function.
  Define table = nullptr;
  // For use without CREATE. Its BindContext has no options.
  Define eponymous = nullptr;
  bool eponymous_in_views = true;  // false where it reads tables that its arguments name
  bool stores = false;             // takes writes, and hears of transactions
  // Where not all its tables store: the boolean option that makes one do so. The others have no Storage, take no
  // writes, and leave the names of the companions to the user. SQLite tells shadow tables by their names alone, so
  // such a module's must have a colon in their suffix, as no table of the user's has.
  std::string_view storing_option = {};
  // All that it may own beside its input views; those that are absent are passed over.
  std::vector<Companion> companions = {};
  // For a FrontEndOperator, whose rows depend on a query's conditions: what takes the place of the engine's planner and
  // of its cursor.
  bool (*plan)(const OperatorTable& table, sqlite3_index_info& info) = nullptr;
  std::unique_ptr<sqlite::Cursor> (*open)(OperatorTable& table) = nullptr;

  bool is_front_end() const { return open != nullptr; }
};

// One call of an SQL function. An exception becomes an error that starts with the function's name.
class Call {
 public:
  Call(Connection& connection, sqlite3_context* context, std::span<sqlite3_value*> arguments)
      : connection_(connection), context_(context), arguments_(arguments) {}

  std::size_t size() const { return arguments_.size(); }
  // NULL past the last.
  Value operator[](std::size_t position) const {
    return position < size() ? sqlite::view(arguments_[position]) : Value{};
  }
  // As CAST(x AS TEXT); empty for NULL and past the last.
  std::string_view text(std::size_t position) const {
    return position < size() ? sqlite::text_of(arguments_[position]) : std::string_view{};
  }
  void result(Value value) const { sqlite::set_result(context_, value); }

  // What make() gives for the argument at `position`, made once per statement where that argument is a constant.
  // Scalar functions only. A position has one type.
  template <class T, class Make>
  std::shared_ptr<T> cached(std::size_t position, const Make& make) const {
    return kept<T>(static_cast<int>(position), make);
  }

  // What make() gives, made once for all calls of this function in the statement. A function has one such type.
  template <class T, class Make>
  std::shared_ptr<T> per_statement(const Make& make) const {
    return kept<T>(statement_slot(), make);
  }

  std::string_view function_name() const;
  // Is the planner asking, to estimate rows under SQLITE_ENABLE_STAT4? No statement runs then, and the result reaches
  // no user.
  bool is_estimate() const;
  // Is the argument the value of a statement's parameter?
  bool is_bound(std::size_t position) const {
    return position < size() && sqlite3_value_frombind(arguments_[position]) != 0;
  }

  Connection& connection() const { return connection_; }
  sqlite3_context* context() const { return context_; }
  sqlite3_value* raw(std::size_t position) const { return arguments_[position]; }

 private:
  template <class T, class Make>
  std::shared_ptr<T> kept(int slot, const Make& make) const {
    if (const void* found = sqlite3_get_auxdata(context_, slot)) {
      return std::static_pointer_cast<T>(*static_cast<const std::shared_ptr<void>*>(found));
    }
    auto made = std::make_shared<T>(make());
    remember(slot, made);
    return made;
  }
  void remember(int slot, std::shared_ptr<void> kept) const;
  int statement_slot() const;

  Connection& connection_;
  sqlite3_context* context_;
  std::span<sqlite3_value*> arguments_;
};

// The state of an aggregate and window function for one group.
class Aggregate {
 public:
  virtual ~Aggregate() = default;
  virtual void add(const Call& call) = 0;
  // Takes away the oldest row that is still there, whose arguments `call` repeats.
  virtual void remove(const Call& call) = 0;
  // Calls call.result(). There may have been no row.
  virtual void result(const Call& call) = 0;
};

template <class State>
std::unique_ptr<Aggregate> aggregate() {
  return std::make_unique<State>();
}

enum class Effect : std::uint8_t {
  kPure,    // deterministic and harmless: serves in indexes, generated columns and untrusted views
  kWarns,   // harmless, not deterministic
  kReads,   // neither flag: serves in views and triggers of trusted schemas
  kDirect,  // never from a view or trigger
};

struct Function {
  static constexpr int kAny = 1 << 20;

  std::string_view name;
  std::string_view arguments;  // for help and errors: "value, unit[, options]"
  std::string_view help;       // empty for one that is internal
  int least;
  int most;
  Effect effect = Effect::kPure;
  void (*scalar)(const Call&) = nullptr;
  std::unique_ptr<Aggregate> (*aggregate)() = nullptr;
  OptionList options = {};  // of its options argument, for help
};

struct Family {
  std::vector<Module> modules = {};
  std::vector<Function> functions = {};
  // Registers what only the family's own companions use, and is too hot to be an operator.
  void (*install_internals)(sqlite3* db) = nullptr;
  // See scan/scan_source.h.
  const ScanSource* scan_source = nullptr;
};

// `number` tells it from the connection's other functions.
void install_function(const std::shared_ptr<Connection>& connection, const Function& function, int number);

}  // namespace almanac

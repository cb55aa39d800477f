// What an operator provides. The engine does the rest: planning, filters, rowids, reuse inside joins, and companions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/checks.h"
#include "engine/connection.h"
#include "engine/input.h"
#include "engine/schema.h"
#include "sqlite/virtual_table.h"
#include "values/row_store.h"

namespace almanac {

class Read;

class RowStream {
 public:
  virtual ~RowStream() = default;

  // Fills in the next row, of Schema::row_width() values, or returns false. Columns that Read::uses() denies may be
  // left alone. `row` is the same storage at every call, NULL at first; bytes must last until the next call.
  virtual bool next(std::span<Value> row) = 0;

  // Starts again from the first row without reading the input again, and without repeating warnings. False if it
  // cannot.
  virtual bool rewind() = 0;
};

// A stream of rows made beforehand, for small results.
class RowList : public RowStream {
 public:
  void add(Row row) { rows_.add(row); }
  void add(std::initializer_list<Value> row) { rows_.add({row.begin(), row.size()}); }
  bool next(std::span<Value> row) override;
  bool rewind() override;

 private:
  RowStore rows_;
  std::uint32_t next_ = 0;
};

// A table, view or trigger named <operator>_<suffix>, which goes when the operator goes and follows its renames.
// Tables and views are renamed; a view or trigger is made again from its stored text, with the names of the operator's
// companions changed in it. The triggers of a companion go with it and need no entry.
struct Companion {
  enum class Kind : std::uint8_t { kTable, kView, kTrigger };
  Kind kind;
  std::string suffix;
};

// An INSERT, UPDATE or DELETE of one row.
struct Change {
  enum class Kind : std::uint8_t { kInsert, kUpdate, kDelete };
  Kind kind;
  std::int64_t rowid;  // of the row updated or deleted
  Row values;          // by column; empty for kDelete
};

using sqlite::TransactionEvent;

// A definition: options, parsed once.
class Operator {
 public:
  virtual ~Operator() = default;

  // Computes the result. Unless it uses Read::pull, it has read its inputs when it returns.
  // The stream may refer to this object and to `read`, which outlive it.
  virtual std::unique_ptr<RowStream> read(Read& read) const = 0;

  // False where a query only shows stored rows, and so leaves the warnings of the last run in place.
  virtual bool computes_when_read() const { return true; }

  // For operators that store. create() makes the companions, at CREATE; if it throws, the engine drops them.
  virtual void create() {}
  virtual void write(const Change& change);
  // Where a companion of the module is optional: is it this operator's? If not, that name is the user's, and is left
  // alone.
  virtual bool owns(std::string_view /*suffix*/) const { return true; }
  // Before the engine drops, or after it has renamed, the companions. identity() is still the old one.
  virtual void dropping() {}
  virtual void renamed(const Identity& /*now*/) {}
  // May throw only for kBegin, kSync and kSavepoint. An operator with inputs is built anew after a change of schema,
  // so it should keep no state between statements; one without inputs lasts until it is disconnected or renamed.
  virtual void on_transaction(TransactionEvent /*event*/, int /*savepoint*/) {}
  // For PRAGMA integrity_check: what is wrong with the stored rows, or nothing.
  virtual std::string verify() { return {}; }

  const Schema& schema() const { return schema_; }

  // These four are set when the definition is complete; a constructor asks its Workshop.
  const Identity& identity() const { return identity_; }
  const Settings& settings() const { return settings_; }
  Connection& connection() const { return *connection_; }
  const std::vector<std::unique_ptr<Input>>& inputs() const { return inputs_; }

 protected:
  Schema schema_;

 private:
  friend class Workshop;
  Identity identity_;
  Settings settings_;
  Connection* connection_ = nullptr;
  std::vector<std::unique_ptr<Input>> inputs_;
  std::vector<std::unique_ptr<Input>> stored_;
  std::shared_ptr<const Options> options_;  // a definition may point into them
};

}  // namespace almanac

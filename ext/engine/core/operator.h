// What an operator provides. The engine does the rest: planning, filters, rowids, reuse inside joins, and companions.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/catalog/input.h"
#include "engine/catalog/schema.h"
#include "engine/core/connection.h"
#include "engine/core/diagnostics.h"
#include "engine/core/storage.h"
#include "values/row_store.h"

namespace almanac {

class ExecutionContext;

class RowStream {
 public:
  virtual ~RowStream() = default;

  // Fills in the next row, of Schema::row_width() values, or returns false. Columns that ExecutionContext::uses()
  // denies may be left alone. `row` is the same storage at every call, NULL at first; bytes must last until the next
  // call.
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

// What ties a definition to the database.
struct OperatorBinding {
  Identity identity;
  Settings settings;
  Connection* connection = nullptr;
  std::vector<std::unique_ptr<Input>> inputs;
  std::vector<std::unique_ptr<Input>> own_tables;
  std::shared_ptr<const Options> options;  // a definition may point into them
};

// A definition: options, parsed once.
class Operator {
 public:
  virtual ~Operator() = default;

  // Computes the result. Unless it uses ExecutionContext::pull, it has read its inputs when it returns.
  // The stream may refer to this object and to `read`, which outlive it.
  virtual std::unique_ptr<RowStream> read(ExecutionContext& context) const = 0;

  // Null for an operator that stores nothing.
  virtual Storage* storage() { return nullptr; }

  // Where a group's result depends on the rest of the input, as on its last day: reads the input, and gives the options
  // that tell the same definition on another part what it must know of this one.
  virtual std::optional<std::string> options_for_other_parts(ExecutionContext& /*context*/) const { return {}; }

  const Schema& schema() const { return schema_; }

  // These are set when the definition is complete; a constructor asks its BindContext.
  const Identity& identity() const { return binding_.identity; }
  const Settings& settings() const { return binding_.settings; }
  Connection& connection() const { return *binding_.connection; }
  const std::vector<std::unique_ptr<Input>>& inputs() const { return binding_.inputs; }
  void complete(OperatorBinding binding) { binding_ = std::move(binding); }

 protected:
  Schema schema_;

 private:
  OperatorBinding binding_;
};

}  // namespace almanac

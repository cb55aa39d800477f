// history: a slowly changing dimension, kept in an ordinary table and brought up to date by history_load.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/table/family.h"
#include "history/definition.h"
#include "history/version_tables.h"

namespace almanac::history {

inline constexpr const char* kModule = "history";

Module history_module();

class History : public Operator, public Storage {
 public:
  explicit History(BindContext& context);

  // One load, all or nothing, as of `time` or else now. Returns the number of business keys that changed.
  std::int64_t load(std::optional<Value> time) const;

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override;
  Storage* storage() override { return this; }
  void create() override;
  void write(const Change& change) override;
  void on_transaction(TransactionEvent event, int savepoint) override;
  std::string verify() override;

 private:
  VersionTables tables() const { return {connection().db(), identity(), definition_.dimension}; }
  Time storable(Time time) const;
  std::optional<Time> read_time(Value written, std::string_view what) const;
  Time load_time(std::optional<Value> time) const;
  std::optional<Time> row_time(Row row, RowKey key, Diagnostics& diagnostics) const;
  std::int64_t compare_and_write(Time time) const;

  Definition definition_;
  const Input* versions_ = nullptr;
  std::shared_ptr<VersionTables> receiver_;  // of the rows that this transaction inserts; a rollback may come mid-row
};

}  // namespace almanac::history

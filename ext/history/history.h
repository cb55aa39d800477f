// history: a slowly changing dimension, kept in ordinary tables and brought up to date by history_load.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/family.h"
#include "engine/vtab/versioned_operator.h"
#include "history/definition.h"
#include "history/open_edit.h"
#include "history/version_reader.h"

namespace almanac::history {

inline constexpr const char* kModule = "history";

Module history_module();

class History : public Operator, public Storage, public VersionedOperator {
 public:
  explicit History(BindContext& context);

  // Each of these four happens whole or not at all.
  // One load, as of `time` or else now. Returns the number of business keys that changed.
  std::int64_t load(std::optional<Value> time);
  // Returns the number of the load that it took back.
  std::int64_t undo();
  // `fields` are in the order of the option business_key. Returns the number of versions that it removed.
  std::int64_t erase(Row fields);
  // An edit that leaves the business key no version between those bounds. Returns how many it removed or cut.
  std::int64_t empty(Value from, Value to, Row fields);

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override { return reader_.read(context); }
  bool has_earlier_version(ExecutionContext& context, Row row, Instant since) const override {
    return reader_.has_earlier_version(context, row, since);
  }

  Storage* storage() override { return this; }
  void create() override { tables().create(); }
  void write(const Change& change) override;
  void redefine(Operator& previous) override;
  void on_transaction(TransactionEvent event, int savepoint) override;
  std::string verify() override;

 private:
  HistoryTables tables() const { return {connection().db(), identity(), definition_}; }
  template <class Work>
  std::int64_t atomically(const Work& work);
  std::vector<Value> row_with_key(Row fields) const;
  std::int64_t load_rows(HistoryWriter& writer, Time time) const;

  HistoryDefinition definition_;
  VersionReader reader_;
  std::shared_ptr<OpenEdit> edit_;  // shared, as a rollback may end it in the middle of a row
};

}  // namespace almanac::history

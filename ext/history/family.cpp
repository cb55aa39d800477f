// The functions on a history, and the table almanac_loads.
#include "engine/core/family.h"

#include <memory>
#include <optional>
#include <vector>

#include "history/history.h"
#include "sqlite/secure_delete.h"

namespace almanac {
namespace {

template <class Act>
void on_history(const Call& call, const Act& act) {
  const auto found = std::static_pointer_cast<history::History>(call.connection().find(history::kModule, call.text(0)));
  call.result(Value::of_integer(naming_errors(call.text(0), [&] { return act(*found); })));
}

void history_load(const Call& call) {
  on_history(call,
             [&](history::History& it) { return it.load(call.size() > 1 ? std::optional(call[1]) : std::nullopt); });
}

void history_undo(const Call& call) {
  on_history(call, [](history::History& it) { return it.undo(); });
}

std::vector<Value> arguments_from(const Call& call, std::size_t first) {
  std::vector<Value> values;
  for (std::size_t i = first; i < call.size(); ++i) values.push_back(call[i]);
  return values;
}

void history_delete(const Call& call) {
  on_history(call, [&](history::History& it) { return it.empty(call[1], call[2], arguments_from(call, 3)); });
}

void history_erase(const Call& call) {
  const sqlite::Database db = call.connection().db();
  const sqlite::SecureDelete overwriting(db);
  on_history(call, [&](history::History& it) {
    sqlite::forget_index_samples(db, it.identity().schema);
    return it.erase(arguments_from(call, 1));
  });
}

class LoadsTable : public Operator {
 public:
  explicit LoadsTable(BindContext& /*context*/) {
    schema_.columns = {{"name", "TEXT", Collation::kNoCase},
                       {"load", "INTEGER"},
                       {"ran_at", "TEXT"},
                       {"time"},
                       {"changed", "INTEGER"}};
  }

  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override {
    auto rows = std::make_unique<RowList>();
    for (const Identity& table : connection().tables(history::kModule))
      naming_errors(table.name, [&] { list(table, *rows); });
    return rows;
  }

 private:
  void list(const Identity& table, RowList& rows) const {
    using history::HistoryTables;
    const StoredFormat format(connection().db(), table, HistoryTables::kFormat);
    format.check();
    if (format.version() < HistoryTables::kFirstWithLogs) return;
    format.require_table(HistoryTables::kLoads);
    const bool attached = table.schema != "main" && table.schema != "temp";
    const std::string name = attached ? table.schema + "." + table.name : table.name;
    sqlite::Statement loads = connection().db().prepare("SELECT load, ran_at, time, changed FROM " +
                                                        table.companion_sql(HistoryTables::kLoads) + " ORDER BY load");
    while (loads.step())
      rows.add({Value::of_text(name), loads.column(0), loads.column(1), loads.column(2), loads.column(3)});
  }
};

}  // namespace

Family history_family() {
  return {
      .modules = {history::history_module(),
                  {.name = "almanac_loads",
                   .help = "Each load or edit of a history that recorded something",
                   .eponymous = define<LoadsTable>}},
      .functions = {{"history_load", "history[, time]",
                     "Loads a history from its input; gives the number of business keys that changed", 1, 2,
                     Effect::kDirect, history_load},
                    {"history_undo", "history", "Takes back the last load or edit; gives its number", 1, 1,
                     Effect::kDirect, history_undo},
                    {"history_delete", "history, from, to, field, ...",
                     "Empties a stretch of a business key's time; gives the number of versions that it removed or cut",
                     4, Function::kAny, Effect::kDirect, history_delete},
                    {"history_erase", "history, field, ...",
                     "Removes a business key from the versions and the logs; gives the number of its versions", 2,
                     Function::kAny, Effect::kDirect, history_erase}}};
}

}  // namespace almanac

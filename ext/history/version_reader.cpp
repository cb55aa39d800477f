#include "history/version_reader.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/execution/execution_context.h"
#include "history/load_log.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac::history {
namespace {

constexpr const char* kKnownAfter = "known_after";

class VersionStream : public RowStream {
 public:
  VersionStream(const Schema& schema, TimeEncoding encoding, std::vector<std::size_t> columns,
                std::unique_ptr<RowSource> rows)
      : schema_(schema), encoding_(encoding), columns_(std::move(columns)), rows_(std::move(rows)) {}

  bool next(std::span<Value> row) override {
    const Value* stored = rows_->next();
    if (stored == nullptr) return false;
    for (std::size_t i = 0; i < columns_.size(); ++i) row[columns_[i]] = stored[i];
    const std::size_t from = schema_.columns.size() - 3;
    schema_.put_validity(row, stored_validity(row[from], row[from + 1], encoding_));
    return true;
  }
  bool rewind() override { return false; }

 private:
  const Schema& schema_;
  TimeEncoding encoding_;
  std::vector<std::size_t> columns_;
  std::unique_ptr<RowSource> rows_;
};

// The versions after load ?1, when the keys up to ?2 had been handed out: those that no later load has touched, and the
// others as the first of those loads found them.
std::string past_versions(const Identity& table, std::span<const Column> columns) {
  std::vector<std::string> names, logged;
  for (const Column& column : columns) {
    names.push_back(quote(column.name));
    logged.push_back(quote(logged_name(column.name)));
  }
  const std::string saved = table.companion_sql(HistoryTables::kOldVersions);
  const std::string later = " FROM " + saved + " WHERE `:before` > ?1 AND version_key <= ?2";
  return "(SELECT " + join(names) + " FROM " + table.companion_sql(HistoryTables::kVersions) +
         " WHERE version_key <= ?2 AND version_key NOT IN (SELECT version_key" + later + ") UNION ALL SELECT " +
         join(logged) + " FROM " + saved +
         " WHERE is_current IS NOT NULL AND (`:before`, version_key) IN (SELECT min(`:before`), version_key" + later +
         " GROUP BY version_key))";
}

std::int64_t load_number(Value given) {
  const Value number = with_numeric_affinity(given);
  if (number.is_integer()) return number.integer();
  if (std::int64_t whole = 0; number.is_real() && whole_number(number.real(), whole)) return whole;
  throw Error("known_after = " + describe(given) + " is no load's number; take one from almanac_loads");
}

}  // namespace

// Of one statement, and one value of known_after.
struct VersionReader::State {
  std::vector<OwnedValue> past = {};  // the parameters of past_versions(); none for the present
  sqlite::Statement previous_end = {};
  std::optional<std::map<std::int64_t, Instant>> previous_ends = {};  // in the past, by version key
};

VersionReader::VersionReader(BindContext& context, const HistoryDefinition& definition, Schema& schema)
    : table_(context.identity()), definition_(definition), schema_(schema) {
  std::vector<Column> columns = definition.columns;
  for (Column& column : columns) column.sources.clear();
  present_ = &context.stored(HistoryTables::kVersions, columns, "version_key");
  // No filter reaches it: a join would otherwise go through the undo table once for each key.
  Input& past = context.stored(HistoryTables::kOldVersions, columns, "version_key");
  InputState state = past.state();
  state.relation.from = past_versions(table_, columns);
  past.settle(state);
  past_ = &past;

  schema.columns = definition.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) schema.columns[i].filters = {{present_, i}};
  schema.key = {0};
  schema.validity = {Bounds::kHalfOpen, definition.format};
  schema.valid_on_first = true;
  if (std::ranges::none_of(columns, [](const Column& column) { return same_name(column.name, kKnownAfter); }))
    schema.parameters = {kKnownAfter};
}

VersionReader::State& VersionReader::state(ExecutionContext& context) const {
  return context.once<State>(this, [&] {
    HistoryTables tables(context.connection().db(), table_, definition_);
    const std::optional<Value> known_after = schema_.parameters.empty() ? std::nullopt : context.parameter(0);
    tables.check(known_after.has_value());
    State state;
    if (!known_after) return state;
    const std::int64_t load = load_number(*known_after);
    if (const std::optional<std::int64_t> keys = LoadLog(tables, definition_.keep_loads).keys_after(load))
      state.past = {OwnedValue(Value::of_integer(load)), OwnedValue(Value::of_integer(*keys))};
    return state;
  });
}

std::unique_ptr<RowStream> VersionReader::read(ExecutionContext& context) const {
  if (!schema_.parameters.empty() && context.parameter(0).value_or(Value::of_integer(0)).is_null())
    return std::make_unique<RowList>();
  const std::vector<OwnedValue>& past = state(context).past;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    if (i == 0 || context.uses(i) || i + 3 >= schema_.columns.size()) columns.push_back(i);
  }
  std::unique_ptr<RowSource> rows =
      context.pull({.input = past.empty() ? *present_ : *past_, .columns = columns, .condition_values = past});
  return std::make_unique<VersionStream>(schema_, definition_.format.encoding, std::move(columns), std::move(rows));
}

bool VersionReader::has_earlier_version(ExecutionContext& context, Row row, Instant since) const {
  State& state = this->state(context);
  const sqlite::Database db = context.connection().db();
  const auto end_in = [&](const sqlite::Statement& found, int column) {
    return stored_bound(found.column(column), definition_.format.encoding, kBeginning).instant;
  };
  const auto key_terms = [&](bool compared) {
    std::vector<std::string> terms;
    for (const std::string& name : definition_.dimension.key_names())
      terms.push_back(quote(name) + (compared ? " IS v." + quote(name) : ""));
    return join(terms, compared ? " AND " : ", ");
  };

  if (state.past.empty()) {
    if (!state.previous_end) {
      const std::string& versions = present_->relation().from;
      const std::string of_key = "(SELECT valid_to FROM " + versions + " AS earlier WHERE " + key_terms(true);
      state.previous_end = db.prepare("SELECT coalesce(" + of_key +
                                      " AND valid_from < v.valid_from ORDER BY valid_from DESC LIMIT 1), " + of_key +
                                      " AND valid_from IS NULL)) FROM " + versions + " AS v WHERE version_key = ?1");
    }
    const Resetting found(state.previous_end.with({row[0]}));
    return found->step() && end_in(state.previous_end, 0) > since;
  }
  if (!state.previous_ends) {
    sqlite::Statement all = db.prepare("SELECT version_key, lag(valid_to) OVER (PARTITION BY " + key_terms(false) +
                                       " ORDER BY valid_from) FROM " + past_->relation().from);
    std::map<std::int64_t, Instant> ends;
    for (all.with({state.past[0].get(), state.past[1].get()}); all.step();) {
      if (!all.column(1).is_null()) ends.emplace(all.integer(0), end_in(all, 1));
    }
    state.previous_ends = std::move(ends);
  }
  const auto found = state.previous_ends->find(row[0].integer());
  return found != state.previous_ends->end() && found->second > since;
}

}  // namespace almanac::history

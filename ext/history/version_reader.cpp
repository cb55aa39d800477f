#include "history/version_reader.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/scan/execution_context.h"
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
std::string past_versions(const Identity& table, std::span<const Column> columns, const std::string& untouched,
                          const std::string& first_entry) {
  std::vector<std::string> names, logged;
  for (const Column& column : columns) {
    names.push_back(quote(column.name));
    logged.push_back(quote(logged_name(column.name)));
  }
  return "(SELECT " + join(names) + " FROM " + table.companion_sql(HistoryTables::kVersions) + " AS v WHERE " +
         untouched + " UNION ALL SELECT " + join(logged) + " FROM " + table.companion_sql(HistoryTables::kOldVersions) +
         " AS v WHERE is_current IS NOT NULL AND " + first_entry + ")";
}

// It goes through the entries of the later loads once, whatever the filters.
std::string all_past_versions(const Identity& table, std::span<const Column> columns) {
  const std::string later =
      " FROM " + table.companion_sql(HistoryTables::kOldVersions) + " WHERE `:before` > ?1 AND version_key <= ?2";
  return past_versions(
      table, columns, "version_key <= ?2 AND version_key NOT IN (SELECT version_key" + later + ")",
      "(`:before`, version_key) IN (SELECT min(`:before`), version_key" + later + " GROUP BY version_key)");
}

// It seeks each version's entries in the index. One that says that a version key was not in use has no business key.
std::string past_versions_by_key(const Identity& table, std::span<const Column> columns, const Dimension& dimension) {
  const auto no_entry = [&](bool logged, std::string_view limit) {
    std::string sql = "+version_key <= ?2";
    for (const bool blank : {false, true}) {
      sql += " AND NOT EXISTS (SELECT 1 FROM " + table.companion_sql(HistoryTables::kOldVersions) + " AS u WHERE ";
      for (const std::string& name : dimension.key_names()) {
        const std::string own = blank ? "NULL" : "v." + quote(logged ? logged_name(name) : name);
        sql += "u." + quote(logged_name(name)) + " IS " + own + " AND ";
      }
      sql.append("u.version_key = v.version_key AND u.`:before` > ?1").append(limit).append(")");
    }
    return sql;
  };
  return past_versions(table, columns, no_entry(false, ""),
                       "+`:before` > ?1 AND " + no_entry(true, " AND u.`:before` < v.`:before`"));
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
  bool has_undo_indexes = false;
  bool reads_by_key = false;  // has a filter on the business key reached the past?
  sqlite::Statement previous_end = {};
  std::map<std::int64_t, Instant> previous_ends = {};  // in the past, by version key
};

VersionReader::VersionReader(BindContext& context, const HistoryDefinition& definition, Schema& schema)
    : table_(context.identity()), definition_(definition), schema_(schema) {
  std::vector<Column> columns = definition.columns;
  for (Column& column : columns) column.sources.clear();
  present_ = &context.stored(HistoryTables::kVersions, columns, "version_key");
  const auto derived_table = [&](std::string sql, const char* order) {
    Input& input = context.stored(HistoryTables::kOldVersions, columns, order);
    InputState state = input.state();
    state.relation.from = std::move(sql);
    input.settle(state);
    return &input;
  };
  // No filter reaches the first: a join would otherwise go through the undo table once for each key.
  past_ = derived_table(all_past_versions(table_, columns), "version_key");
  past_by_key_ = derived_table(past_versions_by_key(table_, columns, definition.dimension), "+version_key");

  schema.columns = definition.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) schema.columns[i].filters = {{present_, i}};
  for (const std::size_t i : definition.dimension.key) schema.columns[1 + i].filters.push_back({past_by_key_, 1 + i});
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
    state.has_undo_indexes = !state.past.empty() && tables.has_undo_indexes();
    return state;
  });
}

std::unique_ptr<RowStream> VersionReader::read(ExecutionContext& context) const {
  if (!schema_.parameters.empty() && context.parameter(0).value_or(Value::of_integer(0)).is_null())
    return std::make_unique<RowList>();
  State& state = this->state(context);
  const auto is_sought = [&](std::size_t attribute) {
    return std::ranges::any_of(context.filters_on(1 + attribute), is_equality, &Filter::comparison);
  };
  state.reads_by_key = state.has_undo_indexes && std::ranges::any_of(definition_.dimension.key, is_sought);
  const Input* past = state.reads_by_key ? past_by_key_ : past_;
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    if (i == 0 || context.uses(i) || i + 3 >= schema_.columns.size()) columns.push_back(i);
  }
  std::unique_ptr<RowSource> rows = context.pull(
      {.input = state.past.empty() ? *present_ : *past, .columns = columns, .condition_values = state.past});
  return std::make_unique<VersionStream>(schema_, definition_.format.encoding, std::move(columns), std::move(rows));
}

bool VersionReader::has_earlier_version(ExecutionContext& context, Row row, Instant since) const {
  State& state = this->state(context);
  if (!state.past.empty()) return past_end_before(context, row) > since;
  if (!state.previous_end) {
    const std::string& versions = present_->relation().from;
    std::string of_key = "(SELECT valid_to FROM " + versions + " AS earlier WHERE ";
    for (const std::string& name : definition_.dimension.key_names())
      of_key += quote(name) + " IS v." + quote(name) + " AND ";
    state.previous_end = context.connection().db().prepare(
        "SELECT coalesce(" + of_key + "valid_from < v.valid_from ORDER BY valid_from DESC LIMIT 1), " + of_key +
        "valid_from IS NULL)) FROM " + versions + " AS v WHERE version_key = ?1");
  }
  const Resetting found(state.previous_end.with({row[0]}));
  return found->step() && stored_bound(found->column(0), definition_.format.encoding, kBeginning).instant > since;
}

// The end of the version before that of `row`. It learns them for the row's business key, or for all at once.
Instant VersionReader::past_end_before(ExecutionContext& context, Row row) const {
  State& state = this->state(context);
  if (!state.previous_ends.contains(row[0].integer())) {
    const Dimension& dimension = definition_.dimension;
    const bool by_key =
        state.reads_by_key && std::ranges::all_of(dimension.key, [&](std::size_t i) { return context.uses(1 + i); });
    std::vector<Value> parameters{state.past[0].get(), state.past[1].get()};
    std::vector<std::string> names, terms;
    for (const std::size_t i : dimension.key) {
      names.push_back(quote(dimension.attributes[i].name));
      if (by_key) parameters.push_back(row[1 + i]);
      terms.push_back(names.back() + " IS ?" + std::to_string(parameters.size()));
    }
    const std::string from =
        by_key ? past_by_key_->relation().from + " WHERE " + join(terms, " AND ") : past_->relation().from;
    sqlite::Statement& query = context.statements().get("SELECT version_key, lag(valid_to) OVER (PARTITION BY " +
                                                        join(names) + " ORDER BY valid_from) FROM " + from);
    for (const Resetting ends(query.with(parameters)); ends->step();)
      state.previous_ends[ends->integer(0)] = stored_bound(ends->column(1), dimension.encoding, kBeginning).instant;
  }
  return state.previous_ends.try_emplace(row[0].integer(), kBeginning).first->second;
}

}  // namespace almanac::history

#include "derive/seeker.h"

#include <algorithm>
#include <numeric>

#include "engine/storage/format.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

void deliver_rows(sqlite::Statement& statement, const Sink& sink) {
  const Resetting rows(statement);
  std::vector<Value> row(rows->columns());
  while (rows->step()) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = rows->column(static_cast<int>(i));
    sink(row);
  }
}

std::string holds_parameter(const std::string& column, std::size_t position) {
  return " AND " + column + " IS ?" + std::to_string(position + 1);
}

}  // namespace

Seeker::Seeker(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
               std::span<const OwnedValue> ids, std::size_t time)
    : db_(db),
      relation_(&input.relation()),
      key_columns_(std::move(key_columns)),
      levels_(key_columns_.size()),
      ids_(ids),
      time_(time) {
  std::iota(levels_.begin(), levels_.end(), 0);
}

std::optional<Seeker> Seeker::over(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
                                   std::span<const OwnedValue> ids, std::size_t time) {
  Seeker seeker(db, input, std::move(key_columns), ids, time);
  std::vector<std::size_t>& levels = seeker.levels_;
  if (!seeker.seeks(levels.size(), time)) return std::nullopt;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const auto next =
        std::find_if(levels.begin() + static_cast<std::ptrdiff_t>(level), levels.end(),
                     [&](std::size_t position) { return seeker.seeks(level, seeker.key_columns_[position]); });
    if (next == levels.end()) return std::nullopt;
    std::swap(levels[level], *next);
  }
  return seeker;
}

std::string Seeker::where(std::size_t key_size) const {
  std::string condition = " WHERE 1";
  for (std::size_t i = 0; i < key_size; ++i) condition += holds_parameter(name(key_columns_[i]), i);
  return condition;
}

std::string Seeker::where_before(std::size_t level) const {
  std::string condition = " WHERE 1";
  for (std::size_t i = 0; i < level; ++i) condition += holds_parameter(name(key_columns_[levels_[i]]), i);
  return condition;
}

// Does one index hold the columns of the levels before `level`, and then `column`? The wording of a query plan may
// change. That would cost speed here, never a result.
bool Seeker::seeks(std::size_t level, std::size_t column) const {
  sqlite::Statement plan = db_.prepare("EXPLAIN QUERY PLAN SELECT 1 FROM " + relation_->from + where_before(level) +
                                       " AND " + name(column) + " > ? ORDER BY " + name(column));
  if (!plan.step()) return false;
  const std::string step = plan.text(3);
  return step.starts_with("SEARCH") && step.find(">?") != std::string::npos &&
         step.find("AUTOMATIC") == std::string::npos && step.find("ANY(") == std::string::npos &&
         static_cast<std::size_t>(std::ranges::count(step, '=')) >= level && !plan.step();
}

sqlite::Statement& Seeker::prepared(const std::string& sql) {
  sqlite::Statement& statement = statements_[sql];
  if (!statement) statement = {db_.handle(), sql, relation_->from_schema};
  return statement;
}

std::string Seeker::select(std::span<const std::size_t> columns) const {
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(name(column));
  return "SELECT " + join(names) + " FROM " + relation_->from;
}

void Seeker::each_key(const Sink& sink) {
  std::vector<OwnedValue> key(levels_.size());
  descend(0, key, sink);
}

// `key` is in the order of the levels.
void Seeker::descend(std::size_t level, std::vector<OwnedValue>& key, const Sink& sink) {
  if (level == levels_.size()) {
    std::vector<Value> row(level);
    for (std::size_t i = 0; i < level; ++i) row[levels_[i]] = key[i].get();
    return sink(row);
  }
  const std::size_t column = key_columns_[levels_[level]];
  const auto find = [&](const std::string& test, std::size_t bound) {
    const Resetting row(prepared(select({&column, 1}) + where_before(level) + test + " ORDER BY 1 LIMIT 1"));
    for (std::size_t i = 0; i < bound; ++i) row->bind(static_cast<int>(i) + 1, key[i].get());
    if (!row->step()) return false;
    key[level].assign(row->column(0));
    return true;
  };
  if (is_listed(levels_[level])) {
    for (const OwnedValue& id : ids_) {
      key[level] = id;
      if (find(holds_parameter(name(column), level), level + 1)) descend(level + 1, key, sink);
    }
    return;
  }
  const std::string after = " AND " + name(column) + " > ?" + std::to_string(level + 1);
  for (bool found = find("", level); found;) {
    descend(level + 1, key, sink);
    found = key[level].get().is_null() ? find(" AND " + name(column) + " NOT NULL", level) : find(after, level + 1);
  }
}

void Seeker::walk(Row key, bool backward, const std::function<bool(Value)>& enough) {
  const Resetting times(prepared(select({&time_, 1}) + where(key.size()) + " AND " + name(time_) +
                                 " NOT NULL ORDER BY 1" + (backward ? " DESC" : ""))
                            .with(key));
  while (times->step() && !enough(times->column(0))) continue;
}

std::optional<OwnedValue> Seeker::last_written() {
  if (relation_->kind != Relation::Kind::kRowidTable || relation_->input_order.empty()) return std::nullopt;
  return db_.scalar(select({&time_, 1}) + " ORDER BY " + relation_->input_order + " DESC LIMIT 1");
}

void Seeker::fetch(Row key, const ValueRange& range, std::span<const std::size_t> columns, const Sink& sink) {
  sqlite::Statement& rows =
      prepared(select(columns) + where(key.size()) + range.condition(name(time_), key.size() + 1)).with(key);
  range.each_bound(key.size() + 1, [&](int number, Value bound) { rows.bind(number, bound); });
  deliver_rows(rows, sink);
}

void Seeker::fetch_in_input_order(Row key, Value least, Value greatest, std::span<const std::size_t> columns,
                                  const Sink& sink) {
  std::vector<std::string> ids;
  for (const OwnedValue& id : ids_) ids.push_back(literal(id.get()));
  const int next = static_cast<int>(key.size()) + 1;
  // The + keeps SQLite from scanning the table to save the sort.
  const std::string sql = select(columns) + where(key.size()) + " AND " + name(time_) + " BETWEEN ? AND ?" +
                          (ids.empty() ? "" : " AND " + name(key_columns_.back()) + " IN (" + join(ids) + ")") +
                          " ORDER BY +" + relation_->input_order;
  deliver_rows(prepared(sql).with(key).bind(next, least).bind(next + 1, greatest), sink);
}

}  // namespace almanac::derive

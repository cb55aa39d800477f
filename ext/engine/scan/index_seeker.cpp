#include "engine/scan/index_seeker.h"

#include <algorithm>
#include <cassert>
#include <numeric>

#include "engine/core/format.h"
#include "values/text.h"

namespace almanac {
namespace {

void deliver_until(sqlite::Statement& statement, const std::function<bool(Row)>& enough) {
  const Resetting rows(statement);
  std::vector<Value> row(rows->columns());
  while (rows->step()) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = rows->column(static_cast<int>(i));
    if (enough(row)) return;
  }
}

void deliver_rows(sqlite::Statement& statement, const Sink& sink) {
  deliver_until(statement, [&](Row row) {
    sink(row);
    return false;
  });
}

std::string holds_parameter(const std::string& column, std::size_t position) {
  return " AND " + column + " IS ?" + std::to_string(position + 1);
}

}  // namespace

IndexSeeker::IndexSeeker(sqlite::Database db, const Input& input, std::vector<std::size_t> key_columns,
                         std::span<const OwnedValue> ids, std::size_t time)
    : input_(&input),
      relation_(&input.relation()),
      key_columns_(std::move(key_columns)),
      levels_(key_columns_.size()),
      ids_(ids),
      time_(time),
      statements_(db) {
  std::iota(levels_.begin(), levels_.end(), 0);
}

std::optional<IndexSeeker> IndexSeeker::over(sqlite::Database db, const Input& input,
                                             std::vector<std::size_t> key_columns, std::span<const OwnedValue> ids,
                                             std::size_t time) {
  IndexSeeker seeker(db, input, std::move(key_columns), ids, time);
  std::vector<std::size_t>& levels = seeker.levels_;
  // An application's collation may put text in any order.
  if (!input[time].foreign_collation.empty() || !seeker.seeks(levels.size(), time)) return std::nullopt;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const auto next =
        std::find_if(levels.begin() + static_cast<std::ptrdiff_t>(level), levels.end(),
                     [&](std::size_t position) { return seeker.seeks(level, seeker.key_columns_[position]); });
    if (next == levels.end()) return std::nullopt;
    std::swap(levels[level], *next);
  }
  return seeker;
}

std::string IndexSeeker::where(std::size_t key_size) const {
  std::string condition = " WHERE 1";
  for (std::size_t i = 0; i < key_size; ++i) condition += holds_parameter(name(key_columns_[i]), i);
  return condition;
}

std::string IndexSeeker::among_ids() const {
  std::vector<std::string> ids;
  for (const OwnedValue& id : ids_) ids.push_back(literal(id.get()));
  return ids.empty() ? "" : " AND " + name(key_columns_.back()) + " IN (" + join(ids) + ")";
}

std::string IndexSeeker::where_before(std::size_t level) const {
  std::string condition = " WHERE 1";
  for (std::size_t i = 0; i < level; ++i) condition += holds_parameter(name(key_columns_[levels_[i]]), i);
  return condition;
}

// Does one index hold the columns of the levels before `level`, and then `column`?
bool IndexSeeker::seeks(std::size_t level, std::size_t column) {
  const AccessPath& path = statements_.access_path("SELECT 1 FROM " + relation_->from + where_before(level) + " AND " +
                                                   name(column) + " > ? ORDER BY " + name(column));
  return path.seeks && path.has_range && !path.sorts && !path.skips && path.equalities >= level;
}

std::string IndexSeeker::select(std::span<const std::size_t> columns) const {
  std::vector<std::string> names;
  for (const std::size_t column : columns) names.push_back(name(column));
  return "SELECT " + join(names) + " FROM " + relation_->from;
}

void IndexSeeker::each_key(const RowFilter& filter, const std::function<bool(Row)>& enough) {
  std::vector<OwnedValue> key(levels_.size());
  descend(0, key, filter, enough);
}

// A term whose values the index can be asked for, if there is one.
const Filter* IndexSeeker::listing(std::size_t position, const RowFilter& filter) const {
  const Column& column = (*input_)[key_columns_[position]];
  for (std::size_t i = 0; i < filter.terms().size(); ++i) {
    const Filter& term = filter.terms()[i];
    const bool may_be_converted = filter.has_text_affinity(i) && column.affinity() == Affinity::kNone;
    if (term.column == position && term.collation == column.collation && !may_be_converted) return &term;
  }
  return nullptr;
}

// `key` is in the order of the levels. True once it is enough.
bool IndexSeeker::descend(std::size_t level, std::vector<OwnedValue>& key, const RowFilter& filter,
                          const std::function<bool(Row)>& enough) {
  if (level == levels_.size()) {
    std::vector<Value> row(level);
    for (std::size_t i = 0; i < level; ++i) row[levels_[i]] = key[i].get();
    return filter.admits(row) && enough(row);
  }
  const std::size_t column = key_columns_[levels_[level]];
  const auto find = [&](const std::string& test, std::size_t bound) {
    const Resetting row(prepared(select({&column, 1}) + where_before(level) + test + " ORDER BY 1 LIMIT 1"));
    for (std::size_t i = 0; i < bound; ++i) row->bind(static_cast<int>(i) + 1, key[i].get());
    if (!row->step()) return false;
    key[level].assign(row->column(0));
    return true;
  };
  std::string after = " AND " + name(column) + " > ?" + std::to_string(level + 1);
  std::string first;
  if (const Filter* term = listing(levels_[level], filter); term != nullptr || is_listed(levels_[level])) {
    for (const OwnedValue& value : term != nullptr ? std::span(term->values) : ids_) {
      key[level] = value;
      if (find(holds_parameter(name(column), level), level + 1) && descend(level + 1, key, filter, enough)) return true;
    }
    // Text such as '007' may equal a number. It starts with a character below the colon.
    if (term == nullptr || (*input_)[column].affinity() == Affinity::kNumeric ||
        std::ranges::none_of(term->values, &Value::is_number, &OwnedValue::get))
      return false;
    after += " AND " + name(column) + " < ':'";
    first = " AND " + name(column) + " >= '' AND " + name(column) + " < ':'";
  }
  for (bool found = find(first, level); found;) {
    if (descend(level + 1, key, filter, enough)) return true;
    found = key[level].get().is_null() ? find(" AND " + name(column) + " NOT NULL", level) : find(after, level + 1);
  }
  return false;
}

void IndexSeeker::walk(Row key, bool backward, std::span<const std::size_t> columns,
                       const std::function<bool(Row)>& enough) {
  const std::string order = " NOT NULL ORDER BY " + name(time_) + (backward ? " DESC" : "");
  deliver_until(prepared(select(columns) + where(key.size()) + " AND " + name(time_) + order).with(key), enough);
}

std::optional<OwnedValue> IndexSeeker::last_written() {
  if (relation_->kind != Relation::Kind::kRowidTable || relation_->input_order.empty()) return std::nullopt;
  const Resetting row(prepared(select({&time_, 1}) + " ORDER BY " + relation_->input_order + " DESC LIMIT 1"));
  return OwnedValue(row->step() ? row->column(0) : Value{});
}

sqlite::Statement& IndexSeeker::in_range(const std::string& head, Row key, const ValueRange& range,
                                         const std::string& tail) {
  sqlite::Statement& statement =
      prepared(head + where(key.size()) + range.condition(name(time_), key.size() + 1) + tail).with(key);
  range.each_bound(key.size() + 1, [&](int number, Value bound) { statement.bind(number, bound); });
  return statement;
}

bool IndexSeeker::has_rows(std::int64_t count) { return has_rows_where(among_ids(), count); }

bool IndexSeeker::scans_more_than(std::int64_t count) {
  if (relation_->kind != Relation::Kind::kRowidTable || relation_->input_order.empty())
    return has_rows_where("", count);
  const auto edge = [&](const std::string& which) {
    return "(SELECT " + which + "(" + relation_->input_order + ") FROM " + relation_->from + ")";
  };
  const Resetting span(prepared("SELECT " + edge("max") + " - " + edge("min")));
  return span->step() && span->integer(0) >= count;
}

bool IndexSeeker::has_rows_where(const std::string& condition, std::int64_t count) {
  const std::string sql = "SELECT 1 FROM " + relation_->from + where(0) + condition + " LIMIT 1 OFFSET ?1";
  return Resetting(prepared(sql).with({Value::of_integer(count - 1)}))->step();
}

void IndexSeeker::fetch(Row key, const ValueRange& range, std::span<const std::size_t> columns,
                        const std::function<bool(Row)>& enough) {
  deliver_until(in_range(select(columns), key, range), enough);
}

void IndexSeeker::erase(Row key, const ValueRange& range, const std::string& condition,
                        const std::function<void(sqlite::Statement&)>& bind) {
  assert(relation_->kind != Relation::Kind::kOther);
  sqlite::Statement& deletion = in_range("DELETE FROM " + relation_->from, key, range, " AND " + condition);
  bind(deletion);
  deletion.run();
}

void IndexSeeker::fetch_in_input_order(Row key, Value least, Value greatest, std::span<const std::size_t> columns,
                                       const Sink& sink) {
  assert(!relation_->input_order.empty());
  const int next = static_cast<int>(key.size()) + 1;
  // The + keeps SQLite from scanning the table to save the sort.
  const std::string sql = select(columns) + where(key.size()) + " AND " + name(time_) + " BETWEEN ? AND ?" +
                          among_ids() + " ORDER BY +" + relation_->input_order;
  deliver_rows(prepared(sql).with(key).bind(next, least).bind(next + 1, greatest), sink);
}

}  // namespace almanac

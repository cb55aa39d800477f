#include "engine/tracking/tracked_table.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/catalog/sql_references.h"
#include "values/checksum.h"
#include "values/serialization.h"
#include "values/text.h"

namespace almanac {
namespace {

// A default as SQL that is safe to run and always gives the same; empty if it is more than a literal.
std::string literal_default(const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql);
  const auto is_part = [](const Token& token) {
    return token.kind == Token::Kind::kString || is_digit(token.text[0]) ||
           is_one_of(token, {"+", "-", ".", "x", "true", "false", "null"});
  };
  const bool is_name = tokens.size() == 1 && (tokens[0].is("x") || !is_part(tokens[0]));
  if (!is_name) return std::ranges::all_of(tokens, is_part) ? std::string(source_of(tokens)) : "";
  // SQLite takes a name for a string.
  const bool is_clock = is_one_of(tokens[0], {"current_date", "current_time", "current_timestamp"});
  return is_clock ? "" : enclose(tokens[0].unquoted(), '\'');
}

}  // namespace

TrackedTable::TrackedTable(sqlite::Database db, Origin table) : db_(db), table_(std::move(table)) {
  for (sqlite::Statement column = catalog::pragma(db, table_.schema, "table_xinfo", table_.name); column.step();) {
    const bool has_default = !column.column(4).is_null();
    fields_.push_back({.name = column.text(1),
                       .generated = column.integer(6) != 0,
                       .replaces_null = has_default && column.integer(3) != 0,
                       .default_value = has_default ? literal_default(column.text(4)) : ""});
    declares_rowid_ |= column.integer(5) != 0;
  }
  read_indexes();
}

void TrackedTable::read_indexes() {
  const catalog::TableOrder order = catalog::order_of(db_, table_);
  if (order.terms.empty()) obstacle_ = table_.name + " has no rowid";
  for (sqlite::Statement index = catalog::pragma(db_, table_.schema, "index_list", table_.name); index.step();) {
    if (index.integer(2) == 0) continue;
    bool is_plain = index.integer(4) == 0;  // not partial, and on no expression or generated column
    UniqueKey& key = unique_keys_.emplace_back();
    for (auto term = catalog::pragma(db_, table_.schema, "index_xinfo", index.text(1)); term.step();) {
      if (term.integer(5) == 0) continue;
      const TableField* field = term.integer(1) < 0 ? nullptr : &fields_.at(static_cast<std::size_t>(term.integer(1)));
      is_plain = is_plain && field != nullptr && !field->generated;
      if (is_plain) key.push_back({field, term.text(4), index.text(3) == "c"});
    }
    if (!is_plain) obstacle_ = "the unique index " + index.text(1) + " lets REPLACE remove rows unseen";
    if (index.text(3) != "pk") continue;
    declares_rowid_ = false;  // INTEGER PRIMARY KEY is the one that needs no index
    if (!order.by_rowid) primary_key_ = key;
  }
  if (order.by_rowid && obstacle_.empty()) rowid_ = order.terms[0].expression;
}

bool TrackedTable::is_generated(const std::string& column) const {
  return std::ranges::any_of(fields_, [&](const TableField& it) { return it.generated && same_name(it.name, column); });
}

// With no WHERE, SQLite counts without decoding a row.
std::int64_t TrackedTable::count(const std::string& condition) const {
  const OwnedValue rows =
      db_.scalar("SELECT count(*) FROM " + sql() + (condition.empty() ? "" : " WHERE " + condition));
  return rows.get().integer();
}

bool TrackedTable::has_row(const std::string& condition) const {
  return db_.prepare("SELECT 1 FROM " + sql() + " WHERE " + condition).step();
}

std::int64_t TrackedTable::highest_rowid() const {
  const OwnedValue found = rowid_.empty() ? OwnedValue() : db_.scalar("SELECT max(" + rowid_ + ") FROM " + sql());
  return found.get().is_integer() ? found.get().integer() : INT64_MIN;
}

std::int64_t TrackedTable::checksum_of_unnumbered() const {
  if (rowid_.empty()) return 0;
  std::vector<std::string> stored;
  for (const TableField& field : fields_) {
    if (!field.generated) stored.push_back(quote(field.name));
  }
  sqlite::Statement row = db_.prepare("SELECT " + join(stored) + " FROM " + sql() + " WHERE " + rowid_ + " = ?1");
  if (!row.with({Value::of_integer(kUnnumbered)}).step()) return 0;
  std::string bytes;
  for (int column = 0; column < row.columns(); ++column) Serializer(bytes).value(row.column(column));
  return static_cast<std::int64_t>(checksum(bytes));
}

void TrackedTable::ignore_all_but(std::span<const std::string> columns) {
  for (TableField& field : fields_) field.is_ignored = std::ranges::count(columns, field.name) == 0;
}

std::string TrackedTable::is_filled(std::size_t position) const {
  const TableField& field = fields_[position];
  if (field.generated || field.is_ignored) return "0";
  return quote(field.name) + " COLLATE BINARY IS NOT (+" +
         (field.default_value.empty() ? "NULL" : field.default_value) + ")";
}

// A chain of OR would pass SQLite's limit on an expression's depth in a wide table.
std::string TrackedTable::any_filled_from(std::size_t position) const {
  std::string sql = "CASE WHEN 0 THEN NULL";
  for (std::size_t later = fields_.size(); later-- > position;)
    sql += " WHEN " + is_filled(later) + " THEN " + std::to_string(later);
  return sql + " END";
}

std::size_t TrackedTable::last_filled_column(const std::string& condition, std::size_t least) const {
  while (least + 1 < fields_.size()) {
    const std::string later = any_filled_from(least + 1);
    const OwnedValue found = db_.scalar("SELECT " + later + " FROM " + sql() + " WHERE " + condition + " AND " + later);
    if (found.get().is_null()) break;
    least = static_cast<std::size_t>(found.get().integer());
  }
  return least;
}

bool TrackedTable::is_filled_from(std::size_t position, const std::string& condition) const {
  return has_row(condition + " AND " + any_filled_from(position) + " NOTNULL");
}

}  // namespace almanac

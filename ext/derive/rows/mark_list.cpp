#include "derive/rows/mark_list.h"

#include <utility>

#include "derive/binding/definition.h"
#include "engine/core/format.h"
#include "engine/runtime/json.h"
#include "sqlite/secure_delete.h"

namespace almanac::derive {

MarkList::MarkList(Connection& connection, Origin table)
    : db_(connection.db()),
      table_(std::move(table)),
      is_series_(table_.type == "virtual" && operator_named(connection, table_, kModule)),
      holder_(is_series_ ? table_.name + "_" + StoredFormat::kSuffix : "almanac_retention") {}

bool MarkList::exists() const {
  if (db_.type_of(table_.schema, holder_).empty()) return false;
  require_ordinary_table(db_, table_.schema, holder_);
  return true;
}

std::vector<StoredMark> MarkList::read(std::span<const Range> ranges) const {
  std::vector<StoredMark> all;
  if (!exists()) return all;
  JsonChecker json(db_);
  sqlite::Statement members = db_.prepare("SELECT key, value FROM json_each(?1)");
  sqlite::Statement rows = db_.prepare(is_series_ ? "SELECT substr(name, 9), value FROM " + holder_sql() +
                                                        " WHERE name >= 'expired ' || ?2 AND name < 'expired ' || ?3"
                                                  : "SELECT series, deleted_before FROM " + holder_sql() +
                                                        " WHERE input = ?1 AND series >= ?2 AND series < ?3");
  const auto add = [&] {
    const ParsedTime time = parse_time(rows.column(1), {});
    if (time.outcome != Outcome::kOk || !json.accepts(rows.column(0)))
      throw Damaged(holder_ + " holds a row for " + table_.name + " that cannot be read");
    StoredMark& mark = all.emplace_back();
    mark.series = rows.text(0);
    mark.time = time.time.instant;
    for (members.with({rows.column(0)}); members.step();) {
      mark.names.push_back(members.text(0));
      mark.values.emplace_back(members.column(1));
    }
  };
  for (const auto& [from, to] : ranges) {
    for (rows.with({Value::of_text(table_.name), Value::of_text(from), Value::of_text(to)}); rows.step();) add();
  }
  return all;
}

void MarkList::set(std::string_view series, Instant time) {
  if (!set_) {
    if (!exists()) {
      db_.execute(
          "CREATE TABLE " + holder_sql() +
          "(input TEXT COLLATE NOCASE, series TEXT, deleted_before TEXT, PRIMARY KEY (input, series)) WITHOUT ROWID");
    }
    set_ = db_.prepare("REPLACE INTO " + holder_sql() +
                       (is_series_ ? "(name, value) VALUES ('expired ' || ?2, ?3)"
                                   : "(input, series, deleted_before) VALUES (?1, ?2, ?3)"));
  }
  set_.with({Value::of_text(table_.name), Value::of_text(series), Value::of_text(TimeWriter().timestamp(time))}).run();
}

void MarkList::remove(std::string_view series) const {
  db_.execute("DELETE FROM " + holder_sql() +
                  (is_series_ ? " WHERE name = 'expired ' || ?2" : " WHERE input = ?1 AND series = ?2"),
              {Value::of_text(table_.name), Value::of_text(series)});
  sqlite::forget_index_samples(db_, table_.schema, holder_);
}

void MarkList::adopt(const std::string& former_name) const {
  if (!exists()) return;
  db_.execute("UPDATE OR IGNORE " + holder_sql() + " SET input = ?1 WHERE input = ?2",
              {Value::of_text(table_.name), Value::of_text(former_name)});
}

}  // namespace almanac::derive

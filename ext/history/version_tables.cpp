#include "history/version_tables.h"

#include <algorithm>

#include "keys/fields.h"
#include "values/number.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::history {
namespace {

constexpr std::int64_t kHistoryFormat = 1;

Instant stored_bound(Value bound, TimeEncoding encoding, Instant unbounded) {
  if (bound.is_null()) return unbounded;
  const ParsedTime parsed = parse_time(bound, {.encoding = encoding});
  if (parsed.outcome != Outcome::kOk) throw Damaged("a version has the bound " + describe(bound));
  return parsed.time.instant;
}

std::string parameter(std::size_t number) { return "?" + std::to_string(number); }

}  // namespace

Interval stored_validity(Value from, Value to, TimeEncoding encoding) {
  return {stored_bound(from, encoding, kBeginning), stored_bound(to, encoding, kForever)};
}

VersionTables::VersionTables(sqlite::Database db, const Identity& table, const Dimension& dimension)
    : db_(db),
      dimension_(dimension),
      width_(static_cast<int>(dimension.attributes.size())),
      format_(db, table, kHistoryFormat),
      versions_(table.companion_sql(kVersions)),
      latest_(table.companion_sql(kLatest)),
      row_(dimension.attributes.size()) {}

void VersionTables::create(std::span<const Column> columns) {
  format_.create();
  std::string sql = "CREATE TABLE " + versions_ + "(version_key INTEGER PRIMARY KEY";
  for (const Column& column : columns.subspan(1)) sql += ", " + column_definition(column);
  sql += ", UNIQUE (";
  for (const std::size_t i : dimension_.with_role(Role::kBusinessKey))
    sql += quote(dimension_.attributes[i].name) + ", ";
  db_.execute(sql + "valid_from))");
  db_.execute("CREATE TABLE " + latest_ + "(version_key INTEGER PRIMARY KEY, changed_at INTEGER)");
}

void VersionTables::check() {
  format_.check();
  format_.require_table(kVersions);
  format_.require_table(kLatest);
}

void VersionTables::audit() {
  check();
  visit_latest([](const Version& /*version*/, Instant /*changed_at*/) {});
  std::vector<std::string> key;
  for (const std::size_t i : dimension_.with_role(Role::kBusinessKey))
    key.push_back(quote(dimension_.attributes[i].name));
  sqlite::Statement rows =
      db_.prepare(select_versions() + ", is_current IS (valid_to IS NULL), version_key IN (SELECT version_key FROM " +
                  latest_ + "), lead(version_key) OVER later, lead(valid_from) OVER later FROM " + versions_ +
                  " AS v WINDOW later AS (PARTITION BY " + join(key) + " ORDER BY valid_from)");
  while (rows.step()) {
    const Version version = version_at(rows);
    const auto require = [&](bool sound, const char* problem) {
      if (!sound) throw Damaged("version_key " + std::to_string(version.key) + problem);
    };
    const bool newest = rows.column(width_ + 5).is_null();
    require(!version.validity.empty(), " does not end after it starts");
    require(rows.integer(width_ + 3) != 0, " has the wrong is_current");
    require(newest || version.validity.to <= stored_bound(rows.column(width_ + 6), dimension_.encoding, kBeginning),
            " overlaps the next");
    require(newest == (rows.integer(width_ + 4) != 0), " is at odds with the list of latest versions");
  }
}

// "`a` IS ?1 AND `b` IS ?2"
std::string VersionTables::terms(Role role, const char* relation, const char* separator) const {
  std::vector<std::string> parts;
  for (const std::size_t i : dimension_.with_role(role)) {
    parts.push_back(quote(dimension_.attributes[i].name) + relation + parameter(i + 1));
  }
  return join(parts, separator);
}

// What version_at() reads, from the table v.
std::string VersionTables::select_versions() const {
  std::string sql = "SELECT v.version_key, v.valid_from, v.valid_to";
  for (const Attribute& attribute : dimension_.attributes) sql += ", v." + quote(attribute.name);
  return sql;
}

Version VersionTables::version_at(const sqlite::Statement& row) {
  for (int i = 0; i < width_; ++i) row_[i] = row.column(3 + i);
  return {row.integer(0), stored_validity(row.column(1), row.column(2), dimension_.encoding), row_};
}

sqlite::Statement& VersionTables::with_row(sqlite::Statement& statement, Row values) {
  return statement.with(values.first(std::min(width_, sqlite3_bind_parameter_count(statement.handle()))));
}

Value VersionTables::written(std::optional<Time> time) {
  return time ? writer_.write(time->instant, time->precision, dimension_.encoding) : Value{};
}

void VersionTables::visit_latest(const std::function<void(const Version&, Instant)>& visit) {
  sqlite::Statement rows = db_.prepare(select_versions() + ", l.changed_at FROM " + latest_ + " AS l LEFT JOIN " +
                                       versions_ + " AS v ON v.version_key = l.version_key");
  bool any = false;
  while (rows.step()) {
    if (rows.column(0).is_null()) throw Damaged("a business key's latest version is missing");
    const Value changed_at = rows.column(3 + width_);
    visit(version_at(rows), changed_at.is_null() ? kBeginning : Instant{Duration{rows.integer(3 + width_)}});
    any = true;
  }
  if (!any && !db_.scalar("SELECT 1 FROM " + versions_ + " LIMIT 1").get().is_null()) {
    throw Damaged("the list of latest versions is empty");
  }
}

void VersionTables::visit_versions(Row of_key, const Visit& visit) {
  if (!of_key_) {
    of_key_ = db_.prepare(select_versions() + " FROM " + versions_ + " AS v WHERE " +
                          terms(Role::kBusinessKey, " IS ", " AND ") + " ORDER BY valid_from");
  }
  const Resetting rows(with_row(of_key_, of_key));
  while (rows->step()) visit(version_at(of_key_));
}

std::int64_t VersionTables::add(Row values, std::optional<Time> from, std::optional<Time> to) {
  return insert({}, values, from, to);
}

std::int64_t VersionTables::insert(Value key, Row values, std::optional<Time> from, std::optional<Time> to) {
  if (!insert_) {
    std::string names;
    std::string marks;
    for (const Attribute& attribute : dimension_.attributes) {
      names += quote(attribute.name) + ", ";
      marks += "?, ";
    }
    insert_ = db_.prepare("INSERT INTO " + versions_ + "(" + names +
                          "valid_from, valid_to, is_current, version_key) VALUES (" + marks +
                          "?, ?, ?, ?) ON CONFLICT (version_key) DO NOTHING");
  }
  insert_.with(values).bind(width_ + 1, written(from));
  insert_.bind(width_ + 2, written(to)).bind(width_ + 3, Value::of_integer(to ? 0 : 1)).bind(width_ + 4, key).run();
  return sqlite3_last_insert_rowid(db_.handle());
}

void VersionTables::close(std::int64_t version, Time at) {
  if (!close_)
    close_ = db_.prepare("UPDATE " + versions_ + " SET valid_to = ?2, is_current = 0 WHERE version_key = ?1");
  close_.with({Value::of_integer(version), written(at)}).run();
}

void VersionTables::overwrite(Row values) {
  if (!overwrite_) {
    overwrite_ = db_.prepare("UPDATE " + versions_ + " SET " + terms(Role::kType1, " = ", ", ") + " WHERE " +
                             terms(Role::kBusinessKey, " IS ", " AND "));
  }
  with_row(overwrite_, values).run();
}

void VersionTables::set_latest(std::optional<std::int64_t> former, std::int64_t version, Instant changed_at) {
  if (!remember_) {
    forget_ = db_.prepare("DELETE FROM " + latest_ + " WHERE version_key = ?1");
    remember_ = db_.prepare("INSERT INTO " + latest_ + "(version_key, changed_at) VALUES (?1, ?2)");
  }
  if (former) forget_.with({Value::of_integer(*former)}).run();
  const Value time = changed_at == kBeginning ? Value{} : Value::of_integer(changed_at.time_since_epoch().count());
  remember_.with({Value::of_integer(version), time}).run();
}

// An untyped column holds 7 and '7' apart, but they are one business key, whose versions must lie together.
std::vector<OwnedValue> VersionTables::in_stored_spelling(Row values) {
  std::vector<OwnedValue> row(values.begin(), values.end());
  const std::vector<std::size_t> key = dimension_.with_role(Role::kBusinessKey);
  std::vector<std::string> conditions;
  std::vector<OwnedValue> spellings;
  bool ambiguous = false;
  for (const std::size_t i : key) {
    Digits digits;
    const Value other = values[i].is_text() ? with_numeric_affinity(values[i]) : spelled_out(values[i], digits);
    const bool has_two = dimension_.attributes[i].affinity == Affinity::kNone &&
                         other.is_text() != values[i].is_text() && same_field(other, values[i]);
    conditions.push_back(quote(dimension_.attributes[i].name) + (has_two ? " IN (?, ?)" : " IS ?"));
    spellings.emplace_back(values[i]);
    if (has_two) spellings.emplace_back(other);
    ambiguous |= has_two;
  }
  if (!ambiguous) return row;
  const std::string sql = select_versions() + " FROM " + versions_ + " AS v WHERE " + join(conditions, " AND ");
  sqlite::Statement& statement = by_spelling_[sql];
  if (!statement) statement = db_.prepare(sql);
  const Resetting found(statement);
  for (std::size_t i = 0; i < spellings.size(); ++i) found->bind(static_cast<int>(i) + 1, spellings[i].get());
  if (!found->step()) return row;
  const Version stored = version_at(statement);
  for (const std::size_t i : key) row[i].assign(stored.values[i]);
  return row;
}

// Stored versions do not overlap, so only those next to the new one in time need a look.
void VersionTables::bring_in(Value key, Row given, std::optional<Time> from, std::optional<Time> to) {
  const std::vector<OwnedValue> respelled = in_stored_spelling(given);
  std::vector<Value> values(respelled.size());
  std::ranges::transform(respelled, values.begin(), &OwnedValue::get);
  if (!neighbours_) {
    const std::string of_key = "SELECT * FROM (" + select_versions() + " FROM " + versions_ + " AS v WHERE " +
                               terms(Role::kBusinessKey, " IS ", " AND ");
    const std::string start = parameter(width_ + 1);
    neighbours_ = db_.prepare(of_key + " ORDER BY valid_from LIMIT 1) UNION ALL " +  //
                              of_key + " AND valid_from < " + start + " ORDER BY valid_from DESC LIMIT 1) UNION ALL " +
                              of_key + " AND valid_from >= " + start + " ORDER BY valid_from LIMIT 1)");
  }
  const Interval validity{from ? from->instant : kBeginning, to ? to->instant : kForever};
  std::optional<Version> newest;
  for (const Resetting rows(neighbours_.with(values).bind(width_ + 1, written(from))); rows->step();) {
    const Version other = version_at(neighbours_);
    if (other.validity.overlaps(validity)) {
      throw Error("a version of the business key (" + dimension_.describe_key(values) + ") overlaps version_key " +
                  std::to_string(other.key) + "; temporal_check finds such rows");
    }
    if (!newest || other.validity.from > newest->validity.from) newest = other;
  }
  const std::int64_t version = insert(key, values, from, to);
  if (sqlite3_changes(db_.handle()) == 0) {
    throw Error("version_key " + describe(key) + " is taken; give another, or leave it out");
  }
  if (newest && newest->validity.from > validity.from) return;
  set_latest(newest ? std::optional(newest->key) : std::nullopt, version, to ? validity.to : validity.from);
}

}  // namespace almanac::history

// In the log, `source` is n for a note on the nth table, whose `row` is a rowid, or NULL for any row; -n for that
// table's heading, whose `row` is the mark; and 0 in the first row, which is written with the rowid 2. VACUUM and .dump
// may renumber the rows of a table that does not declare its rowid, and when they do, that first row gets the rowid 1.
// Its `row` is 1 where the watched SQL names a rowid, so that renumbering may change the result.
#include "engine/tracking/table_watch.h"

#include <algorithm>
#include <cassert>

#include "engine/bind/catalog.h"
#include "engine/storage/format.h"
#include "engine/tracking/change_triggers.h"
#include "engine/tracking/seal.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kFirstRowid = 2;
// What a trigger sees as the rowid of a row that SQLite has yet to number.
constexpr std::int64_t kUnnumbered = -1;

// Queries on the rowids of a table that has no obstacle to being followed.
class Rowids {
 public:
  Rowids(sqlite::Database db, const Origin& table)
      : db_(db),
        name_(catalog::order_of(db, table).terms.at(0).expression),
        from_(" FROM " + sqlite::qualified(table.schema, table.name)) {}

  std::int64_t highest() const {
    const OwnedValue found = db_.scalar("SELECT max(" + name_ + ")" + from_);
    return found.get().is_integer() ? found.get().integer() : INT64_MIN;
  }
  std::int64_t count_above(std::int64_t mark) const {
    return db_.scalar("SELECT count(*)" + from_ + " WHERE " + name_ + " > ?1", {Value::of_integer(mark)})
        .get()
        .integer();
  }
  bool has_all(std::span<const std::int64_t> rows) const {
    sqlite::Statement find = db_.prepare("SELECT 1" + from_ + " WHERE " + name_ + " = ?1");
    return std::ranges::all_of(rows, [&](std::int64_t row) { return find.with({Value::of_integer(row)}).step(); });
  }
  // Are the rowids above `mark` the next ones, with no gap?
  bool continue_from(std::int64_t mark) const {
    return count_above(mark) == std::max<std::int64_t>(highest(), 0) - std::max<std::int64_t>(mark, 0) &&
           db_.scalar("SELECT 1" + from_ + " WHERE " + name_ + " < 1").get().is_null();
  }

 private:
  sqlite::Database db_;
  std::string name_;
  std::string from_;
};

// INTEGER PRIMARY KEY is the one primary key that needs no index.
bool declares_rowid(sqlite::Database db, const Origin& table) {
  for (sqlite::Statement index = catalog::pragma(db, table.schema, "index_list", table.name); index.step();) {
    if (index.text(3) == "pk") return false;
  }
  for (sqlite::Statement column = catalog::pragma(db, table.schema, "table_xinfo", table.name); column.step();) {
    if (column.integer(5) != 0) return true;
  }
  return false;
}

}  // namespace

std::vector<Companion> TableWatch::companions() {
  std::vector<Companion> all{{Companion::Kind::kTable, kLogSuffix}, {Companion::Kind::kView, kSealSuffix}};
  for (const char* suffix : kWatchTriggers) all.push_back({Companion::Kind::kTrigger, suffix, /*numbered=*/true});
  return all;
}

bool TableWatch::is_companion(std::string_view suffix) {
  return std::ranges::count(companions(), suffix, &Companion::suffix) > 0;
}

std::string TableWatch::obstacle_to_following(sqlite::Database db, const Origin& table) {
  const catalog::TableOrder order = catalog::order_of(db, table);
  if (!order.by_rowid || order.terms.empty()) return table.name + " has no rowid";
  const std::string index = Collisions(db, table).opaque_index;
  return index.empty() ? "" : "the unique index " + index + " lets REPLACE remove rows unseen";
}

void TableWatch::stop() const {
  std::vector<std::string> triggers;
  sqlite::Statement named =
      db_.prepare("SELECT name FROM " + quote(owner_.schema) +
                  ".sqlite_schema WHERE type = 'trigger' AND rtrim(name, '0123456789') = ?1 COLLATE NOCASE");
  for (const char* suffix : kWatchTriggers) {
    for (named.with({Value::of_text(owner_.companion(suffix))}); named.step();) triggers.push_back(named.text(0));
  }
  for (const std::string& name : triggers) db_.execute("DROP TRIGGER " + sqlite::qualified(owner_.schema, name));
  db_.execute("DROP VIEW IF EXISTS " + owner_.companion_sql(kSealSuffix));
}

void TableWatch::start(const Dependencies& dependencies, std::span<const Origin> followed) const {
  stop();
  db_.execute("CREATE TABLE IF NOT EXISTS " + log_sql() + "(source, row, steady)");
  require_ordinary_table(db_, owner_.schema, owner_.companion(kLogSuffix));
  std::vector<Heading> headings;
  for (std::size_t i = 0; i < dependencies.tables.size(); ++i) {
    const Origin& table = dependencies.tables[i].origin;
    const bool follows = is_among(followed, table);
    create_triggers(table, i + 1, follows);
    if (!follows) continue;
    const Rowids rowids(db_, table);
    headings.push_back({i + 1, rowids.highest(), !declares_rowid(db_, table) && rowids.continue_from(0)});
  }
  write_headings(headings, dependencies.names_rowid);
  create_seal(db_, owner_, dependencies);
}

void TableWatch::create_triggers(const Origin& table, std::size_t position, bool followed) const {
  const std::string n = std::to_string(position);
  const std::string log = quote(owner_.companion(kLogSuffix));
  const std::string has_room = "(SELECT max(rowid) FROM " + log + ") <= " + std::to_string(kMostNotes);
  const std::string rowid = followed ? catalog::order_of(db_, table).terms.at(0).expression : "";
  const auto is_old = [&](const std::string& row) {
    return row + "." + rowid + " <= (SELECT row FROM " + log + " WHERE source = -" + n + ")";
  };
  const ChangeTriggers triggers(db_, owner_, kLogSuffix, table, [&](const std::string& row) -> ChangeTriggers::Note {
    return {n + ", " + row + "." + rowid + ", NULL", is_old(row)};
  });
  const std::string any_row = n + ", NULL, NULL";
  if (!followed) {
    triggers.create("oninsert" + n, "BEFORE INSERT", triggers.insert({any_row}), has_room);
    triggers.create("onupdate" + n, "BEFORE UPDATE", triggers.insert({any_row}), has_room);
    return triggers.create("ondelete" + n, "BEFORE DELETE", triggers.insert({any_row}), has_room);
  }
  const Collisions collisions(db_, table);
  assert(collisions.opaque_index.empty());
  std::string displaced = triggers.notes_of_displaced(collisions.conditions);
  if (!collisions.defaulted.empty()) displaced += triggers.insert({any_row, join(collisions.defaulted, " OR ")});
  const auto note_new_unless = [&](const std::string& same) {
    return triggers.insert(
        {n + ", NEW." + rowid + ", NULL", "NEW." + rowid + " IS NOT " + same + " AND " + is_old("NEW")});
  };
  // A plain append must not open a table.
  const std::string unnumbered = std::to_string(kUnnumbered);
  const std::string below_mark = "NEW." + rowid + " IS NOT " + unnumbered + " AND " + is_old("NEW") + " AND ";
  triggers.create("oninsert" + n, "BEFORE INSERT", note_new_unless(unnumbered) + displaced,
                  (displaced.empty() ? below_mark : "") + has_room);
  triggers.create("onupdate" + n, "BEFORE UPDATE", triggers.note("OLD") + note_new_unless("OLD." + rowid) + displaced,
                  has_room);
  triggers.create("ondelete" + n, "BEFORE DELETE", triggers.note("OLD"), has_room);
}

void TableWatch::write_headings(const std::vector<Heading>& headings, bool names_rowid) const {
  db_.execute("DELETE FROM " + log_sql());
  db_.execute("INSERT INTO " + log_sql() + "(rowid, source, row) VALUES (?1, 0, ?2)",
              {Value::of_integer(kFirstRowid), Value::of_integer(names_rowid ? 1 : 0)});
  for (const Heading& heading : headings) {
    db_.execute("INSERT INTO " + log_sql() + "(source, row, steady) VALUES (-?1, ?2, ?3)",
                {Value::of_integer(static_cast<std::int64_t>(heading.position)), Value::of_integer(heading.mark),
                 Value::of_integer(heading.steady ? 1 : 0)});
  }
}

std::vector<TableWatch::Heading> TableWatch::read_log(const std::vector<Origin>& tables,
                                                      WatchedChanges& changes) const {
  const std::string damaged = "the table " + owner_.companion(kLogSuffix) + " is missing or damaged";
  std::vector<Heading> headings;
  const std::optional<Origin> log = catalog::locate(db_, owner_.schema, owner_.companion(kLogSuffix));
  sqlite::Statement notes;
  if (log && log->type == "table") notes = db_.prepare("SELECT rowid, source, row, steady FROM " + log_sql());
  if (!notes || !notes.step() || notes.integer(1) != 0) {
    changes.unknown = damaged;
    return headings;
  }
  changes.renumbered = notes.integer(0) != kFirstRowid;
  const bool all_numbers_matter = changes.renumbered && notes.integer(2) != 0;
  std::int64_t entries = 1;
  for (; notes.step(); ++entries) {
    const std::int64_t source = std::max(notes.integer(1), -INT64_MAX);
    const auto position = static_cast<std::size_t>(std::min<std::int64_t>(source < 0 ? -source : source, INT32_MAX));
    const auto heading = std::ranges::find(headings, position, &Heading::position);
    changes.count += source > 0 ? 1 : 0;
    if (position == 0 || position > tables.size()) {
      changes.unknown = damaged;
    } else if (source < 0) {
      headings.push_back({position, notes.integer(2), notes.integer(3) != 0});
      changes.followed.push_back({tables[position - 1], notes.integer(2)});
    } else if (heading == headings.end() || !notes.column(2).is_integer()) {
      changes.unknown = "the table " + tables[position - 1].name + " has changed";
    } else {
      changes.followed[static_cast<std::size_t>(heading - headings.begin())].rows.push_back(notes.integer(2));
    }
  }
  if (entries >= kMostNotes) changes.unknown = "more rows have changed than the log holds";
  for (std::size_t i = 0; changes.renumbered && changes.unknown.empty() && i < tables.size(); ++i) {
    const auto heading = std::ranges::find(headings, i + 1, &Heading::position);
    const bool loses_place =
        heading != headings.end() &&
        !(heading->steady && changes.followed[static_cast<std::size_t>(heading - headings.begin())].rows.empty());
    if ((loses_place || all_numbers_matter) && !declares_rowid(db_, tables[i]))
      changes.unknown = "VACUUM or a dump may have renumbered the rows of " + tables[i].name;
  }
  return headings;
}

WatchedChanges TableWatch::changes() const {
  const SealCheck seal = check_seal(db_, owner_);
  WatchedChanges changes;
  read_log(seal.tables, changes);
  if (!seal.problem.empty()) return {seal.problem, changes.count, {}};
  for (RowChanges& followed : changes.followed) {
    const Rowids rowids(db_, followed.table);
    if (std::max(followed.mark, rowids.highest()) == INT64_MAX)
      changes.unknown = followed.table.name + " has reached the highest rowid, after which SQLite picks them at random";
    followed.appended = rowids.count_above(followed.mark);
    changes.count += followed.appended;
    // No trigger can tell a row that is given this very rowid from one that is appended.
    if (followed.mark >= kUnnumbered && rowids.has_all({&kUnnumbered, 1})) followed.rows.push_back(kUnnumbered);
    std::ranges::sort(followed.rows);
    followed.rows.erase(std::unique(followed.rows.begin(), followed.rows.end()), followed.rows.end());
  }
  return changes;
}

void TableWatch::advance(const WatchedChanges& changes) const {
  assert(changes.unknown.empty());
  WatchedChanges noted;
  std::vector<Heading> headings = read_log(check_seal(db_, owner_).tables, noted);
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const RowChanges& followed = changes.followed.at(i);
    const Rowids rowids(db_, followed.table);
    headings[i].steady = headings[i].steady && rowids.has_all(followed.rows) && rowids.continue_from(followed.mark);
    headings[i].mark = rowids.highest();
  }
  write_headings(headings, !db_.scalar("SELECT 1 FROM " + log_sql() + " WHERE source = 0 AND row").get().is_null());
}

}  // namespace almanac

#include "engine/tracking/log_view.h"

#include <algorithm>
#include <utility>

#include "engine/core/format.h"
#include "engine/tracking/log_triggers.h"
#include "values/serialization.h"
#include "values/text.h"

namespace almanac {
namespace {

NoteKind kind_in(const sqlite::Statement& note) {
  const std::int64_t code = note.integer(0);
  return code < 0 || code > static_cast<int>(NoteKind::kUpdatedElsewhere) ? NoteKind::kAnyRow
                                                                          : static_cast<NoteKind>(code);
}

void get_columns(const sqlite::Statement& row, int first, std::span<Value> values) {
  for (Value& value : values) value = row.column(first++);
}

}  // namespace

std::int64_t schema_version_of(sqlite::Database db, const std::string& schema) {
  return db.scalar("PRAGMA " + quote(schema) + ".schema_version").get().integer();
}

LogView::LogView(sqlite::Database db, const std::string& schema, ReaderPosition at)
    : db_(db), at_(std::move(at)), table_(db, Origin{schema, at_.source, "table"}), log_(db, schema, at_.log) {
  if (at_.ignores_other_columns) table_.ignore_all_but(at_.columns);
}

// The wanted columns, without the key that follows them.
std::size_t LogView::width() const {
  if (at_.columns.size() <= table_.primary_key().size()) throw Damaged("almanac_log_readers lists too few columns");
  return at_.columns.size() - table_.primary_key().size();
}

// The triggers go by the highest mark of all readers.
std::string LogView::from_unread() const {
  const std::string elsewhere = std::to_string(static_cast<int>(NoteKind::kUpdatedElsewhere));
  return " FROM " + log_.sql() + " WHERE id > " + std::to_string(at_.position.value_or(0)) +
         " AND (row ISNULL OR row <= " + std::to_string(at_.mark) + ")" +
         (at_.ignores_other_columns ? " AND kind IS NOT " + elsewhere : "");
}

std::string LogView::is_above(std::int64_t rowid) const {
  return table_.rowid().empty() ? "0" : table_.rowid() + " > " + std::to_string(rowid);
}

std::string LogView::noted_keys(const std::string& among) const {
  if (!at_.followed || !table_.rowid().empty()) return {};
  std::vector<std::string> key;
  for (const std::vector<std::string> noted = places(); width() + key.size() < noted.size();)
    key.push_back("+" + noted[width() + key.size()]);
  return "SELECT " + join(key) + from_unread() + among + " AND " + key[0] + " NOTNULL";
}

std::string LogView::is_noted(const std::string& among) const {
  if (!at_.followed) return "0";
  if (!table_.rowid().empty()) return table_.rowid() + " IN (SELECT row" + from_unread() + among + ")";
  std::vector<std::string> key;
  for (const TrackedTable::KeyTerm& term : table_.primary_key()) key.push_back(quote(term.field->name));
  return "(" + join(key) + ") IN (" + noted_keys(among) + ")";
}

bool LogView::has_many_updates() const {
  return db_.prepare("SELECT 1 FROM " + log_.sql() + " WHERE id > ?1 AND kind = ?2 LIMIT 1 OFFSET ?3 - 1")
      .with({Value::of_integer(at_.position.value_or(0)),
             Value::of_integer(static_cast<std::int64_t>(NoteKind::kUpdatedElsewhere)),
             Value::of_integer(at_.capacity_for_rowids())})
      .step();
}

std::string LogView::read_notes(RowChanges& changes) const {
  if (!at_.position && !at_.followed) return "the table " + at_.source + " has changed";
  const std::int64_t unread = log_.end() - at_.position.value_or(0);
  if (!at_.position || unread >= at_.capacity() || log_.is_full()) {
    changes.notes = at_.position ? unread : at_.capacity();
    return "more rows have changed than the log holds";
  }
  changes.lacks_updates = !at_.ignores_other_columns && unread >= at_.capacity_for_rowids() && has_many_updates();
  bool is_known = at_.checksum == table_.checksum_of_unnumbered();
  for (sqlite::Statement note = db_.prepare("SELECT kind, row" + from_unread()); note.step(); ++changes.notes) {
    is_known = is_known && kind_in(note) != NoteKind::kAnyRow;
    if (!table_.rowid().empty()) changes.rows.push_back(note.integer(1));
  }
  if (changes.notes > 0) {
    changes.is_noted = is_noted();
    changes.noted_keys = noted_keys();
  }
  std::ranges::sort(changes.rows);
  changes.rows.erase(std::unique(changes.rows.begin(), changes.rows.end()), changes.rows.end());
  return is_known && (at_.followed || changes.empty()) ? "" : "the table " + at_.source + " has changed";
}

std::string LogView::read(RowChanges& changes) const {
  changes = {.table = table_.origin(), .columns = at_.columns, .mark = at_.mark};
  if (!table_.rowid().empty()) changes.appended = table_.count(is_above(at_.mark));
  if (std::string unknown = read_notes(changes); !unknown.empty()) return unknown;
  if (std::max(at_.mark, table_.highest_rowid()) == INT64_MAX)
    return at_.source + " has reached the highest rowid, after which SQLite picks them at random";
  if (at_.renumbered() && table_.may_be_renumbered() && !survives_renumbering(changes)) {
    if (at_.columns.empty() || at_.names_rowid) return "VACUUM or a dump may have renumbered the rows of " + at_.source;
    changes.renumbered = true;
    return {};
  }
  return has_kept_columns(changes) ? "" : "a column of " + at_.source + " may have been dropped and added again";
}

// Renumbering closes the gaps, so rows that are appended may then lie below the mark.
bool LogView::survives_renumbering(const RowChanges& changes) const {
  if (at_.names_rowid || changes.notes > 0) return false;
  if (at_.steady || table_.rowid().empty()) return true;
  return !at_.followed && at_.rows <= at_.mark && at_.rows == table_.count();
}

// A row that has been written since may have got its value after the column came back.
bool LogView::has_kept_columns(const RowChanges& changes) const {
  if (at_.filled == 0 || at_.schema_version == schema_version_of(db_, table_.origin().schema)) return true;
  const auto untouched_up_to = [&](std::int64_t top) { return "NOT " + is_above(top) + " AND NOT " + is_noted(); };
  return table_.is_filled_from(static_cast<std::size_t>(at_.filled),
                               untouched_up_to(at_.steady ? at_.mark : lowest_top(changes))) ||
         !table_.has_row(untouched_up_to(at_.mark));
}

// The lowest that the highest rowid may have been since. Rows above it may have been appended with no note.
std::int64_t LogView::lowest_top(const RowChanges& changes) const {
  std::int64_t top = at_.mark;
  if (!std::ranges::binary_search(changes.rows, top)) return top;
  const std::string from_removals = from_unread() + " AND bound NOTNULL";
  if (!db_.prepare("SELECT 1" + from_removals + " AND row = " + std::to_string(top)).step()) return top;
  sqlite::Statement gone = db_.prepare("SELECT row, bound" + from_removals + " ORDER BY row DESC");
  while (gone.step() && gone.integer(0) >= top) top = std::min(top, gone.integer(1));
  return top;
}

void LogView::each_change(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const {
  if (changes.notes > 0) each_old(visit);
  if (!changes.empty()) each_present(changes, visit);
}

// Under PRAGMA recursive_triggers, REPLACE goes on to fire the DELETE trigger for the row that it has displaced.
void LogView::each_old(const std::function<void(RowEvent, Row)>& visit) const {
  std::vector<Value> values(at_.columns.size());
  std::string displaced;
  std::string identity;
  sqlite::Statement note = db_.prepare("SELECT kind, row, " + join(places()) + from_unread() + " ORDER BY id");
  while (note.step()) {
    const NoteKind kind = kind_in(note);
    get_columns(note, 2, values);
    identity.clear();
    Serializer(identity).value(note.column(1));
    for (const Value key : Row(values).subspan(width())) Serializer(identity).value(key);
    const bool is_replacement = kind == NoteKind::kDeleted && identity == displaced;
    displaced = kind == NoteKind::kDisplaced ? identity : "";
    if (kind == NoteKind::kWritten || is_replacement) continue;
    visit(kind == NoteKind::kDeleted ? RowEvent::kDeleted : RowEvent::kOverwritten, Row(values).first(width()));
  }
}

void LogView::each_present(const RowChanges& changes, const std::function<void(RowEvent, Row)>& visit) const {
  std::vector<Value> values(width());
  std::vector<std::string> wanted;
  for (std::size_t i = 0; i < width(); ++i) wanted.push_back(quote(at_.columns[i]));
  const auto give = [&](const std::string& condition) {
    for (auto row = db_.prepare("SELECT " + join(wanted) + " FROM " + table_.sql() + " WHERE " + condition);
         row.step();) {
      get_columns(row, 0, values);
      visit(RowEvent::kPresent, values);
    }
  };
  if (changes.renumbered) return give("1");
  // A row that takes the place of a deleted one has a note of its own, or lies above the lowest top.
  if (changes.notes > 0) give(is_noted(" AND kind IS NOT " + std::to_string(static_cast<int>(NoteKind::kDeleted))));
  if (!table_.rowid().empty()) give(is_above(lowest_top(changes)));
}

std::vector<std::int64_t> LogView::notes_of(const std::function<bool(Row)>& is_erased) const {
  std::vector<std::int64_t> ids;
  std::vector<Value> values(width());
  for (auto note = db_.prepare("SELECT id, " + join(places()) + " FROM " + log_.sql() + " WHERE id > 0");
       note.step();) {
    get_columns(note, 1, values);
    if (is_erased(values)) ids.push_back(note.integer(0));
  }
  return ids;
}

ReaderPosition LogView::moved_on() const {
  ReaderPosition now = at_;
  now.position = log_.end();
  now.mark = table_.highest_rowid();
  now.checksum = table_.checksum_of_unnumbered();
  now.schema_version = schema_version_of(db_, table_.origin().schema);
  return now;
}

ReaderPosition LogView::at_end(std::optional<std::int64_t> rows) const {
  ReaderPosition now = moved_on();
  now.rows = rows ? *rows : table_.count();
  now.churn = 0;
  now.steady = !table_.rowid().empty() && now.rows == std::max<std::int64_t>(now.mark, 0) &&
               !table_.has_row(table_.rowid() + " < 1");
  now.filled = static_cast<std::int64_t>(table_.last_filled_column("1", 0));
  return now;
}

// Looking at the whole table is left until a good part of it has changed, so that its cost is spread.
ReaderPosition LogView::after(const RowChanges& changes) const {
  const std::int64_t churn = at_.churn + changes.notes + changes.appended;
  if (changes.renumbered || changes.lacks_updates || churn > at_.rows / 4) return at_end();
  ReaderPosition now = moved_on();
  now.churn = churn;
  now.steady = at_.steady && now.mark >= at_.mark && changes.appended == now.mark - at_.mark &&
               !table_.has_row(table_.rowid() + " < 1") &&
               (changes.rows.empty() || table_.count(is_noted()) == std::ssize(changes.rows));
  auto filled = static_cast<std::size_t>(at_.filled);
  if (changes.notes > 0) filled = table_.last_filled_column(is_noted(), filled);
  now.filled = static_cast<std::int64_t>(table_.last_filled_column(is_above(lowest_top(changes)), filled));
  return now;
}

}  // namespace almanac

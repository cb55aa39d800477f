#include "engine/tracking/log_triggers.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "values/text.h"

namespace almanac {
namespace {

struct TriggerSql {
  std::string when;
  std::string body;
};

// A `row` is OLD, NEW, or `held` for one that the table holds. SQLite opens a temporary table for each INSERT ...
// SELECT in a body, so WHEN keeps as many rows away from that as it can.
class TriggerWriter {
 public:
  TriggerWriter(const std::string& log, const TrackedTable& table, std::span<const std::string> columns)
      : log_(quote(log)),
        table_(table),
        rowid_(table.rowid()),
        columns_(columns),
        notes_values_(!std::ranges::all_of(columns, &std::string::empty)) {}

  TriggerSql on_any_change() const { return {has_room("1"), any_row("1")}; }

  // A plain append opens no table.
  TriggerSql on_insert() const {
    if (rowid_.empty()) return {has_room("1"), note(NoteKind::kWritten, "NEW") + displaced("1", "1")};
    const std::string is_numbered = "NEW." + rowid_ + " IS NOT " + std::to_string(kUnnumbered);
    const std::string rest = displaced(is_numbered, "1");
    if (table_.unique_keys().empty())
      return {is_numbered + " AND " + has_room("NEW." + rowid_ + " <= row"), note(NoteKind::kWritten, "NEW") + rest};
    return {"(" + is_numbered + " AND " + is_old("NEW") + or_collides("1") + ") AND " + has_room("1"),
            note_if(is_numbered, code(NoteKind::kWritten), "NEW") + rest};
  }

  TriggerSql on_update() const {
    TrackedTable::UniqueKey spelled = table_.primary_key();
    for (TrackedTable::KeyTerm& term : spelled) term.collation = "BINARY";
    const std::string moves = "NOT (" + same_row(spelled, "OLD", "NEW") + ")";
    const std::string is_other = "NOT (" + same_row(table_.primary_key(), "held", "OLD") + ")";
    const std::string bound = "CASE WHEN " + moves + " THEN " + next_lower("OLD") + " END";
    const std::string rest = note_if(moves, code(NoteKind::kWritten), "NEW") + displaced(moves, is_other);
    if (!notes_values_) return {has_room("1"), note_if("1", code(NoteKind::kUpdated), "OLD", bound) + rest};
    const std::string matters = moves + or_values_change();
    const std::string kind = "CASE WHEN " + matters + " THEN " + code(NoteKind::kUpdated) + " ELSE " +
                             code(NoteKind::kUpdatedElsewhere) + " END";
    const std::string count_down =
        "UPDATE " + log_ + " SET kind = kind - 1 WHERE id = 0 AND NOT (" + matters + ") AND " + is_old("OLD") + "; ";
    return {has_room("kind > 0 OR " + matters + or_collides(is_other)),
            note_if("1", kind, "OLD", bound) + count_down + rest};
  }

  TriggerSql on_delete() const {
    return {has_room(rowid_.empty() ? "1" : "OLD." + rowid_ + " <= row"),
            note(NoteKind::kDeleted, "OLD", next_lower("OLD"))};
  }

 private:
  static std::string code(NoteKind kind) { return std::to_string(static_cast<int>(kind)); }

  // `condition` sees the columns of the heading.
  std::string has_room(const std::string& condition) const {
    return "EXISTS (SELECT 1 FROM " + log_ + " WHERE id = 0 AND (" + condition + ") AND (SELECT max(id) FROM " + log_ +
           ") < bound)";
  }
  std::string is_old(const std::string& row) const {
    return rowid_.empty() ? "1" : row + "." + rowid_ + " <= (SELECT row FROM " + log_ + " WHERE id = 0)";
  }
  std::string table_as(const std::string& alias) const { return quote(table_.origin().name) + " AS " + alias; }

  // As the table will have it.
  static std::string cell(const std::string& row, const TrackedTable::TableField& field) {
    const std::string given = row + "." + quote(field.name);
    const bool defaults = row == "NEW" && field.replaces_null && !field.default_value.empty();
    return defaults ? "coalesce(" + given + ", " + field.default_value + ")" : given;
  }

  static std::string agree(const TrackedTable::UniqueKey& key, const std::string& one, const std::string& other) {
    std::vector<std::string> terms;
    for (const TrackedTable::KeyTerm& term : key)
      terms.push_back(cell(one, *term.field) + " = " + cell(other, *term.field) + " COLLATE " + quote(term.collation));
    return join(terms, " AND ");
  }

  std::string same_row(const TrackedTable::UniqueKey& key, const std::string& one, const std::string& other) const {
    return rowid_.empty() ? agree(key, one, other) : one + "." + rowid_ + " IS " + other + "." + rowid_;
  }

  // Where SQLite would go on numbering, if this row were the highest. It is looked for only where values are noted:
  // a trigger that names its table fails once that is renamed under PRAGMA legacy_alter_table.
  std::string next_lower(const std::string& row) const {
    if (rowid_.empty()) return "NULL";
    if (!notes_values_) return std::to_string(INT64_MIN);
    return "(SELECT coalesce(max(below." + rowid_ + "), " + std::to_string(INT64_MIN) + ") FROM " + table_as("below") +
           " WHERE below." + rowid_ + " < " + row + "." + rowid_ + ")";
  }

  // Of a new row only the key is noted: its other values are not final yet.
  std::string value(const std::string& row, const std::string& column) const {
    if (row != "NEW") return row + "." + quote(column);
    for (const TrackedTable::KeyTerm& term : table_.primary_key()) {
      if (term.field->name == column) return cell(row, *term.field);
    }
    return "NULL";
  }

  std::string or_values_change() const {
    std::string terms;
    for (const std::string& column : columns_) {
      if (column.empty()) continue;
      const std::string before = "OLD." + quote(column);
      const std::string after = "NEW." + quote(column);
      terms +=
          " OR " + before + " IS NOT " + after + " COLLATE BINARY OR typeof(" + before + ") <> typeof(" + after + ")";
    }
    return terms;
  }

  // The trigger outlives the key's index, and must not stop DROP COLUMN then. So the key's names can fall back on a
  // query around `expression`.
  static std::string outliving(const TrackedTable::UniqueKey& key, const std::string& expression) {
    if (!key[0].can_be_dropped) return expression;
    std::vector<std::string> blanks;
    for (const TrackedTable::KeyTerm& term : key) blanks.push_back("NULL AS " + quote(term.field->name));
    return "(SELECT (SELECT " + expression + " FROM (SELECT " + join(blanks) + ") AS rival) FROM (SELECT " +
           join(blanks) + ") AS `new`)";
  }

  // That column of the row with which NEW collides in the key, or NULL.
  std::string of_rival(const TrackedTable::UniqueKey& key, const std::string& column) const {
    return outliving(
        key, "(SELECT rival." + column + " FROM " + table_as("rival") + " WHERE " + agree(key, "rival", "NEW") + ")");
  }

  std::string is_rival(const TrackedTable::UniqueKey& key) const {
    if (!key[0].can_be_dropped) return agree(key, "held", "NEW");
    if (!rowid_.empty()) return "held." + rowid_ + " = " + of_rival(key, rowid_);
    std::vector<std::string> terms;
    for (const TrackedTable::KeyTerm& term : table_.primary_key()) {
      const std::string column = quote(term.field->name);
      terms.push_back("held." + column + " = " + of_rival(key, column) + " COLLATE " + quote(term.collation));
    }
    return join(terms, " AND ");
  }

  // Will REPLACE put a default into the key that no trigger can work out? Empty if it never does.
  static std::string is_unknown(const TrackedTable::UniqueKey& key) {
    std::vector<std::string> terms;
    for (const TrackedTable::KeyTerm& term : key) {
      if (term.field->replaces_null && term.field->default_value.empty())
        terms.push_back("NEW." + quote(term.field->name) + " IS NULL");
    }
    return terms.empty() ? "" : outliving(key, join(terms, " OR "));
  }

  // `is_other` says that `held` is not the row being written.
  std::string or_collides(const std::string& is_other) const {
    std::string terms;
    for (const TrackedTable::UniqueKey& key : table_.unique_keys()) {
      if (const std::string unknown = is_unknown(key); !unknown.empty()) terms += " OR " + unknown;
      terms += " OR EXISTS (SELECT 1 FROM " + table_as("held") + " WHERE " + is_rival(key) + " AND " + is_other + ")";
    }
    return terms;
  }

  std::string any_row(const std::string& condition) const {
    return "INSERT INTO " + log_ + "(kind) SELECT " + code(NoteKind::kAnyRow) + " WHERE " + condition + "; ";
  }

  // The start of the INSERT, and its values.
  std::pair<std::string, std::string> parts_of_note(const std::string& kind, const std::string& row,
                                                    const std::string& bound) const {
    std::vector<std::string> names{"kind", "row", "bound"};
    std::vector<std::string> cells{kind, rowid_.empty() ? "NULL" : row + "." + rowid_, bound};
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      if (columns_[place].empty()) continue;
      names.push_back("value" + std::to_string(place + 1));
      cells.push_back(value(row, columns_[place]));
    }
    return {"INSERT INTO " + log_ + "(" + join(names) + ")", join(cells)};
  }

  std::string note(NoteKind kind, const std::string& row, const std::string& bound = "NULL") const {
    const auto [insert, cells] = parts_of_note(code(kind), row, bound);
    return insert + " VALUES (" + cells + "); ";
  }

  std::string note_if(const std::string& condition, const std::string& kind, const std::string& row,
                      const std::string& bound = "NULL") const {
    const auto [insert, cells] = parts_of_note(kind, row, bound);
    return insert + " SELECT " + cells + (row == "held" ? " FROM " + table_as(row) : "") + " WHERE " + condition +
           " AND " + is_old(row) + "; ";
  }

  // `has_own_rowid` says that NEW may collide by its rowid.
  std::string displaced(const std::string& has_own_rowid, const std::string& is_other) const {
    std::string notes;
    const auto add = [&](const std::string& collides) {
      notes += note_if(collides + " AND " + is_other, code(NoteKind::kDisplaced), "held", next_lower("held"));
    };
    if (!rowid_.empty() && notes_values_) add(has_own_rowid + " AND " + same_row({}, "held", "NEW"));
    for (const TrackedTable::UniqueKey& key : table_.unique_keys()) {
      if (const std::string unknown = is_unknown(key); !unknown.empty()) notes += any_row(unknown);
      add(is_rival(key));
    }
    return notes;
  }

  std::string log_;
  const TrackedTable& table_;
  const std::string& rowid_;
  std::span<const std::string> columns_;
  bool notes_values_;
};

}  // namespace

void create_log_triggers(sqlite::Database db, const std::string& log, const TrackedTable& table,
                         std::span<const std::string> columns) {
  const TriggerWriter writer(log, table, columns);
  // A trigger that names its own schema makes its file fail to ATTACH under another name.
  const auto create = [&](const std::string& event, const TriggerSql& sql) {
    db.execute("CREATE TRIGGER " + sqlite::qualified(table.origin().schema, log + "_" + to_lower(event)) + " BEFORE " +
               event + " ON " + quote(table.origin().name) + " WHEN " + sql.when + " BEGIN " + sql.body + "END");
  };
  const bool tells_rows = table.obstacle().empty();
  create("INSERT", tells_rows ? writer.on_insert() : writer.on_any_change());
  create("UPDATE", tells_rows ? writer.on_update() : writer.on_any_change());
  create("DELETE", tells_rows ? writer.on_delete() : writer.on_any_change());
}

}  // namespace almanac

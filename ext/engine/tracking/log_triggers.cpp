#include "engine/tracking/log_triggers.h"

#include <algorithm>
#include <vector>

#include "values/text.h"

namespace almanac {
namespace {

// Writes the statements of the triggers. A `row` is OLD, NEW, or `held` for one that the table holds.
class TriggerWriter {
 public:
  TriggerWriter(const std::string& log, const TrackedTable& table, std::span<const std::string> columns)
      : log_(quote(log)),
        table_(table),
        rowid_(table.rowid()),
        columns_(columns),
        notes_values_(!std::ranges::all_of(columns, &std::string::empty)) {}

  std::string has_room() const { return "(SELECT max(id) FROM " + log_ + ") < " + heading("bound"); }

  std::string any_row(const std::string& condition = "1") const {
    return "INSERT INTO " + log_ + "(kind) SELECT " + code(NoteKind::kAnyRow) + " WHERE " + condition + "; ";
  }

  // A plain append must not open a table.
  std::string insert_matters() const {
    return rowid_.empty() || !table_.unique_keys().empty() ? "" : is_numbered() + " AND " + is_old("NEW") + " AND ";
  }

  std::string on_insert() const { return written(is_numbered()) + displaced(is_numbered(), "1"); }

  std::string on_update() const {
    TrackedTable::UniqueKey spelled = table_.primary_key();
    for (TrackedTable::KeyTerm& term : spelled) term.collation = "BINARY";
    const std::string moves = "NOT (" + same_row(spelled, "OLD", "NEW") + ")";
    const std::string bound = "CASE WHEN " + moves + " THEN " + next_lower("OLD") + " END";
    return note(NoteKind::kUpdated, "OLD", bound, "1") + written(moves) +
           displaced(moves, "NOT (" + same_row(table_.primary_key(), "held", "OLD") + ")");
  }

  std::string on_delete() const { return note(NoteKind::kDeleted, "OLD", next_lower("OLD"), "1"); }

 private:
  static std::string code(NoteKind kind) { return std::to_string(static_cast<int>(kind)); }
  std::string heading(const std::string& column) const {
    return "(SELECT " + column + " FROM " + log_ + " WHERE id = 0)";
  }
  std::string is_old(const std::string& row) const {
    return rowid_.empty() ? "1" : row + "." + rowid_ + " <= " + heading("row");
  }
  std::string is_numbered() const {
    return rowid_.empty() ? "1" : "NEW." + rowid_ + " IS NOT " + std::to_string(kUnnumbered);
  }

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
    return "(SELECT coalesce(max(below." + rowid_ + "), " + std::to_string(INT64_MIN) + ") FROM " +
           quote(table_.origin().name) + " AS below WHERE below." + rowid_ + " < " + row + "." + rowid_ + ")";
  }

  // Of a new row only the key is noted: its other values are not final yet.
  std::string value(const std::string& row, const std::string& column) const {
    if (row != "NEW") return row + "." + quote(column);
    for (const TrackedTable::KeyTerm& term : table_.primary_key()) {
      if (term.field->name == column) return cell(row, *term.field);
    }
    return "NULL";
  }

  std::string note(NoteKind kind, const std::string& row, const std::string& bound,
                   const std::string& condition) const {
    std::vector<std::string> names{"kind", "row", "bound"};
    std::vector<std::string> cells{code(kind), rowid_.empty() ? "NULL" : row + "." + rowid_, bound};
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      if (columns_[place].empty()) continue;
      names.push_back("value" + std::to_string(place + 1));
      cells.push_back(value(row, columns_[place]));
    }
    const std::string from = row == "held" ? " FROM " + quote(table_.origin().name) + " AS held" : "";
    return "INSERT INTO " + log_ + "(" + join(names) + ") SELECT " + join(cells) + from + " WHERE " + condition +
           " AND " + is_old(row) + "; ";
  }

  std::string written(const std::string& condition) const { return note(NoteKind::kWritten, "NEW", "NULL", condition); }

  // `has_own_rowid` says that NEW may collide by its rowid, and `is_other` that `held` is not the row being written.
  std::string displaced(const std::string& has_own_rowid, const std::string& is_other) const {
    std::string notes;
    const auto add = [&](const std::string& collides) {
      notes += note(NoteKind::kDisplaced, "held", next_lower("held"), collides + " AND " + is_other);
    };
    if (!rowid_.empty() && notes_values_) add(has_own_rowid + " AND " + same_row({}, "held", "NEW"));
    for (const TrackedTable::UniqueKey& key : table_.unique_keys()) {
      for (const TrackedTable::KeyTerm& term : key) {
        if (term.field->replaces_null && term.field->default_value.empty())
          notes += any_row("NEW." + quote(term.field->name) + " IS NULL");
      }
      add(agree(key, "held", "NEW"));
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
  const auto create = [&](const std::string& event, const std::string& matters, const std::string& body) {
    db.execute("CREATE TRIGGER " + sqlite::qualified(table.origin().schema, log + "_" + to_lower(event)) + " BEFORE " +
               event + " ON " + quote(table.origin().name) + " WHEN " + matters + writer.has_room() + " BEGIN " + body +
               "END");
  };
  if (!table.obstacle().empty()) {
    for (const char* event : {"INSERT", "UPDATE", "DELETE"}) create(event, "", writer.any_row());
    return;
  }
  create("INSERT", writer.insert_matters(), writer.on_insert());
  create("UPDATE", "", writer.on_update());
  create("DELETE", "", writer.on_delete());
}

}  // namespace almanac

#include "history/redefinition.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "history/history_writer.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::history {
namespace {

const Attribute* attribute_named(const Dimension& dimension, const std::string& name) {
  const auto found =
      std::ranges::find_if(dimension.attributes, [&](const auto& it) { return same_name(it.name, name); });
  return found == dimension.attributes.end() ? nullptr : &*found;
}

// What would make the stored rows mean something else; or nothing.
std::string change_of_meaning(const Dimension& before, const Dimension& after) {
  const auto same_column = [&](std::size_t a, std::size_t b) {
    return same_name(before.attributes[a].name, after.attributes[b].name);
  };
  if (!std::ranges::equal(before.key_by_name, after.key_by_name, same_column))
    return "business_key is (" + join(before.key_names()) + "), and (" + join(after.key_names()) +
           ") would alter the keys";
  if (before.encoding != after.encoding)
    return "the versions are stored with time_format=" + keyword(before.encoding) + ", and another would misread them";
  if (before.partial_rows && !after.partial_rows)
    return "its rows were loaded with partial_rows=true, and without that their NULLs would be misread";
  return {};
}

bool holds_values(HistoryTables& tables, const std::string& name) {
  const auto holds = [&](const std::string& table) {
    const std::string column = quote(table == tables.versions ? name : logged_name(name));
    return tables.any("SELECT 1 FROM " + table + " WHERE " + column + " IS NOT NULL");
  };
  return std::ranges::any_of(std::array{tables.versions, tables.events, tables.old_versions, tables.old_events}, holds);
}

// Under type1 the next load would write the NULL into every version.
[[noreturn]] void refuse_dropping(const Attribute& attribute, const Dimension& after) {
  const bool is_of_key = attribute.role == AttributeRole::kType0 || attribute.role == AttributeRole::kType1;
  throw Error("the stored values of " + attribute.name + " would be lost; keep it in " +
              (is_of_key ? "type0" : "type2") + ", with NULL AS " + attribute.name +
              " in a query as input if the source no longer has it" +
              (after.timed_rows ? ", and let that query leave out the rows that were loaded before" : ""));
}

void require_no_loss(HistoryTables& tables, const Dimension& after) {
  const Dimension& before = tables.dimension();
  for (const Attribute& attribute : before.attributes) {
    const std::string column = quote(attribute.name);
    const Attribute* kept = attribute_named(after, attribute.name);
    if (kept == nullptr && holds_values(tables, attribute.name)) refuse_dropping(attribute, after);
    if (kept == nullptr || kept->role == attribute.role || kept->role == AttributeRole::kType2) continue;
    if (tables.any("SELECT 1 FROM " + tables.versions + " GROUP BY " + tables.names(before.key).substr(2) +
                   " HAVING count(DISTINCT quote(" + column + ")) > 1")) {
      throw Error(attribute.name +
                  " differs between the versions of a business key, and those values would be lost; "
                  "list it in type2");
    }
  }
}

// A row that made no version may have left out such a value, or hold one that no version shows.
void align_events(HistoryTables& tables, const AttributeList& changed_roles) {
  if (changed_roles.empty() || !tables.any("SELECT 1 FROM " + tables.events)) return;
  const int width = static_cast<int>(tables.all_attributes().size());
  std::vector<std::string> marks;
  for (const std::size_t i : changed_roles) marks.push_back("?" + std::to_string(i + 1));
  sqlite::Statement update = tables.db().prepare(
      "UPDATE " + tables.events + " SET (" + tables.logged_names(changed_roles).substr(2) + ") = (" + join(marks) +
      ") WHERE `:layer` IN (0, 4) AND `:key` = ?" + std::to_string(width + 1) + " AND `:time` >= ? AND `:time` < ?");
  sqlite::Statement versions = tables.db().prepare(tables.select_versions() + " FROM " + tables.versions + " AS v");
  FieldEncoder encoder;
  while (versions.step()) {
    const Version version = tables.version_at(versions);
    update.with(version.values).bind(width + 1, Value::of_blob(tables.dimension().identity(version.values, encoder)));
    update.bind(width + 2, stored_instant(version.from.instant))
        .bind(width + 3, stored_instant(version.to.instant))
        .run();
  }
}

}  // namespace

void adapt_tables(sqlite::Database db, const Identity& table, const HistoryDefinition& before,
                  const HistoryDefinition& after) {
  HistoryWriter old(db, table, before, StoredTimelines::Visits::kOnce);
  HistoryTables tables(db, table, after);
  old.tables.migrate();
  if (const std::string problem = change_of_meaning(before.dimension, after.dimension); !problem.empty()) {
    if (!old.log.is_unused()) throw Error(problem + "; keep it as it is, or load a new history");
    old.tables.drop();
    return tables.create();
  }
  require_no_loss(old.tables, after.dimension);

  tables.check();
  std::vector<std::string> added;
  AttributeList changed_roles;
  for (const std::size_t i : tables.event_attributes()) {
    const Attribute& attribute = after.dimension.attributes[i];
    const Attribute* known = attribute_named(before.dimension, attribute.name);
    if (known != nullptr && known->role != attribute.role) changed_roles.push_back(i);
    if (known != nullptr) continue;
    tables.add_column(after.columns[1 + i]);
    added.push_back(attribute.name);
  }
  align_events(tables, changed_roles);
  // The next edit of each key notes them again.
  tables.execute("DELETE FROM " + tables.events + " WHERE `:layer` = ?1", {stored_layer(EventLayer::kOuterRows)});
  if (before.dimension.snapshots && !after.dimension.snapshots) {
    tables.execute("UPDATE " + tables.events + " SET `:kind` = ?1 WHERE `:kind` = ?2",
                   {Value::of_integer(static_cast<int>(KeyEvent::Kind::kVoid)),
                    Value::of_integer(static_cast<int>(KeyEvent::Kind::kAbsent))});
  }
  LoadLog(tables, after.keep_loads).note_redefinition(added);
}

}  // namespace almanac::history

#include "engine/query/query_table.h"

#include <algorithm>
#include <utility>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac {
namespace {

bool is_strict(sqlite::Database db, const Origin& table) {
  sqlite::Statement listed = catalog::pragma(db, table.schema, "table_list", table.name);
  return listed.step() && listed.integer(5) != 0;
}

}  // namespace

QueryTable::QueryTable(sqlite::Database db, Origin table, std::string its_alias)
    : origin(std::move(table)), alias(std::move(its_alias)), relation(catalog::relation_of(db, origin)) {
  std::vector<std::string> names;
  std::vector<std::size_t> of_any_type;
  for (sqlite::Statement info = catalog::pragma(db, origin.schema, "table_xinfo", origin.name); info.step();) {
    if (info.integer(5) > 0) primary_key.push_back(names.size());
    if (same_name(info.text(2), "ANY")) of_any_type.push_back(names.size());
    names.push_back(info.text(1));
    columns.push_back({.name = names.back(), .hidden = info.integer(6) == 1});
    relation.columns.push_back(quote(names.back()));
  }
  if (names.empty() || (!is_operator() && relation.input_order.empty()))
    throw Error("the columns of " + origin.name + " are in doubt");
  catalog::describe_table(db, origin, names, columns);
  for (const std::size_t column : of_any_type) columns[column].type = is_strict(db, origin) ? "BLOB" : "NUMERIC";
  if (relation.kind != Relation::Kind::kRowidTable) return;
  if (primary_key.size() == 1 && same_name(columns[primary_key[0]].type, "INTEGER")) {
    has_rowid_alias = true;
    for (sqlite::Statement index = catalog::pragma(db, origin.schema, "index_list", origin.name); index.step();)
      has_rowid_alias &= index.text(3) != "pk";
  }
  columns.push_back({.name = relation.input_order, .type = "INTEGER"});
  relation.columns.push_back(relation.input_order);
}

bool QueryTable::is_rowid(std::size_t column) const {
  return relation.kind == Relation::Kind::kRowidTable &&
         (column + 1 == columns.size() || (has_rowid_alias && column == primary_key[0]));
}

std::optional<std::uint64_t> QueryTable::most_rows(sqlite::Database db) const {
  if (relation.kind != Relation::Kind::kRowidTable) return std::nullopt;
  const std::string rowids = "SELECT " + relation.input_order + " FROM " + relation.from + " ORDER BY 1";
  sqlite::Statement ends = db.prepare("SELECT (" + rowids + "), (" + rowids + " DESC)");
  if (!ends.step() || ends.column(0).is_null()) return 0;
  constexpr std::uint64_t kBeyondAnyFile = std::uint64_t{1} << 48;
  return std::min(static_cast<std::uint64_t>(ends.integer(1)) - static_cast<std::uint64_t>(ends.integer(0)),
                  kBeyondAnyFile) +
         1;
}

}  // namespace almanac

#include "history/definition.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "engine/bind/catalog.h"
#include "history/version_tables.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::history {
namespace {

constexpr std::array<std::pair<const char*, Role>, 4> kRoleOptions{
    {{"business_key", Role::kBusinessKey}, {"type0", Role::kType0}, {"type1", Role::kType1}, {"type2", Role::kType2}}};

// By input column.
std::map<std::size_t, Role> listed_roles(const Options& options, Input& input) {
  std::map<std::size_t, Role> roles;
  const Option& business_key = options.required("business_key");
  for (const auto& [name, role] : kRoleOptions) {
    for (const std::size_t column : input.columns(options.find(name))) {
      if (roles.emplace(column, role).second) continue;
      options.required(name).fail("the column " + input[column].name + " is already listed; give it one role");
    }
    if (roles.empty()) business_key.fail("it is empty; name the columns that identify a row");
  }
  return roles;
}

// The input may be dropped and made again with other types, but the stored columns keep theirs.
Column stored_form(Column column, const BindContext& context) {
  if (context.mode() != BindContext::Mode::kStored) return column;
  const sqlite::Database db = context.connection().db();
  const Identity& table = context.identity();
  const char* type = nullptr;
  const char* collation = nullptr;
  const int code = sqlite3_table_column_metadata(db.handle(), table.schema.c_str(),
                                                 table.companion(VersionTables::kVersions).c_str(), column.name.c_str(),
                                                 &type, &collation, nullptr, nullptr, nullptr);
  if (code == SQLITE_ERROR) return column;
  db.check(code);
  column.type = type != nullptr ? type : "";
  column.collation = same_name(collation, "NOCASE")  ? Collation::kNoCase
                     : same_name(collation, "RTRIM") ? Collation::kRTrim
                                                     : Collation::kBinary;
  return column;
}

bool has_real_affinity(const Column& column) {
  const std::string type = to_upper(column.type);
  const auto has = [&](const char* part) { return type.find(part) != std::string::npos; };
  return column.affinity() == Affinity::kNumeric && !has("INT") && (has("REAL") || has("FLOA") || has("DOUB"));
}

}  // namespace

OptionList history_options() {
  return OptionList{
             {"input", "The table, view or query that each load reads"},
             {"business_key", "The columns that identify a member of the dimension"},
             {"type0", "Columns that keep their first value"},
             {"type1", "Columns whose change is written into all versions"},
             {"type2", "Columns whose change opens a version"},
             {"deletes", "What a business key that has left the input gets: keep (default) or close"},
             {"backdate_first", "Leave valid_from of a business key's first version NULL"},
             {"updated_at", "The column with each row's own time; a business key may then have several rows"},
         } +
         time_options() + common_options();
}

Definition define_history(BindContext& context) {
  const Options& options = context.options();
  Input& input = context.input(options.required("input"));
  Definition definition{.input = &input, .input_columns = input.all_columns(), .format = time_format(options)};
  Dimension& dimension = definition.dimension;
  dimension.close_deleted = options.choice<bool>("deletes", {{"keep", false}, {"close", true}}, false);
  dimension.backdate_first = options.boolean("backdate_first", false);
  dimension.encoding = definition.format.encoding;

  std::map<std::size_t, Role> roles = listed_roles(options, input);
  std::vector<InputColumn> time_sources;
  if (const Option* option = options.find("updated_at")) {
    const std::size_t column = input.column(*option);
    if (roles.emplace(column, Role::kUpdatedAt).first->second == Role::kBusinessKey) {
      option->fail("it is part of the business key; take it out of business_key");
    }
    definition.updated_at = std::ranges::find(definition.input_columns, column) - definition.input_columns.begin();
    dimension.timed_rows = true;
    time_sources = {{&input, column}};
  }

  definition.columns.push_back({"version_key", "INTEGER"});
  for (const std::size_t position : definition.input_columns) {
    Column column = stored_form({input[position].name, input[position].type, input[position].collation}, context);
    if (!roles.contains(position)) {
      throw Error("the input's column " + column.name +
                  " is under no type; list it in type0, type1 or type2, or leave it out of the input");
    }
    dimension.attributes.push_back(
        {column.name, roles[position], column.collation, column.affinity(), has_real_affinity(column)});
    column.sources = {{&input, position}};
    definition.columns.push_back(std::move(column));
  }
  const char* time_type = dimension.encoding == TimeEncoding::kText ? "TEXT" : "NUMERIC";
  definition.columns.push_back({.name = "valid_from", .type = time_type, .sources = time_sources});
  definition.columns.push_back({.name = "valid_to", .type = time_type, .sources = time_sources});
  definition.columns.push_back({"is_current", "INTEGER"});
  return definition;
}

void require_no_new_column(sqlite::Database db, const Definition& definition) {
  const Input& input = *definition.input;
  const std::optional<Origin>& origin = input.origin();
  if (!origin) return;
  for (const Column& column : catalog::columns(db, sqlite::qualified(origin->schema, origin->name))) {
    const auto is_it = [&](std::size_t known) { return same_name(input.source_name(known), column.name); };
    if (std::ranges::any_of(definition.input_columns, is_it)) continue;
    throw Error("the input's new column " + column.name +
                " is under no type; drop it, or copy the versions into a history that lists it or leaves it out");
  }
}

}  // namespace almanac::history

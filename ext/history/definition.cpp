#include "history/definition.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>

#include "engine/bind/ordering.h"
#include "engine/catalog/catalog.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::history {
namespace {

constexpr std::array<std::pair<const char*, AttributeRole>, 4> kRoleOptions{
    {{"business_key", AttributeRole::kBusinessKey},
     {"type0", AttributeRole::kType0},
     {"type1", AttributeRole::kType1},
     {"type2", AttributeRole::kType2}}};

// By input column.
std::map<std::size_t, AttributeRole> listed_roles(const Options& options, Input& input) {
  std::map<std::size_t, AttributeRole> roles;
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

// Options that name a column, which then needs no type. Returns the columns that are read after the attributes.
std::vector<std::size_t> read_row_columns(const Options& options, Input& input,
                                          std::map<std::size_t, AttributeRole>& roles, Dimension& dimension) {
  dimension.order = sort_terms(options.find("order_by"), input, options);
  std::vector<std::size_t> columns(dimension.order.size());
  std::ranges::transform(dimension.order, columns.begin(), &SortTerm::column);
  if (const Option* option = options.find("deleted")) {
    columns.push_back(input.column(*option));
    if (roles.contains(columns.back())) option->fail("it is also listed under a role; take it out of that list");
    dimension.marks_deleted = true;
  }
  if (const Option* option = options.find("updated_at")) {
    const std::size_t column = input.column(*option);
    if (roles.emplace(column, AttributeRole::kUpdatedAt).first->second == AttributeRole::kBusinessKey)
      option->fail("it is part of the business key; take it out of business_key");
    if (dimension.marks_deleted && column == columns.back())
      option->fail("deleted names the same column; give each its own");
    dimension.timed_rows = true;
  }
  return columns;
}

void read_rules(const Options& options, HistoryDefinition& definition) {
  Dimension& dimension = definition.dimension;
  dimension.close_absent = options.choice<bool>("deletes", {{"keep", false}, {"close", true}}, false);
  dimension.backdate_first = options.boolean("backdate_first", false);
  dimension.snapshots = options.boolean("snapshots", false);
  if (dimension.snapshots) options.needs("snapshots", "updated_at");
  dimension.partial_rows = options.boolean("partial_rows", false);
  dimension.local_times = rules_of(definition.format).input_zone.has_value();
  dimension.date_order = definition.format.date_order;
  dimension.encoding = definition.format.encoding;
  if (const Option* option = options.find("keep_loads"); option != nullptr && !same_name(option->text(), "all"))
    definition.keep_loads = option->integer(0, INT64_MAX);
  if (const Option* option = options.find("max_future"); option != nullptr && !same_name(option->text(), "none")) {
    if (dimension.encoding == TimeEncoding::kNumber)
      option->fail("time_format=number has no present time; leave max_future out");
    definition.max_future = option->duration();
  }
}

void add_attribute(const BindContext& context, std::size_t position, AttributeRole role,
                   HistoryDefinition& definition) {
  const Column& source = (*definition.input)[position];
  Column column{source.name, source.type, source.collation};
  // The input may be dropped and made again with other types, but the stored columns keep theirs.
  if (context.mode() == BindContext::Mode::kStored) {
    const Identity& table = context.identity();
    column = as_stored(context.connection().db(), table.schema, table.companion(kVersionsSuffix), column);
  }
  if (column.affinity() != source.affinity() || column.holds_reals() != source.holds_reals())
    definition.retyped.add(definition.dimension.attributes.size(), column);
  definition.dimension.add({column.name, role, column.collation, column.affinity(), column.holds_reals()});
  column.sources = {{definition.input, position}};
  definition.columns.push_back(std::move(column));
}

void require_known_collations(const HistoryDefinition& definition) {
  for (const std::size_t i : definition.dimension.key) definition.input->collation(definition.input_columns[i]);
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
             {"snapshots", "With updated_at: the rows of each distinct time are a full export"},
             {"deleted", "The column that is true in a row which ends its business key's version"},
             {"order_by", "Decides among the rows that a load has for one business key and time: the last wins"},
             {"partial_rows", "A NULL in a row leaves that column unchanged"},
             {"keep_loads", "How many loads can be undone or asked about with known_after; default all"},
             {"max_future", "How far ahead of the present a time may lie, such as '1 day'; default none, for any"},
         } +
         time_options() + common_options();
}

HistoryDefinition define_history(BindContext& context) {
  const Options& options = context.options();
  Input& input = context.input(options.required("input"));
  HistoryDefinition definition{.input = &input, .input_columns = input.all_columns(), .format = time_format(options)};
  const Dimension& dimension = definition.dimension;
  std::vector<std::size_t>& columns = definition.input_columns;
  read_rules(options, definition);
  std::map<std::size_t, AttributeRole> roles = listed_roles(options, input);
  const std::vector<std::size_t> further = read_row_columns(options, input, roles, definition.dimension);
  std::erase_if(columns, [&](std::size_t it) { return !roles.contains(it) && std::ranges::count(further, it) > 0; });
  if (const Option* option = options.find("updated_at"))
    definition.updated_at = std::ranges::find(columns, input.column(*option)) - columns.begin();

  definition.columns.push_back({"version_key", "INTEGER"});
  for (const std::size_t position : columns) {
    if (!roles.contains(position)) {
      throw Error("the input's column " + input[position].name +
                  " is under no type; list it in type0, type1 or type2, or leave it out of the input");
    }
    add_attribute(context, position, roles[position], definition);
  }
  for (const std::size_t position : input.columns(options.find("business_key")))
    definition.listed_key.push_back(std::ranges::find(columns, position) - columns.begin());
  columns.insert(columns.end(), further.begin(), further.end());
  // Versions that are stored can always be read.
  if (context.mode() == BindContext::Mode::kTrial) require_known_collations(definition);

  std::vector<InputColumn> time_sources;
  if (definition.updated_at) time_sources = {{&input, columns[*definition.updated_at]}};
  const char* time_type = dimension.encoding == TimeEncoding::kText ? "TEXT" : "NUMERIC";
  definition.columns.push_back({.name = "valid_from", .type = time_type, .sources = time_sources});
  definition.columns.push_back({.name = "valid_to", .type = time_type, .sources = time_sources});
  definition.columns.push_back({"is_current", "INTEGER"});
  return definition;
}

void require_loadable_input(sqlite::Database db, const HistoryDefinition& definition) {
  require_known_collations(definition);
  const Input& input = *definition.input;
  const std::optional<Origin>& origin = input.origin();
  if (!origin) return;
  for (const Column& column : catalog::describe(db, sqlite::qualified(origin->schema, origin->name), origin).columns) {
    const auto is_it = [&](std::size_t known) { return same_name(input.source_name(known), column.name); };
    if (std::ranges::any_of(definition.input_columns, is_it)) continue;
    throw Error("the input's new column " + column.name +
                " is under no type; drop it, or use almanac_redefine to list it or leave it out");
  }
}

}  // namespace almanac::history

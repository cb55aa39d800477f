#include "engine/catalog/schema.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "engine/catalog/input.h"
#include "options/formats.h"
#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::string_view kValidOn = "valid_on";

// BLOB, so that SQLite converts nothing in `valid_on IN (...)` to a number.
std::string validity_prefix(Bounds bounds) { return "BLOB " + std::string(keyword(bounds)) + " "; }

// SQLite cuts HIDDEN out in place, and then looks for the column's collation right behind the shorter type. It finds
// none if the word came last, and otherwise the type's last six letters.
std::string hidden_type(const std::string& type, Collation collation) {
  const std::string own = type.empty() ? "BLOB" : type;  // the word alone would give numeric affinity
  return collation == Collation::kNoCase ? "HIDDEN " + own + " NOCASE" : own + " HIDDEN";
}

std::string declared(const Column& column) {
  std::string type = column.type;
  // SQLite would take the word for a request to hide the column.
  if (const std::size_t at = to_lower(type).find("hidden"); at != std::string::npos) {
    type = column.affinity() == Affinity::kNumeric ? "NUMERIC" : (column.affinity() == Affinity::kText ? "TEXT" : "");
  }
  if (column.hidden) type = hidden_type(type, column.collation);
  return quote(column.name) + (type.empty() ? "" : " " + enclose(type, '\'')) + " COLLATE " +
         (column.foreign_collation.empty() ? std::string(keyword(column.collation)) : quote(column.foreign_collation));
}

std::vector<Column> declared_columns(const Schema& schema) {
  std::vector<Column> columns;
  for (const std::string& parameter : schema.parameters) columns.push_back({.name = parameter, .hidden = true});
  if (const std::optional<Validity>& validity = schema.validity) {
    const std::string type = validity_prefix(validity->bounds) + spell_result_format(validity->format);
    columns.insert(schema.valid_on_first ? columns.begin() : columns.end(),
                   {.name = std::string(kValidOn), .type = type, .hidden = true});
  }
  columns.insert(columns.end(), schema.columns.begin(), schema.columns.end());
  for (const std::string& argument : schema.arguments) columns.push_back({.name = argument, .hidden = true});
  return columns;
}

}  // namespace

bool Column::holds_reals() const {
  const std::string lower = to_lower(type);
  const auto has = [&](std::string_view part) { return lower.find(part) != std::string::npos; };
  return affinity() == Affinity::kNumeric && !has("int") && (has("real") || has("floa") || has("doub"));
}

void Column::set_collation(std::string_view collation_name) {
  collation = Collation::kBinary;
  for (const Collation known : {Collation::kNoCase, Collation::kRTrim}) {
    if (same_name(collation_name, keyword(known))) collation = known;
  }
  foreign_collation = same_name(collation_name, keyword(collation)) ? "" : collation_name;
}

std::size_t Schema::add(Column column) {
  columns.push_back(std::move(column));
  return columns.size() - 1;
}

std::size_t Schema::pass_through(const Input& input, std::size_t column) {
  const Column& source = input[column];
  return add({.name = source.name,
              .type = source.type,
              .collation = source.collation,
              .sources = {{&input, column}},
              .foreign_collation = source.foreign_collation});
}

std::size_t Schema::add_dimension(const Input& input, std::size_t column) {
  const std::size_t position = pass_through(input, column);
  columns[position].filters = {{&input, column}};
  return position;
}

Type Column::usual_type() const {
  if (affinity() == Affinity::kNone) return expected;
  if (affinity() == Affinity::kText) return Type::kText;
  if (holds_reals()) return Type::kReal;
  // NUMERIC affinity is also that of DATE and other names, whose values are text.
  return to_lower(type).find("int") != std::string::npos ? Type::kInteger : expected;
}

void Partitioning::by_groups(std::span<const Column> dimensions, bool has_subtotals) {
  needs_key = true;
  if (dimensions.empty()) {
    obstacle = "without dimensions all rows are one group; add some, or use one database";
    return;
  }
  if (has_subtotals) obstacle = "subtotals span partitions; run each level as an operator of its own";
  for (const Column& dimension : dimensions) keys.push_back(dimension.sources);
  for (const InputColumn source : dimensions[0].sources) divided.push_back(source.input);
}

void Partitioning::match(InputColumn own, std::span<const InputColumn> earlier) {
  assert(!divided.empty() && !earlier.empty());
  const auto is_led_by_it = [&](const std::vector<InputColumn>& key) { return key[0] == earlier[0]; };
  if (earlier[0].input == divided[0] && std::ranges::none_of(keys, is_led_by_it)) keys.push_back({earlier[0]});
  for (std::vector<InputColumn>& key : keys) {
    const auto is_in_key = [&](InputColumn column) { return std::ranges::count(key, column) > 0; };
    if (key.back().input != own.input && std::ranges::all_of(earlier, is_in_key)) key.push_back(own);
  }
}

std::string declaration(const Schema& schema) {
  std::vector<std::string> columns;
  for (const Column& column : declared_columns(schema)) columns.push_back(declared(column));
  return "CREATE TABLE x(" + join(columns) + ")";
}

std::optional<Validity> validity_in(std::string_view declared_type) {
  for (const Bounds bounds : {Bounds::kClosed, Bounds::kHalfOpen}) {
    const std::string prefix = validity_prefix(bounds);
    if (!declared_type.starts_with(prefix)) continue;
    if (auto format = parse_result_format(declared_type.substr(prefix.size()))) return Validity{bounds, *format};
  }
  return std::nullopt;
}

void check_names(const Schema& schema) {
  if (schema.columns.empty()) throw Error("the result would have no column; add a dimension or a measure");
  std::set<std::string> seen;
  for (const Column& column : declared_columns(schema)) {
    if (seen.insert(to_lower(column.name)).second) continue;
    if (std::ranges::any_of(schema.parameters, [&](const std::string& name) { return same_name(name, column.name); }))
      throw Error("parameters: " + column.name + " is also a column of the result; give the parameter another name");
    throw Error("two columns of the result are named " + column.name +
                "; leave one out, or rename it in the input with (SELECT ... AS ...)");
  }
}

}  // namespace almanac

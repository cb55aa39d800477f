#include "derive/binding/series_graph.h"

#include <algorithm>

#include "derive/series_id.h"
#include "engine/bind/input_binder.h"
#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// What a view names itself, or the views of an operator's inputs. Of a derive_series only the second, which is its
// output.
std::vector<Origin> next_behind(const Connection& connection, const Origin& origin) {
  const sqlite::Database db = connection.db();
  std::vector<Origin> behind;
  if (origin.type == "view") {
    const std::string sql = catalog::definition(db, origin.schema, "view", origin.name);
    const std::vector<Token> tokens = tokenize(sql);
    for (const TableReference& table : SqlReferences(query_of_view(tokens)).tables) {
      if (const auto found = table.is_common ? std::nullopt : table_named(db, origin, table)) behind.push_back(*found);
    }
  } else if (origin.type == "virtual") {
    std::size_t position = operator_named(connection, origin, kModule) ? 1 : 0;
    while (const auto view = catalog::locate(db, origin.schema, input_view_name(origin.name, position++))) {
      behind.push_back(*view);
    }
  }
  return behind;
}

// Through a view, the time is taken to be the stored one if it is a plain column, and can be no other table's.
bool reads_times_of(const SeriesTable& from, const SeriesGraph::SeriesNode& to) {
  const SeriesDefinition& reader = to.table->definition();
  const bool has_name = same_name(reader.input->source_name(reader.columns.time), from.definition().time_name());
  const SeriesGraph::SeriesLink link = SeriesGraph::link(from, to);
  if (link == SeriesGraph::SeriesLink::kDirect) return has_name;
  if (link == SeriesGraph::SeriesLink::kNone || (*reader.input)[reader.columns.time].expression) return false;
  if (link == SeriesGraph::SeriesLink::kPossible && from.definition().target.series) return false;
  const bool is_listed_twice = link == SeriesGraph::SeriesLink::kIndirect && !from.definition().target.is_own;
  return has_name || to.behind.size() == (is_listed_twice ? 2U : 1U);
}

}  // namespace

bool shares_series(const SeriesDefinition& from, const SeriesDefinition& to) {
  const OutputTable& target = from.target;
  if (!target.series || !to.columns.series ||
      !same_name(target.input->source_name(*target.series), to.input->source_name(*to.columns.series))) {
    return true;
  }
  return std::ranges::any_of(to.source_ids, [&](const OwnedValue& id) {
    return same_id(id.get(), target.series_id.get(), (*to.input)[*to.columns.series].collation);
  });
}

std::vector<Origin> tables_behind(const SeriesTable& table) {
  const std::optional<Origin>& input = table.definition().input->origin();
  if (input && input->type == "table") return {*input};
  return tables_behind(table.connection(), table.identity());
}

std::vector<Origin> tables_behind(const Connection& connection, const Identity& reader) {
  std::vector<Origin> found{{reader.schema, input_view_name(reader.name, 0), "view"}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (Origin& other : next_behind(connection, found[next])) {
      if (!is_among(found, other)) found.push_back(std::move(other));
    }
  }
  std::erase_if(found, [](const Origin& origin) { return origin.type == "view"; });
  return found;
}

bool can_expire(Connection& connection, const Input& input) {
  const SeriesPointer upstream = series_at(connection, input.origin());
  return upstream ? upstream->definition().target.is_own : input.origin() && input.origin()->type == "table";
}

bool reads_directly(const SeriesTable& table, const Origin& origin) {
  const std::optional<Origin>& input = table.definition().input->origin();
  return input && same_table(*input, origin);
}

bool feeds_directly(const SeriesTable& from, const SeriesTable& to) {
  const std::optional<Origin> stored = from.stored_in();
  return reads_directly(to, {from.identity().schema, from.identity().name, "virtual"}) ||
         (stored && reads_directly(to, *stored) && shares_series(from.definition(), to.definition()));
}

std::optional<std::vector<std::size_t>> dimensions_in(const SeriesTable& from, const SeriesTable& to) {
  const std::span<const Column> given = std::span(from.schema().columns).first(from.definition().width());
  std::vector<std::size_t> positions;
  for (const Column& column : std::span(to.schema().columns).first(to.definition().width())) {
    const auto found =
        std::ranges::find_if(given, [&](const Column& other) { return same_name(other.name, column.name); });
    if (found == given.end()) return std::nullopt;
    positions.push_back(static_cast<std::size_t>(found - given.begin()));
  }
  return positions;
}

const std::vector<SeriesGraph::SeriesNode>& SeriesGraph::nodes() {
  if (nodes_) return *nodes_;
  std::vector<SeriesNode> found;
  for (const Identity& identity : connection_.tables(kModule)) {
    try {
      const SeriesPointer table = find_series(connection_, identity);
      found.push_back({table, tables_behind(*table)});
    } catch (const Error& error) {
      const auto* failure = dynamic_cast<const sqlite::Failure*>(&error);
      if (failure != nullptr && !failure->is_about_sql()) throw;
      problem_ = identity.name + ": " + error.what();
    }
  }
  return nodes_.emplace(std::move(found));
}

const SeriesGraph::SeriesNode* SeriesGraph::node_of(const SeriesTable& table) {
  const auto found = std::ranges::find_if(
      nodes(), [&](const SeriesNode& node) { return node.table->identity().sql() == table.identity().sql(); });
  return found == nodes().end() ? nullptr : &*found;
}

SeriesGraph::SeriesLink SeriesGraph::link(const SeriesTable& from, const SeriesTable& to) {
  const SeriesNode* reader = node_of(to);
  return reader != nullptr ? link(from, *reader) : SeriesLink::kNone;
}

std::optional<RowLabels> SeriesGraph::labels_read_by(const SeriesTable& table) {
  const SeriesNode* reader = node_of(table);
  if (reader == nullptr) return std::nullopt;
  std::optional<RowLabels> found;
  for (const SeriesNode& node : nodes()) {
    if (&node == reader || !reads_times_of(*node.table, *reader)) continue;
    const WindowRules& edges = node.table->definition().edges;
    const RowLabels labels{edges.label_at_start, edges.date_offset};
    if (found && *found != labels) {
      throw Error("it reads the rows of " + node.table->identity().name +
                  " and of another series that has a different label or date_offset; give those two the same");
    }
    found = labels;
  }
  return found;
}

void SeriesGraph::require_all() {
  nodes();
  if (!problem_.empty()) throw Error(problem_);
}

SeriesGraph::SeriesLink SeriesGraph::link(const SeriesTable& from, const SeriesNode& to) {
  const Origin shown = {from.identity().schema, from.identity().name, "virtual"};
  if (feeds_directly(from, *to.table)) return SeriesLink::kDirect;
  const std::optional<Origin> stored = from.stored_in();
  if (stored && reads_directly(*to.table, *stored)) return SeriesLink::kNone;
  if (is_among(to.behind, shown)) return SeriesLink::kIndirect;
  // The table behind another definition's rows is listed too, but those rows are that definition's alone.
  const std::optional<Origin>& input = to.table->definition().input->origin();
  const bool possible = stored && is_among(to.behind, *stored) && from.identity().sql() != to.table->identity().sql() &&
                        !(input && input->type == "virtual" && to.behind.size() == 2);
  return possible ? SeriesLink::kPossible : SeriesLink::kNone;
}

std::vector<const SeriesGraph::SeriesNode*> SeriesGraph::in_order(const SeriesTable* start) {
  std::vector<const SeriesNode*> left;
  const auto add_derived_from = [&](const SeriesTable* from) {
    for (const SeriesNode& node : nodes()) {
      if ((from == nullptr || link(*from, node) != SeriesLink::kNone) && std::ranges::count(left, &node) == 0)
        left.push_back(&node);
    }
  };
  add_derived_from(start);
  for (std::size_t next = 0; start != nullptr && next < left.size(); ++next) add_derived_from(left[next]->table.get());

  std::vector<const SeriesNode*> ordered;
  const auto first_free_of = [&](SeriesLink weakest) {
    return std::ranges::find_if(left, [&](const SeriesNode* node) {
      return std::ranges::none_of(left, [&](const SeriesNode* other) { return link(*other->table, *node) >= weakest; });
    });
  };
  while (!left.empty()) {
    auto next = first_free_of(SeriesLink::kPossible);
    if (next == left.end()) next = first_free_of(SeriesLink::kIndirect);
    if (next == left.end()) {
      std::vector<std::string> names;
      names.reserve(left.size());
      for (const SeriesNode* node : left) names.push_back(node->table->identity().name);
      throw Error("there is a cycle among " + join(names) + ", so none can run first; change a source or an output");
    }
    ordered.push_back(*next);
    left.erase(next);
  }
  return ordered;
}

}  // namespace almanac::derive

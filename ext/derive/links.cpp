#include "derive/links.h"

#include <algorithm>

#include "derive/series_id.h"
#include "engine/bind/catalog.h"
#include "engine/bind/input_binder.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

bool is_among(std::span<const Origin> tables, const Origin& table) {
  return std::ranges::any_of(tables, [&](const Origin& other) { return same_table(other, table); });
}

Origin origin_of(const DerivedSeries& table) { return {table.identity().schema, table.identity().name, "virtual"}; }

// The tables and views that stand where a view's text can name one.
std::vector<Origin> named_in_view(sqlite::Database db, const Origin& view) {
  const std::string sql = catalog::definition(db, view.schema, "view", view.name);
  const std::vector<Token> tokens = tokenize(sql);
  const std::vector<std::string> schemas = db.schemas();
  std::vector<Origin> named;
  std::vector<bool> in_from{false};  // by depth of parentheses
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& before = tokens[at - 1];
    const bool starts_item =
        in_from.back() && (before.is("from") || before.is("join") || before.is(",") || before.is("("));
    const Token& token = tokens[at];
    if (token.is("(")) in_from.push_back(starts_item);
    if (token.is(")") && in_from.size() > 1) in_from.pop_back();
    if (token.is("from")) in_from.back() = true;
    if (token.is("select") || token.is("where") || token.is("by")) in_from.back() = false;
    if ((!starts_item && !before.is("in")) || token.kind == Token::Kind::kSymbol) continue;
    const bool qualified = at + 2 < tokens.size() && tokens[at + 1].is(".");
    const std::string schema = qualified ? token.unquoted() : (same_name(view.schema, "temp") ? "" : view.schema);
    if (qualified && std::ranges::none_of(schemas, [&](const auto& known) { return same_name(known, schema); }))
      continue;
    if (auto found = catalog::locate(db, schema, tokens[qualified ? at + 2 : at].unquoted())) named.push_back(*found);
  }
  return named;
}

}  // namespace

bool shares_series(const Definition& from, const Definition& to) {
  const Target& target = from.target;
  if (!target.series || !to.columns.series ||
      !same_name(target.input->source_name(*target.series), to.input->source_name(*to.columns.series))) {
    return true;
  }
  return std::ranges::any_of(to.source_ids, [&](const OwnedValue& id) {
    return same_id(id.get(), target.series_id.get(), (*to.input)[*to.columns.series].collation);
  });
}

std::vector<Origin> tables_behind(const DerivedSeries& table) {
  const std::optional<Origin>& input = table.definition().input->origin();
  if (input && input->type == "table") return {*input};
  const std::vector<Identity> derived = table.connection().tables(kModule);
  std::vector<Origin> found{{table.identity().schema, input_view_name(table.identity().name, 0), "view"}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Origin origin = found[next];
    std::vector<Origin> behind = origin.type == "view" ? named_in_view(table.db(), origin) : std::vector<Origin>{};
    // The second input view of a derive_series is its output.
    const bool is_derived = std::ranges::any_of(derived, [&](const Identity& other) {
      return same_table(origin, {other.schema, other.name});
    });
    for (std::size_t position = is_derived ? 1 : 0; origin.type == "virtual"; ++position) {
      const auto view = catalog::locate(table.db(), origin.schema, input_view_name(origin.name, position));
      if (!view) break;
      behind.push_back(*view);
    }
    for (Origin& other : behind) {
      if (!is_among(found, other)) found.push_back(std::move(other));
    }
  }
  std::erase_if(found, [](const Origin& origin) { return origin.type == "view"; });
  return found;
}

bool reads_directly(const DerivedSeries& table, const Origin& origin) {
  const std::optional<Origin>& input = table.definition().input->origin();
  return input && same_table(*input, origin);
}

Links::Links(Connection& connection) {
  for (const Identity& identity : connection.tables(kModule)) {
    try {
      SeriesPointer table = find_series(connection, identity);
      nodes_.push_back({table, tables_behind(*table)});
    } catch (const Error& error) {
      const auto* failure = dynamic_cast<const sqlite::Failure*>(&error);
      if (failure != nullptr && !failure->is_about_sql()) throw;
      problem_ = identity.name + ": " + error.what();
    }
  }
}

void Links::require_all() const {
  if (!problem_.empty()) throw Error(problem_);
}

Links::Link Links::link(const DerivedSeries& from, const Node& to) {
  const Origin shown = origin_of(from);
  if (reads_directly(*to.table, shown)) return Link::kDirect;
  const Target& target = from.definition().target;
  const std::optional<Origin> stored =
      target.is_own ? Origin{shown.schema, target.input->name(), "table"} : target.input->origin();
  if (stored && reads_directly(*to.table, *stored)) {
    return shares_series(from.definition(), to.table->definition()) ? Link::kDirect : Link::kNone;
  }
  if (is_among(to.behind, shown)) return Link::kIndirect;
  // The table behind another definition's rows is listed too, but those rows are that definition's alone.
  const std::optional<Origin>& input = to.table->definition().input->origin();
  const bool possible = stored && is_among(to.behind, *stored) && !same_table(shown, origin_of(*to.table)) &&
                        !(input && input->type == "virtual" && to.behind.size() == 2);
  return possible ? Link::kPossible : Link::kNone;
}

std::vector<const Links::Node*> Links::in_order(const DerivedSeries* start) const {
  std::vector<const Node*> left;
  const auto add_derived_from = [&](const DerivedSeries* from) {
    for (const Node& node : nodes_) {
      if ((from == nullptr || link(*from, node) != Link::kNone) && std::ranges::count(left, &node) == 0)
        left.push_back(&node);
    }
  };
  add_derived_from(start);
  for (std::size_t next = 0; start != nullptr && next < left.size(); ++next) add_derived_from(left[next]->table.get());

  std::vector<const Node*> ordered;
  const auto first_free_of = [&](Link weakest) {
    return std::ranges::find_if(left, [&](const Node* node) {
      return std::ranges::none_of(left, [&](const Node* other) { return link(*other->table, *node) >= weakest; });
    });
  };
  while (!left.empty()) {
    auto next = first_free_of(Link::kPossible);
    if (next == left.end()) next = first_free_of(Link::kIndirect);
    if (next == left.end()) {
      std::vector<std::string> names;
      names.reserve(left.size());
      for (const Node* node : left) names.push_back(node->table->identity().name);
      throw Error("there is a cycle among " + join(names) + ", so none can run first; change a source or an output");
    }
    ordered.push_back(*next);
    left.erase(next);
  }
  return ordered;
}

}  // namespace almanac::derive

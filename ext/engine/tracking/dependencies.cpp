#include "engine/tracking/dependencies.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <utility>

#include "engine/bind/input_binder.h"
#include "engine/catalog/catalog.h"
#include "engine/core/operator_names.h"
#include "engine/tracking/released_tracking.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

// Table-valued functions of nothing but their arguments, and the one that shows derive_series a window.
bool is_self_contained(const std::string& name) {
  static const std::set<std::string> known{"json_each",  "json_tree",       "jsonb_each",
                                           "jsonb_tree", "generate_series", "derive_series_readings"};
  return known.contains(to_lower(name));
}

class DependencyWalk {
 public:
  explicit DependencyWalk(Connection& connection) : connection_(connection), db_(connection.db()) {}

  void add(const Origin& origin) {
    std::vector<Dependency>& list = origin.type == "table" ? found_.tables : found_.definitions;
    for (Dependency& known : list) {
      if (!same_table(known.origin, origin)) continue;
      ++known.uses;
      return;
    }
    if (same_name(origin.name.substr(0, 7), "sqlite_")) return refuse("the table " + origin.name + " of SQLite's own");
    list.push_back({origin});
    if (origin.type != "table") waiting_.push_back(origin);
  }

  // Row expressions are in no view, so any option may hold calls, in quotes or not.
  void add_options(const Identity& table, bool is_input) {
    const std::string sql = catalog::definition(db_, table.schema, "table", table.name);
    const std::vector<Token> tokens = tokenize(sql);
    constexpr std::size_t kHead = 6;  // CREATE VIRTUAL TABLE name USING module
    note_calls(SqlReferences(Tokens(tokens).subspan(std::min(kHead, tokens.size()))));
    std::size_t parameters_end = 0;
    for (std::size_t i = 2; i + 1 < tokens.size(); ++i) {
      if (!tokens[i - 1].is("=")) continue;
      const Token& option = tokens[i - 2];
      if (tokens[i].is("(") && is_one_of(tokens[i + 1], {"select", "with", "values"}))
        i = closing_parenthesis(tokens, i);
      if (tokens[i].is("(") && option.is("parameters")) parameters_end = closing_parenthesis(tokens, i);
      const std::string value = to_lower(trim(tokens[i].unquoted()));
      const bool is_edge = i < parameters_end || is_one_of(option, {"start", "end", "as_of", "until"});
      if (is_input && is_edge && value.starts_with("today")) refuse(table.name + ", which depends on the clock");
      if (i < parameters_end && value == "now") refuse("a parameter that is 'now', which depends on the clock");
      if (tokens[i].kind != Token::Kind::kWord) add_calls_in(tokens[i].unquoted());
    }
  }

  // Text that is no SQL has none.
  void add_calls_in(const std::string& text) {
    sqlite::problem_of([&] { note_calls(SqlReferences(tokenize(text))); });
  }

  Dependencies finish() {
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const Origin origin = waiting_.front();
      origin.type == "view" ? open_view(origin) : open_operator(origin);
    }
    check_functions();
    return std::move(found_);
  }

 private:
  void refuse(std::string what) { found_.untracked.push_back(std::move(what)); }

  void add_companion(const std::string& schema, const std::string& name) {
    if (const std::optional<Origin> found = catalog::locate(db_, schema, name)) add(*found);
  }

  void open_view(const Origin& view) {
    const std::string sql = catalog::definition(db_, view.schema, "view", view.name);
    const std::vector<Token> tokens = tokenize(sql);
    const SqlReferences references(query_of_view(tokens));
    for (const TableReference& table : references.tables) {
      if (table.is_common) continue;
      if (const std::optional<Origin> origin = table_named(db_, view, table)) {
        add(*origin);
      } else if (!is_self_contained(table.name)) {
        refuse(table.name + ", which is no table of the database");
      }
    }
    note_calls(references);
  }

  void note_calls(const SqlReferences& references) {
    functions_.insert(references.functions.begin(), references.functions.end());
    found_.names_rowid |= references.names_rowid;
    if (references.names_calendar_table) refuse("a calendar table that is named in a function's options");
    if (!references.clock.empty()) refuse(references.clock + ", which depends on the clock");
  }

  void open_operator(const Origin& table) {
    const std::optional<Identity> identity = operator_named(connection_, table);
    if (!identity) return refuse("the virtual table " + table.name + ", which takes no triggers");
    const std::shared_ptr<Operator> definition = connection_.find(*identity);
    const Storage* storage = definition->storage();
    const bool computes = storage == nullptr || storage->computes_when_read();
    for (std::size_t i = 0; i < definition->inputs().size(); ++i) {
      // Rows that are only shown may lie in a table of the user's, which is bound as an input.
      const std::optional<Origin>& origin = definition->inputs()[i]->origin();
      if (computes || (origin && origin->type == "table")) add_companion(table.schema, input_view_name(table.name, i));
    }
    if (computes) add_options(*identity, true);
    // A stored report gives what its inputs say, whatever its tables hold.
    if (storage == nullptr || storage->is_cache()) return;
    for (const Companion& companion : module_of(connection_, *identity).companions) {
      const bool read =
          companion.kind == Companion::Kind::kTable || (computes && companion.kind == Companion::Kind::kView);
      if (read && !is_released_tracking(companion.suffix) && storage->owns(companion.suffix)) {
        add_companion(table.schema, identity->companion(companion.suffix));
      }
    }
  }

  // Neither SQLite's aggregates nor our functions that warn carry the flag, though their results repeat.
  void check_functions() {
    for (const Family& family : connection_.families()) {
      for (const Function& function : family.functions) {
        if (function.effect == Effect::kWarns) functions_.erase(std::string(function.name));
      }
    }
    if (functions_.empty()) return;
    for (sqlite::Statement function = db_.prepare("PRAGMA function_list"); function.step();) {
      const bool repeats =
          (function.integer(5) & SQLITE_DETERMINISTIC) != 0 || (function.integer(1) != 0 && function.text(2) != "s");
      // The operator MATCH belongs to a virtual table.
      if (repeats || function.text(0) == "match" || functions_.erase(to_lower(function.text(0))) == 0) continue;
      refuse("the function " + function.text(0) + ", which is not deterministic");
    }
  }

  Connection& connection_;
  sqlite::Database db_;
  Dependencies found_;
  std::deque<Origin> waiting_;
  std::set<std::string> functions_;
};

}  // namespace

bool same_table(const Origin& one, const Origin& other) {
  return same_name(one.schema, other.schema) && same_name(one.name, other.name);
}

bool is_among(std::span<const Origin> tables, const Origin& table) {
  return std::ranges::any_of(tables, [&](const Origin& other) { return same_table(other, table); });
}

std::optional<Identity> operator_named(const Connection& connection, const Origin& table, std::string_view module) {
  for (const Identity& each : connection.tables(module)) {
    if (same_name(each.schema, table.schema) && same_name(each.name, table.name)) return each;
  }
  return std::nullopt;
}

std::optional<Origin> table_named(sqlite::Database db, const Origin& view, const TableReference& reference) {
  if (!same_name(view.schema, "temp")) return catalog::locate(db, view.schema, reference.name);
  const auto is_named = [&](const std::string& schema) { return same_name(schema, reference.schema); };
  if (!reference.schema.empty() && std::ranges::none_of(db.schemas(), is_named)) return std::nullopt;
  return catalog::locate(db, reference.schema, reference.name);
}

Dependencies dependencies_of(Connection& connection, const std::string& schema, const std::vector<std::string>& views,
                             std::span<const std::string> expressions) {
  DependencyWalk walk(connection);
  for (const std::string& view : views) walk.add({schema, view, "view"});
  for (const std::string& sql : expressions) walk.add_calls_in(sql);
  return walk.finish();
}

Dependencies dependencies_of(const Operator& definition) {
  const Identity& table = definition.identity();
  DependencyWalk walk(definition.connection());
  for (std::size_t i = 0; i < definition.inputs().size(); ++i) {
    walk.add({table.schema, input_view_name(table.name, i), "view"});
  }
  walk.add_options(table, false);
  return walk.finish();
}

}  // namespace almanac

#include "engine/stored/main_table.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/catalog/sql_references.h"
#include "measures/select_syntax.h"
#include "sqlite/barrier.h"
#include "values/checksum.h"
#include "values/text.h"

namespace almanac {
namespace {

bool has_window(const SelectItem& item) {
  bool found = false;
  item.expression.walk([&](const Syntax& node) { return !(found |= node.windowed); });
  return found;
}

// The WITH clause that a query sees.
struct WithScope {
  std::vector<NamedSelect> tables;
  std::string_view sql;
};

// The query of one view, with its tables named in full, so that no temp table can stand in for one.
class QualifiedView {
 public:
  // `stored` is a CREATE VIEW statement.
  QualifiedView(const std::string& schema, const std::string& stored) {
    const std::vector<Token> tokens = tokenize(stored);
    const Tokens query = query_of_view(tokens);
    const SqlReferences references(query);
    Splicer qualified(stored);
    for (const TableReference& table : references.tables) {
      if (table.is_common) ++common_uses_[to_lower(table.name)];
      if (table.is_common || !table.schema.empty()) continue;
      qualified.replace(query[table.first].text.substr(0, 0), quote(schema) + ".");
    }
    sql_ = qualified.result();
    tokens_ = tokenize(sql_);
  }
  QualifiedView(const QualifiedView&) = delete;
  QualifiedView& operator=(const QualifiedView&) = delete;
  ~QualifiedView() = default;

  bool uses_once(const std::string& common_table) const { return common_uses_.at(to_lower(common_table)) == 1; }
  NamedSelect definition() const { return parse_named_select(Tokens(tokens_).subspan(2)); }

 private:
  std::string sql_;
  std::vector<Token> tokens_;
  std::map<std::string, int> common_uses_;
};

// Each function gives SQL with the column `almanac:row<depth>`, or nothing.
class RowidRewriter {
 public:
  using Sql = std::optional<std::string>;

  RowidRewriter(sqlite::Database db, const Origin& table, const Dependencies& dependencies)
      : db_(db), table_(table), dependencies_(dependencies) {}

  const std::string& alias() const { return alias_; }

  Sql view(const std::string& create_view, std::size_t depth) {
    const QualifiedView text(table_.schema, create_view);
    return named(text.definition(), text, {}, depth);
  }

 private:
  static std::string column(std::size_t depth) { return quote("almanac:row" + std::to_string(depth)); }

  Sql named(const NamedSelect& named, const QualifiedView& text, const WithScope& scope, std::size_t depth) {
    Sql body = select(named.query, text, scope, depth);
    if (!body || named.columns.empty()) return body;
    std::string columns;
    for (const std::string& name : named.columns) columns += quote(name) + ", ";
    return "WITH `almanac:named`(" + columns + column(depth) + ") AS (" + *body + ") SELECT * FROM `almanac:named`";
  }

  Sql select(Tokens query, const QualifiedView& text, WithScope scope, std::size_t depth) {
    constexpr std::size_t kDeepest = 32;
    SelectSyntax parts;
    if (depth > kDeepest || !sqlite::problem_of([&] { parts = parse_select_for_sqlite(query); }).empty() ||
        std::ranges::any_of(parts.items, has_window))
      return std::nullopt;
    const std::string_view whole = source_of(query);
    if (!parts.with.empty()) {
      // An inner WITH could take a name away from a common table that is written out inside it.
      if (!scope.tables.empty()) return std::nullopt;
      scope = {parts.with, {whole.data(), parts.source.data()}};
    }
    for (const FromItem& item : parts.from) {
      if (item.is_left || item.is_function) continue;
      const bool is_main = !item.schema.empty() && same_name(item.name, table_.name);
      const Sql inner = is_main ? std::nullopt : written_out(item, text, scope, depth + 1);
      if (!is_main && !inner) continue;
      if (is_aggregate(parts, scope)) return std::nullopt;
      const std::string alias = item.alias.value_or(item.name.empty() ? "almanac:query" : item.name);
      if (is_main) alias_ = alias;
      const std::string rowid = is_main ? catalog::order_of(db_, table_).terms.at(0).expression : column(depth + 1);
      Splicer sql(whole);
      sql.replace(parts.list.substr(parts.list.size()),
                  ", " + quote(alias) + "." + rowid + " AS " + column(depth) + " ");
      if (inner) sql.replace(item.written, "(" + *inner + ")" + (item.alias ? "" : " AS " + quote(alias)));
      return sql.result();
    }
    return std::nullopt;
  }

  // Only such a query gives a row for no rows.
  bool is_aggregate(const SelectSyntax& parts, const WithScope& scope) const {
    Splicer sql(parts.source);
    if (parts.where) sql.replace(parts.where->source, " 0 ");
    return db_.prepare(std::string(scope.sql) + sql.result() + (parts.where ? "" : " WHERE 0")).step();
  }

  Sql written_out(const FromItem& item, const QualifiedView& text, const WithScope& scope, std::size_t depth) {
    if (item.name.empty()) return select(item.query, text, scope, depth);
    for (const NamedSelect& common : scope.tables) {
      if (item.schema.empty() && same_name(common.name, item.name) && text.uses_once(common.name))
        return named(common, text, scope, depth);
    }
    for (const auto& [origin, uses] : dependencies_.definitions) {
      if (!item.schema.empty() && uses == 1 && origin.type == "view" && same_name(origin.name, item.name))
        return view(catalog::definition(db_, origin.schema, "view", origin.name), depth);
    }
    return std::nullopt;
  }

  sqlite::Database db_;
  const Origin& table_;
  const Dependencies& dependencies_;
  std::string alias_;
};

sqlite::Statement explain(sqlite::Database db, const Origin& view) {
  return db.prepare("EXPLAIN QUERY PLAN SELECT * FROM " + sqlite::qualified(view.schema, view.name));
}

sqlite::Statement explain(sqlite::Database db, const Input& input) {
  const Relation& relation = input.relation();
  const std::string columns = relation.columns.empty() ? "NULL" : join(relation.columns);
  return db.prepare("EXPLAIN QUERY PLAN SELECT " + columns + " FROM " + relation.from);
}

bool reads_backwards(sqlite::Database db) {
  return compare(db.scalar("PRAGMA reverse_unordered_selects").get(), Value::of_integer(0)) != 0;
}

}  // namespace

std::optional<MainTable> MainTable::in(sqlite::Database db, const Input& input, const Origin& candidate,
                                       const Dependencies& dependencies) {
  const auto is_only_use = [&](const Dependency& each) {
    return each.uses == 1 && same_name(each.origin.name, candidate.name);
  };
  if (input.state().query.empty() || std::ranges::none_of(dependencies.tables, is_only_use)) return std::nullopt;
  // Written out, the SQL is no longer under the rules for views, so it has to pass them first.
  explain(db, input);
  std::optional<MainTable> found;
  sqlite::problem_of([&] {
    RowidRewriter rewriter(db, candidate, dependencies);
    std::optional<std::string> sql = rewriter.view("CREATE VIEW input AS " + input.state().query, 0);
    if (sql && db.prepare(*sql)) found = {candidate, rewriter.alias(), std::move(*sql)};
  });
  return found;
}

// The wording of a query plan may change. That would cost speed here, never a result.
bool MainTable::leads(sqlite::Database db, const Input& input) const {
  std::vector<std::string> loops;
  for (sqlite::Statement plan = explain(db, input); plan.step();) {
    const std::string step = plan.text(3);
    if (plan.integer(1) == 0 && (step.starts_with("SCAN") || step.starts_with("SEARCH") || step.starts_with("MULTI")))
      loops.push_back(to_lower(step) + " ");
  }
  const std::string name = to_lower(alias) + " ";
  const auto is_on_table = [&](const std::string& loop) {
    return loop.starts_with("scan " + name) || loop.starts_with("search " + name);
  };
  return !reads_backwards(db) && std::ranges::count_if(loops, is_on_table) == 1 &&
         (loops[0] == "scan " + name || loops[0].starts_with("search " + name + "using integer primary key (rowid>") ||
          loops[0].starts_with("search " + name + "using integer primary key (rowid<"));
}

// A plan gives only the name of an index, and does not show how an operator reads its own inputs.
std::uint64_t checksum_of_plans(sqlite::Database db, const Dependencies& dependencies) {
  std::uint64_t sum = 0;
  for (const Dependency& each : dependencies.definitions) {
    if (each.origin.type != "view") continue;
    std::string steps = reads_backwards(db) ? "backwards\n" : "";
    sqlite::problem_of([&] {
      for (sqlite::Statement plan = explain(db, each.origin); plan.step();) steps += plan.text(3) + "\n";
    });
    sum += checksum(steps);
  }
  for (const Dependency& each : dependencies.tables) {
    sqlite::Statement index = db.prepare("SELECT sql FROM " + quote(each.origin.schema) +
                                         ".sqlite_schema WHERE type = 'index' AND tbl_name = ?1 AND sql NOTNULL");
    for (index.with({Value::of_text(each.origin.name)}); index.step();) sum += checksum(index.text(0));
  }
  return sum;
}

}  // namespace almanac

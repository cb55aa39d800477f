#include "engine/stored/main_table.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/catalog/sql_references.h"
#include "sqlite/barrier.h"
#include "values/checksum.h"
#include "values/text.h"

namespace almanac {
namespace {

// The position of the first of `words` outside parentheses, or the size.
std::size_t find_outside(Tokens tokens, std::initializer_list<std::string_view> words, std::size_t at = 0) {
  for (; at < tokens.size(); ++at) {
    if (is_one_of(tokens[at], words)) return at;
    if (tokens[at].is("(")) at = closing_parenthesis(tokens, at);
  }
  return tokens.size();
}

std::string text_of(Tokens tokens) { return " " + std::string(source_of(tokens)) + " "; }

bool starts_query(Tokens tokens) { return !tokens.empty() && is_one_of(tokens[0], {"select", "with", "values"}); }

bool has_window(Tokens list) {
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at].is("over")) return true;
    if (list[at].is("(") && starts_query(list.subspan(at + 1))) at = closing_parenthesis(list, at);
  }
  return false;
}

// SQLite takes the words before JOIN in any order, as in LEFT NATURAL JOIN.
bool ends_in_left_join(Tokens tokens) {
  if (!tokens.back().is("join")) return false;
  std::size_t word = tokens.size() - 2;
  while (is_one_of(tokens[word], {"natural", "outer"})) --word;
  return tokens[word].is("left");
}

// A view or a common table: name [(columns)] AS ... query
struct NamedQuery {
  Tokens columns;  // with their parentheses
  Tokens query;
};

// What a query sees of the WITH clauses around it.
struct WithScope {
  std::map<std::string, NamedQuery> tables;
  std::string opening;  // SQL that declares them, before a query
  std::string closing;  // and after it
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

  bool uses_once(const std::string& common_table) const { return common_uses_.at(common_table) == 1; }
  NamedQuery named_query() const {
    constexpr std::size_t kHead = 3;  // CREATE VIEW name
    const Tokens all(tokens_);
    const Tokens query = query_of_view(all);
    return {query.empty() ? Tokens{} : all.subspan(kHead, all.size() - query.size() - kHead - 1), query};
  }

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
    return named(text.named_query(), text, {}, depth);
  }

 private:
  static std::string column(std::size_t depth) { return quote("almanac:row" + std::to_string(depth)); }

  Sql named(const NamedQuery& named, const QualifiedView& text, const WithScope& scope, std::size_t depth) {
    Sql body = select(named.query, text, scope, depth);
    if (!body || named.columns.empty()) return body;
    return "WITH `almanac:named`" + text_of(named.columns.first(named.columns.size() - 1)) + ", " + column(depth) +
           ") AS (" + *body + ") SELECT * FROM `almanac:named`";
  }

  static void declare(Tokens with, WithScope& scope) {
    for (const Tokens table : split(with.subspan(with[1].is("recursive") ? 2 : 1))) {
      const std::size_t as = find_outside(table, {"as"});
      const std::size_t open = find_outside(table, {"("}, as);
      if (open + 2 > table.size()) continue;
      scope.tables[to_lower(table[0].unquoted())] = {table.subspan(1, as - 1),
                                                     table.subspan(open + 1, table.size() - open - 2)};
    }
    scope.opening += text_of(with) + "SELECT * FROM (";
    scope.closing += ")";
  }

  Sql select(Tokens query, const QualifiedView& text, WithScope scope, std::size_t depth) {
    constexpr std::size_t kDeepest = 32;
    const std::size_t start = find_outside(query, {"select"});
    std::size_t from = find_outside(query, {"from"});
    while (from < query.size() && query[from - 1].is("distinct")) from = find_outside(query, {"from"}, from + 1);
    if (depth > kDeepest || from == query.size() || start > from || query[start + 1].is("distinct") ||
        has_window(query.first(from).subspan(start)) ||
        find_outside(query, {"group", "having", "order", "limit", "union", "except", "intersect", "right", "full"}) <
            query.size()) {
      return std::nullopt;
    }
    if (start > 0) {
      // An inner WITH could take a name away from a common table that is written out inside it.
      if (!scope.tables.empty()) return std::nullopt;
      declare(query.first(start), scope);
    }
    const std::size_t where = find_outside(query, {"where"}, from);
    for (std::size_t at = from + 1; at < where; at = find_outside(query.first(where), {",", "join"}, at) + 1) {
      const std::optional<Item> found =
          ends_in_left_join(query.first(at)) ? std::nullopt : item(query.subspan(at, where - at), text, scope, depth);
      if (!found) continue;
      // Only an aggregate query gives a row for no rows.
      if (db_.prepare(scope.opening + text_of(query.subspan(start, where - start)) + "WHERE 0" + scope.closing).step())
        return std::nullopt;
      return text_of(query.first(from)) + ", " + found->rowid + " AS " + column(depth) +
             text_of(query.subspan(from, at - from)) + found->sql + text_of(query.subspan(at + found->size));
    }
    return std::nullopt;
  }

  // One table of a FROM clause, rewritten.
  struct Item {
    std::size_t size;  // in the tokens that it stands for
    std::string sql;
    std::string rowid;
  };

  std::optional<Item> item(Tokens tokens, const QualifiedView& text, const WithScope& scope, std::size_t depth) {
    const bool nested = tokens[0].is("(");
    const bool qualified = !nested && tokens.size() > 2 && tokens[1].is(".");
    const std::size_t last = nested ? closing_parenthesis(tokens, 0) : (qualified ? 2 : 0);
    const std::string name = nested ? "almanac:query" : tokens[last].unquoted();
    std::size_t size = last + 1;
    const bool has_as = size < tokens.size() && tokens[size].is("as");
    const bool has_alias =
        has_as ||
        (size < tokens.size() && tokens[size].kind != Token::Kind::kSymbol &&
         !is_one_of(tokens[size], {"on", "using", "indexed", "not", "natural", "left", "inner", "cross", "join"}));
    size += (has_as ? 1 : 0) + (has_alias ? 1 : 0);
    const std::string alias = has_alias ? tokens[size - 1].unquoted() : name;
    if (qualified && same_name(name, table_.name)) {
      alias_ = alias;
      return Item{size, text_of(tokens.first(size)),
                  quote(alias) + "." + catalog::order_of(db_, table_).terms.at(0).expression};
    }
    Sql inner;
    if (nested) {
      const Tokens query = tokens.subspan(1, last - 1);
      if (starts_query(query)) inner = select(query, text, scope, depth + 1);
    } else if (!qualified) {
      const auto common = scope.tables.find(to_lower(name));
      if (common != scope.tables.end() && text.uses_once(common->first))
        inner = named(common->second, text, scope, depth + 1);
    } else {
      for (const Dependency& each : dependencies_.definitions) {
        if (each.uses == 1 && each.origin.type == "view" && same_name(each.origin.name, name))
          inner = view(catalog::definition(db_, each.origin.schema, "view", each.origin.name), depth + 1);
      }
    }
    if (!inner) return std::nullopt;
    return Item{size, "(" + *inner + ") AS " + quote(alias), quote(alias) + "." + column(depth + 1)};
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

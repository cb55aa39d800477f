#include "engine/query/flat_query.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <utility>

#include "engine/catalog/catalog.h"
#include "engine/core/operator_names.h"
#include "engine/query/sql_compiler.h"
#include "measures/select_syntax.h"
#include "values/text.h"

namespace almanac {
namespace {

// A column of a table or a query. It is compiled only if something reads it.
struct OfferedColumn {
  std::string name;
  std::function<SqlTerm()> term;
  bool is_hidden = false;  // from *
  bool is_shared = false;  // by USING, so that its bare name means the one on the left
};
using OfferedColumns = std::vector<OfferedColumn>;

const OfferedColumn* column_named(const OfferedColumns& columns, std::string_view name) {
  const auto found =
      std::ranges::find_if(columns, [&](const OfferedColumn& each) { return same_name(each.name, name); });
  return found == columns.end() ? nullptr : &*found;
}

// What the names of one SELECT can mean.
struct SelectScope {
  struct FromTable {
    std::string alias;
    OfferedColumns columns;
    std::function<SqlTerm()> rowid = {};
  };

  SelectSyntax select;
  std::string schema;                  // of its tables; empty where SQLite searches for them
  const SelectScope* outer = nullptr;  // whose common tables it sees too
  std::vector<FromTable> members = {};
};

// The columns of a query, and its SQL with the views written out.
struct BoundSelect {
  OfferedColumns columns;
  std::string sql;
};

bool is_rowid_name(std::string_view name) {
  return same_name(name, "rowid") || same_name(name, "_rowid_") || same_name(name, "oid");
}

// As SQLite names the columns of a subquery. It numbers the sixth of one name and those after it at random.
void make_names_unique(OfferedColumns& columns) {
  OfferedColumns named;
  for (OfferedColumn& column : columns) {
    const std::string base = column.name;
    if (same_name(base, "true") || same_name(base, "false")) throw Error("it has a column named " + base);
    for (int count = 1; column_named(named, column.name) != nullptr; ++count) {
      if (count > 4 || base.find(':') != std::string::npos) throw Error("too many columns have the name " + base);
      column.name = base + ":" + std::to_string(count);
    }
    named.push_back(std::move(column));
  }
  columns = std::move(named);
}

class QueryFlattener {
 public:
  QueryFlattener(Connection& connection, Row parameters, FlatQuery& query)
      : connection_(connection),
        db_(connection.db()),
        parameters_(parameters),
        query_(query),
        compiler_(db_, query.formulas) {}

  void flatten(const std::string& sql) {
    const BoundSelect whole = select(kept_tokens(sql), "", nullptr);
    for (const OfferedColumn& column : whole.columns) {
      const SqlTerm term = column.term();
      query_.outputs.push_back(term.node);
      if (term.may_fail) query_.fallible_outputs = query_.outputs.size();
    }
    if (has_views_) query_.written_out = whole.sql;
  }

 private:
  static constexpr std::size_t kMostSelects = 64;
  static constexpr std::size_t kMostTables = 32;
  static constexpr std::size_t kMostNames = 20'000;

  Tokens kept_tokens(std::string sql) { return tokens_.emplace_back(tokenize(texts_.emplace_back(std::move(sql)))); }

  BoundSelect select(Tokens tokens, const std::string& schema, const SelectScope* outer) {
    if (scopes_.size() == kMostSelects) throw Error("it is made of more than 64 queries");
    SelectScope& scope = scopes_.emplace_back(SelectScope{parse_select(tokens), schema, outer});
    Splicer sql(scope.select.source);
    std::vector<std::optional<std::size_t>> outer_tables;
    for (const FromItem& item : scope.select.from) {
      sql.replace(item.written, add_member(scope, item));
      outer_tables.push_back(item.is_left ? std::optional(query_.tables.size() - 1) : std::nullopt);
      share_columns(scope, item, outer_tables.back());
    }
    for (std::size_t i = 0; i < outer_tables.size(); ++i) {
      if (const std::optional<Syntax>& on = scope.select.from[i].on) add_conditions(scope, *on, outer_tables[i]);
    }
    if (scope.select.where) add_conditions(scope, *scope.select.where, std::nullopt);
    OfferedColumns columns;
    for (const SelectItem& item : scope.select.items) add_item(scope, item, columns);
    return {std::move(columns), sql.result()};
  }

  // Returns the SQL that takes the item's place.
  std::string add_member(SelectScope& scope, const FromItem& item) {
    const std::size_t tables_before = query_.tables.size();
    const std::size_t conditions_before = query_.conditions.size();
    const std::string alias = item.alias.value_or(item.name);
    std::optional<BoundSelect> inner =
        item.name.empty() ? select(item.query, scope.schema, &scope) : common_table(scope, item);
    const std::optional<Origin> origin = inner ? std::nullopt : std::optional(origin_of(scope, item));
    if (origin && origin->type != "view") {
      scope.members.push_back(table(*origin, alias));
      query_.tables.back().is_outer = item.is_left;
      return sqlite::qualified(origin->schema, origin->name);
    }
    BoundSelect bound = inner ? std::move(*inner) : view(*origin);
    make_names_unique(bound.columns);
    if (item.is_left) make_outer(bound.columns, tables_before, conditions_before);
    scope.members.push_back({alias, std::move(bound.columns)});
    return "(" + bound.sql + ")" + (item.alias || item.name.empty() ? "" : " AS " + quote(alias));
  }

  Origin origin_of(const SelectScope& scope, const FromItem& item) const {
    const std::optional<Origin> origin =
        catalog::locate(db_, item.schema.empty() ? scope.schema : item.schema, item.name);
    if (!origin || (origin->type == "virtual" && !is_operator(connection_, *origin)) ||
        front_end_named(connection_, *origin))
      throw Error("it reads " + item.name + ", which is no ordinary table");
    return *origin;
  }

  std::optional<BoundSelect> common_table(const SelectScope& scope, const FromItem& item) {
    for (const SelectScope* each = &scope; each != nullptr && item.schema.empty(); each = each->outer) {
      for (const NamedSelect& table : each->select.with) {
        if (same_name(table.name, item.name)) return named(table, scope.schema, each);
      }
    }
    return std::nullopt;
  }

  BoundSelect view(const Origin& origin) {
    const Tokens definition = kept_tokens(catalog::definition(db_, origin.schema, "view", origin.name));
    if (definition.size() < 3 || !definition[1].is("view")) throw Error("the view " + origin.name + " cannot be read");
    return named(parse_named_select(definition.subspan(2)), same_name(origin.schema, "temp") ? "" : origin.schema,
                 nullptr);
  }

  BoundSelect named(const NamedSelect& definition, const std::string& schema, const SelectScope* outer) {
    has_views_ = true;
    BoundSelect bound = select(definition.query, schema, outer);
    if (definition.columns.empty()) return bound;
    if (definition.columns.size() != bound.columns.size())
      throw Error("the columns of " + definition.name + " are in doubt");
    std::vector<std::string> names;
    for (std::size_t i = 0; i < bound.columns.size(); ++i)
      names.push_back(quote(bound.columns[i].name = definition.columns[i]));
    bound.sql = "WITH `almanac:named`(" + join(names) + ") AS (" + bound.sql + ") SELECT * FROM `almanac:named`";
    return bound;
  }

  SelectScope::FromTable table(const Origin& origin, const std::string& alias) {
    const std::size_t number = query_.tables.size();
    if (number == kMostTables) throw Error("it joins more than 32 tables");
    const QueryTable& added = query_.tables.emplace_back(db_, origin, alias);
    SelectScope::FromTable member{alias, {}};
    for (std::size_t i = 0; i < added.columns.size(); ++i) {
      const Column& column = added.columns[i];
      if (same_name(column.name, "true") || same_name(column.name, "false"))
        throw Error("it has a column named " + column.name);
      const auto term = [this, number, i] { return column_term(number, i); };
      if (added.relation.kind == Relation::Kind::kRowidTable && i + 1 == added.columns.size()) {
        member.rowid = term;
      } else {
        member.columns.push_back({column.name, term, column.hidden});
      }
    }
    return member;
  }

  NodeId slot_node(QuerySlot slot) {
    for (const QuerySlot& known : query_.slots) {
      if (known.table == slot.table && known.column == slot.column) return known.node;
    }
    slot.node = query_.formulas.add({.kind = FormulaNode::Kind::kSlot,
                                     .detail = query_.slots.size(),
                                     .is_number = slot.column == QuerySlot::kPresence});
    return query_.slots.emplace_back(slot).node;
  }

  SqlTerm column_term(std::size_t number, std::size_t position) {
    const QueryTable& table = query_.tables[number];
    const Column& column = table.columns[position];
    if (column.hidden) throw Error("it uses the hidden column " + column.name + " of " + table.origin.name);
    // The rowid has no collation, which leaves the choice to the other side.
    std::optional<std::string> collation;
    if (!table.is_rowid(position))
      collation = column.foreign_collation.empty() ? std::string(keyword(column.collation)) : column.foreign_collation;
    return {.node = slot_node({number, position}),
            .affinity = column.affinity(),
            .obeys_affinity = !table.is_operator(),
            .collation = collation,
            .sql = table.relation.columns[position]};
  }

  // A query on the right of a LEFT JOIN: its WHERE joins the ON, and what it computes is NULL where no row is found.
  void make_outer(OfferedColumns& columns, std::size_t table, std::size_t first_condition) {
    if (query_.tables.size() != table + 1) throw Error("it has a join on the right of a LEFT JOIN");
    query_.tables[table].is_outer = true;
    for (QueryCondition& condition : std::span(query_.conditions).subspan(first_condition)) condition.outer = table;
    for (OfferedColumn& column : columns) {
      column.term = [this, table, inner = std::move(column.term)] {
        SqlTerm term = inner();
        if (term.may_fail) throw Error("a function that can fail stands on the right of a LEFT JOIN");
        if (query_.formulas[term.node].kind != FormulaNode::Kind::kSlot)
          term.node = query_.formulas.only_if(slot_node({table, QuerySlot::kPresence}), term.node);
        return term;
      };
    }
  }

  void share_columns(SelectScope& scope, const FromItem& item, std::optional<std::size_t> outer_table) {
    const std::span<const SelectScope::FromTable> earlier = std::span(scope.members).first(scope.members.size() - 1);
    for (OfferedColumn& own : scope.members.back().columns) {
      const auto is_own = [&](const std::string& name) { return same_name(name, own.name); };
      if (item.is_natural ? own.is_hidden : std::ranges::none_of(item.shared, is_own)) continue;
      for (const SelectScope::FromTable& member : earlier) {
        const OfferedColumn* other = column_named(member.columns, own.name);
        if (other == nullptr || own.is_shared) continue;
        const SqlTerm left = other->term();
        const SqlTerm right = own.term();
        if (left.may_fail || right.may_fail) throw Error("a condition has a function that can fail");
        own.is_shared = true;
        query_.conditions.push_back({.node = compiler_.comparison(FormulaNode::kEqual, left, right),
                                     .written = own.name,
                                     .outer = outer_table});
      }
    }
  }

  // SQLite tests conditions in an order of its own choice, so an error in one could come or not.
  void add_conditions(const SelectScope& scope, const Syntax& condition, std::optional<std::size_t> outer_table) {
    if (condition.is(Syntax::Kind::kOperator, "and")) {
      for (const Syntax& part : condition.operands) add_conditions(scope, part, outer_table);
      return;
    }
    const SqlTerm term = compile(scope, condition, /*sees_aliases=*/true);
    if (term.may_fail) throw Error("the condition " + std::string(condition.source) + " has a function that can fail");
    query_.conditions.push_back({compiler_.truth(term), std::string(condition.source), term.sql, outer_table});
  }

  void add_item(const SelectScope& scope, const SelectItem& item, OfferedColumns& columns) {
    const Syntax& expression = item.expression;
    if (expression.is(Syntax::Kind::kName, "*") && expression.source.ends_with('*')) {
      for (const SelectScope::FromTable& member : scope.members) {
        if (!expression.qualifier.empty() && !same_name(member.alias, expression.qualifier)) continue;
        for (const OfferedColumn& column : member.columns) {
          if (!column.is_hidden && !(column.is_shared && expression.qualifier.empty()))
            columns.push_back({column.name, as_column(column.term)});
        }
      }
      return;
    }
    compiler_.require_scalar(expression);
    const Syntax* bare = &expression;
    while (bare->kind == Syntax::Kind::kCollate) bare = bare->operands.data();
    const bool is_name = bare->kind == Syntax::Kind::kName;
    // A view and a subquery name it differently.
    if (is_name && !item.alias && is_rowid_name(bare->name) && &scope != &scopes_.front())
      throw Error("it selects a rowid with no AS");
    columns.push_back({item.alias.value_or(is_name ? bare->name : std::string(expression.source)),
                       as_column([this, &scope, &expression] { return compile(scope, expression, false); })});
  }

  // Seen from outside its query, an expression is a column: it has a collation, as if declared.
  static std::function<SqlTerm()> as_column(std::function<SqlTerm()> inner) {
    return [inner = std::move(inner)] {
      SqlTerm term = inner();
      term.collation = term.collation.value_or("BINARY");
      term.has_collate = false;
      return term;
    };
  }

  SqlTerm compile(const SelectScope& scope, const Syntax& expression, bool sees_aliases) {
    std::vector<std::pair<std::string_view, std::string>> names;
    SqlTerm term = compiler_.compile(expression, [&](const Syntax& name) {
      SqlTerm named = resolve(scope, name, sees_aliases);
      names.emplace_back(name.source, "(" + named.sql + ")");
      return named;
    });
    std::ranges::sort(names, {}, [](const auto& name) { return name.first.data(); });
    Splicer sql(expression.source);
    for (const auto& [written, meant] : names) sql.replace(written, meant);
    term.sql = sql.result();
    return term;
  }

  SqlTerm resolve(const SelectScope& scope, const Syntax& name, bool sees_aliases) {
    if (++names_ > kMostNames) throw Error("it is too long");
    if (name.kind == Syntax::Kind::kParameter) {
      const std::size_t position = std::stoul(name.name) - 1;
      return {.node = query_.formulas.constant(parameters_[position]), .sql = literal(parameters_[position])};
    }
    std::vector<const SelectScope::FromTable*> members;
    std::vector<const OfferedColumn*> found;
    for (const SelectScope::FromTable& member : scope.members) {
      if (!name.qualifier.empty() && !same_name(member.alias, name.qualifier)) continue;
      members.push_back(&member);
      const OfferedColumn* column = column_named(member.columns, name.name);
      if (column != nullptr && !(column->is_shared && name.qualifier.empty())) found.push_back(column);
    }
    if (found.size() == 1) return found[0]->term();
    if (found.empty() && is_rowid_name(name.name) && members.size() == 1 && members[0]->rowid)
      return members[0]->rowid();
    for (const SelectItem& item : scope.select.items) {
      if (sees_aliases && found.empty() && name.qualifier.empty() && !is_rowid_name(name.name) && item.alias &&
          same_name(*item.alias, name.name)) {
        return compile(scope, item.expression, false);
      }
    }
    throw Error("the meaning of " + std::string(name.source) + " is in doubt");
  }

  Connection& connection_;
  sqlite::Database db_;
  Row parameters_;
  FlatQuery& query_;
  SqlCompiler compiler_;
  std::deque<std::string> texts_;
  std::deque<std::vector<Token>> tokens_;
  std::deque<SelectScope> scopes_;
  std::size_t names_ = 0;
  bool has_views_ = false;
};

}  // namespace

FlatQuery::FlatQuery(Connection& connection, const std::string& sql, Row parameters) {
  QueryFlattener(connection, parameters, *this).flatten(sql);
}

TableSet FlatQuery::tables_of(NodeId node) const {
  TableSet set = 0;
  for (const std::size_t slot : formulas.slots_of(node)) set |= only_table(slots[slot].table);
  return set;
}

}  // namespace almanac

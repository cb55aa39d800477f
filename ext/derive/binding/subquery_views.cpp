#include "derive/binding/subquery_views.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/formulas/sql_calls.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr std::array<std::string_view, 4> kFormerSuffixes{"value", "operands", "start", "end"};

// Only a query that aggregates d gives a row while no formula is being evaluated.
void require_one_row(sqlite::Statement query) {
  if (!query.step()) return;
  throw Error(
      "a subquery aggregates ? or d.<column> where one reading is meant; aggregate the columns of its own table");
}

void create_view(const SeriesTable& table, std::size_t number, const SeriesSubquery& subquery) {
  const std::string suffix = SeriesSubquery::suffix(number);
  const std::string view = table.identity().companion_sql(suffix);
  const auto problem_with = [&](const std::string& select) {
    return sqlite::problem_of([&] {
      table.db().execute("CREATE VIEW " + view + " AS " + select);
      require_one_row(table.open_view(suffix));
    });
  };
  const std::string problem = problem_with(subquery.select([&](const std::string& select) {
    const bool is_sound = problem_with(select).empty();
    table.db().execute("DROP VIEW IF EXISTS " + view);
    return is_sound;
  }));
  if (problem.empty()) return;
  throw Error(subquery.option + ": " + problem + (problem.find("; ") == std::string::npos ? "; correct the SQL" : ""));
}

// Empty unless the series has that view of format 1, and not a user's view of the same name.
std::string former_view(const SeriesTable& table, std::string_view suffix) {
  const Identity& identity = table.identity();
  const SeriesExpressions& expressions = table.definition().expressions;
  std::string sql = catalog::definition(table.db(), identity.schema, "view", identity.companion(suffix));
  const bool has_date = (suffix == "start" && expressions.start) || (suffix == "end" && expressions.end);
  return sql.find(has_date ? " AS SELECT (" : " FROM derive_series_readings) AS d") != std::string::npos ? sql : "";
}

// The subquery as `view` spells it from its first token on, with measures and ? as they are written. Nothing unless the
// two differ only in names that the options do not hold.
std::optional<std::string> respelled(const SeriesSubquery& subquery, Tokens view, const std::set<std::string>& known) {
  const std::vector<Token> tokens = tokenize(subquery.written);
  const auto is_name = [](const Token& token) {
    return token.kind == Token::Kind::kWord || token.kind == Token::Kind::kIdentifier;
  };
  Splicer sql(subquery.written);
  for (std::size_t at = 0, there = 0; at < tokens.size(); ++at, ++there) {
    if (there >= view.size()) return std::nullopt;
    if (view[there].is("almanac_argument") || view[there].is("derive_series_argument")) {
      const auto call = std::ranges::find(subquery.calls, at, &SeriesSubquery::WindowCall::first);
      if (call == subquery.calls.end() && !tokens[at].is("d")) return std::nullopt;
      there = std::max(there, end_of_call(view, there));
      at = call != subquery.calls.end() ? call->last : at + 2;
    } else if (!same_name(tokens[at].unquoted(), view[there].unquoted())) {
      if (!is_name(tokens[at]) || !is_name(view[there]) || known.contains(to_lower(view[there].unquoted())))
        return std::nullopt;
      sql.replace(tokens[at].text, quote(view[there].unquoted()));
    }
  }
  return sql.result();
}

SeriesSubquery with_present_names(const SeriesTable& table, SeriesSubquery subquery) {
  std::set<std::string> known;
  for (const SeriesSubquery& other : table.definition().expressions.subqueries) {
    for (const Token& token : tokenize(other.written)) known.insert(to_lower(token.unquoted()));
  }
  std::set<std::string> found;
  for (const std::string_view suffix : kFormerSuffixes) {
    const std::string sql = former_view(table, suffix);
    const std::vector<Token> tokens = tokenize(sql);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (std::optional<std::string> one = respelled(subquery, Tokens(tokens).subspan(at), known)) found.insert(*one);
    }
  }
  if (found.contains(subquery.written)) return subquery;
  if (found.size() != 1) {
    throw Error(subquery.option +
                ": it is unclear which tables its subquery now reads; give the options again, with almanac_redefine");
  }
  subquery.written = *found.begin();
  return subquery;
}

// Nothing can be written while a series is only read, so SQL that surely needs no more than a view's rights runs as it
// is: it calls no unsafe function, and reads only ordinary tables and views of the series' own database.
void require_view_rights(const SeriesTable& table, const std::string& sql) {
  const sqlite::Database db = table.db();
  const std::string& schema = table.identity().schema;
  const std::vector<std::string> schemas = db.schemas();
  const std::vector<Token> tokens = tokenize(sql);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].kind == Token::Kind::kSymbol) continue;
    const std::string name = tokens[at].unquoted();
    SqlFunction(db, schema, name).require_rights();
    const std::optional<Origin> origin = catalog::locate(db, "", name);
    const auto is_other_schema = [&](const std::string& other) {
      return same_name(other, name) && !same_name(other, schema);
    };
    const bool is_plain =
        origin ? same_name(origin->schema, schema) && origin->type != "virtual"
               : sqlite::problem_of([&] { db.prepare("SELECT 1 FROM " + quote(name)); }).starts_with("no such table");
    const bool names_other_schema =
        at + 1 < tokens.size() && tokens[at + 1].is(".") && std::ranges::any_of(schemas, is_other_schema);
    if (is_plain && !names_other_schema) continue;
    throw Error("its subquery on " + name + " needs a view that it does not have yet; run derive_series(" +
                enclose(table.identity().name, '\'') + ") once");
  }
}

bool has_former_views(const SeriesTable& table) {
  return std::ranges::any_of(kFormerSuffixes,
                             [&](std::string_view suffix) { return !former_view(table, suffix).empty(); });
}

}  // namespace

void create_subquery_views(const SeriesTable& table) {
  const std::vector<SeriesSubquery>& subqueries = table.definition().expressions.subqueries;
  for (std::size_t i = 0; i < subqueries.size(); ++i) create_view(table, i, subqueries[i]);
}

void upgrade_subquery_views(const SeriesTable& table) {
  const SeriesExpressions& expressions = table.definition().expressions;
  if (!has_former_views(table)) return;
  if (!expressions.problem.empty()) throw Error(expressions.problem);
  for (std::size_t i = 0; i < expressions.subqueries.size(); ++i)
    create_view(table, i, with_present_names(table, expressions.subqueries[i]));
  for (const std::string_view suffix : kFormerSuffixes) {
    if (!former_view(table, suffix).empty()) table.db().execute("DROP VIEW " + table.identity().companion_sql(suffix));
  }
}

bool is_subquery_suffix(std::string_view suffix) {
  return suffix == SeriesSubquery::kSuffix || std::ranges::count(kFormerSuffixes, suffix) > 0;
}

bool owns_subquery_view(const SeriesTable& table, std::string_view suffix) {
  if (suffix == SeriesSubquery::kSuffix) return !table.definition().expressions.subqueries.empty();
  return !former_view(table, suffix).empty();
}

sqlite::Statement open_subquery_view(const SeriesTable& table, std::size_t number) {
  if (!has_former_views(table)) return table.open_view(SeriesSubquery::suffix(number));
  const SeriesSubquery subquery = with_present_names(table, table.definition().expressions.subqueries[number]);
  require_view_rights(table, subquery.written);
  const auto problem_with = [&](const std::string& select) {
    return sqlite::problem_of([&] { require_one_row(table.db().prepare(select)); });
  };
  const std::string select = subquery.select([&](const std::string& trial) { return problem_with(trial).empty(); });
  if (const std::string problem = problem_with(select); !problem.empty()) throw Error(subquery.option + ": " + problem);
  return {table.db().handle(), select, true};
}

}  // namespace almanac::derive

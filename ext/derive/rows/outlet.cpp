#include "derive/rows/outlet.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "engine/catalog/catalog.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

std::string trigger_name(const Outlet& outlet) { return outlet.table.identity().companion(outlet.suffix + ":run"); }

void drop_trigger(const Outlet& outlet) {
  outlet.table.db().execute("DROP TRIGGER IF EXISTS " + outlet.table.identity().companion_sql(outlet.suffix + ":run"));
}

void create_trigger(const Outlet& outlet, const std::string& body) {
  const Identity& identity = outlet.table.identity();
  const std::string problem = sqlite::problem_of([&] {
    outlet.table.db().execute("CREATE TRIGGER " + identity.companion_sql(outlet.suffix + ":run") +
                              " INSTEAD OF INSERT ON " + quote(identity.companion(outlet.suffix)) + " BEGIN " + body +
                              "; END");
  });
  if (!problem.empty())
    throw Error(outlet.option + ": " + problem + "; write statements that a trigger's body could hold");
}

// In lower case. Empty unless the token could stand for a table or a column of one.
std::string name_at(Tokens tokens, std::size_t at) {
  const bool is_name = tokens[at].kind == Token::Kind::kWord || tokens[at].kind == Token::Kind::kIdentifier;
  const bool is_of_new = at > 1 && tokens[at - 1].is(".") && same_name(tokens[at - 2].unquoted(), "new");
  return is_name && !is_of_new ? to_lower(tokens[at].unquoted()) : "";
}

std::string paired(const std::string& name) { return quote(name) + " AS " + enclose(name, '\''); }

std::string record_of_names(const SeriesTable& series, const std::string& body) {
  const std::vector<Token> tokens = tokenize(body);
  std::set<std::string> names;
  for (std::size_t at = 0; at < tokens.size(); ++at) names.insert(name_at(tokens, at));
  const std::string& schema = series.identity().schema;
  std::string record;
  int count = 0;
  for (const std::string& name : names) {
    const std::optional<Origin> table = catalog::locate(series.db(), same_name(schema, "temp") ? "" : schema, name);
    if (!table) continue;
    record += ", " + quote("almanac:table" + std::to_string(++count)) + " AS (SELECT ";
    if (table->type == "table") {
      for (const Column& column : catalog::columns(series.db(), sqlite::qualified(table->schema, table->name)))
        record += names.contains(to_lower(column.name)) ? paired(column.name) + ", " : "";
    }
    record += "NULL FROM " + paired(name) + ")";
  }
  return record;
}

// A name may belong to a table and a column, or to several columns.
struct PresentNames {
  std::set<std::string> of_table;
  std::set<std::string> of_any;
};

std::string present_body(const Outlet& outlet) {
  const Identity& identity = outlet.table.identity();
  const std::string name = identity.companion(outlet.suffix);
  const std::string remedy = "; give the options again, with almanac_redefine";
  const std::string view = catalog::definition(outlet.table.db(), identity.schema, "view", name);
  const std::vector<Token> record = tokenize(view);
  std::string body;
  std::map<std::string, PresentNames> spellings;
  for (std::size_t at = 3; at < record.size(); ++at) {
    if (record[at].kind != Token::Kind::kString) continue;
    if (record[at - 1].is("select")) body = record[at].unquoted();
    if (!record[at - 1].is("as")) continue;
    PresentNames& own = spellings[to_lower(record[at].unquoted())];
    own.of_any.insert(to_lower(record[at - 2].unquoted()));
    if (record[at - 3].is("from")) own.of_table.insert(to_lower(record[at - 2].unquoted()));
  }
  if (body.empty()) throw Error(outlet.option + ": its view " + name + " is missing or damaged" + remedy);

  const std::vector<Token> tokens = tokenize(body);
  Splicer respelled(body);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const auto found = spellings.find(name_at(tokens, at));
    if (found == spellings.end()) continue;
    const bool is_no_column = at + 1 < tokens.size() && is_one_of(tokens[at + 1], {"(", "."});
    const std::set<std::string>& present = is_no_column ? found->second.of_table : found->second.of_any;
    if (present.size() > 1)
      throw Error(outlet.option + ": it is unclear what " + found->first + " means since a rename" + remedy);
    if (!present.empty() && !present.contains(found->first))
      respelled.replace(tokens[at].text, quote(*present.begin()));
  }
  return respelled.result();
}

}  // namespace

void Outlet::create(const std::string& body) const {
  table.db().execute("CREATE VIEW " + table.identity().companion_sql(suffix) + " AS WITH `almanac:body` AS (SELECT " +
                     enclose(body, '\'') + ")" + record_of_names(table, body) + " SELECT NULL AS " +
                     join(columns, ", NULL AS ") + " WHERE 0");
  create_trigger(*this, body);
  drop_trigger(*this);
}

// Only the trigger has followed renames.
void Outlet::upgrade() const {
  const std::string trigger = catalog::definition(table.db(), table.identity().schema, "trigger", trigger_name(*this));
  const std::vector<Token> tokens = tokenize(trigger);
  const auto begin = std::ranges::find_if(tokens, [](const Token& token) { return token.is("begin"); });
  if (tokens.end() - begin <= 3) return;
  table.db().execute("DROP VIEW " + table.identity().companion_sql(suffix));
  create(std::string(source_of(Tokens(begin + 1, tokens.end() - 2))));  // without the last ; END
}

// A statement's rollback would leave the trigger in the schema in memory.
void Outlet::open(const std::function<void(const std::string&)>& send) const {
  drop_trigger(*this);
  create_trigger(*this, present_body(*this));
  send("INSERT INTO " + table.view_sql(suffix) + " VALUES (" + join(std::vector<std::string>(columns.size(), "?")) +
       ")");
  drop_trigger(*this);
}

}  // namespace almanac::derive

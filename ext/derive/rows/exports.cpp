#include "derive/rows/exports.h"

#include <algorithm>

#include "engine/catalog/catalog.h"
#include "engine/catalog/input_view.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

std::vector<std::string> numbered(std::string_view prefix, std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(std::string(prefix) + std::to_string(names.size() + 1));
  return names;
}

void create_outlet(const SeriesTable& table, const std::string& suffix, const std::vector<std::string>& columns,
                   const std::string& body, std::string_view option) {
  const Identity& identity = table.identity();
  table.db().execute("CREATE VIEW " + identity.companion_sql(suffix) + "(" + join(columns) + ") AS SELECT " +
                     join(std::vector<std::string>(columns.size(), "NULL")) + " WHERE 0");
  try {
    table.db().execute("CREATE TRIGGER " + identity.companion_sql(suffix + ":run") + " INSTEAD OF INSERT ON " +
                       quote(identity.companion(suffix)) + " BEGIN " + body + "; END");
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    throw Error(std::string(option) + ": " + failure.what() + "; write statements that a trigger's body could hold");
  }
}

std::string trigger_body(const std::string& sql) {
  std::vector<Token> tokens = tokenize(sql);
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  return std::string(source_of(tokens));
}

Origin receiver_named(const SeriesTable& table, const std::string& name) {
  const std::string& schema = table.identity().schema;
  const std::optional<Origin> receiver = catalog::locate(table.db(), same_name(schema, "temp") ? "" : schema, name);
  if (!receiver) {
    throw Error("export_sql_procedure: there is no table or view " + name + "; " +
                suggest(name, catalog::relations(table.db(), schema)));
  }
  return *receiver;
}

// Those that take a row, where the receiver has every column's name. Otherwise none, and a row goes in by position.
std::vector<std::string> receiving_columns(const SeriesTable& table, const Origin& receiver) {
  const std::vector<Column> taken = catalog::columns(table.db(), sqlite::qualified(receiver.schema, receiver.name));
  const std::size_t width = table.definition().target.columns.size();
  std::vector<std::string> names;
  bool by_name = true;
  for (const Column& column : std::span(table.schema().columns).first(width)) {
    names.push_back(quote(column.name));
    by_name &= std::ranges::any_of(taken, [&](const Column& other) { return same_name(other.name, column.name); });
  }
  if (!by_name && taken.size() != width) {
    throw Error("export_sql_procedure: " + receiver.name + " cannot take a row of " + join(names) +
                "; give it those columns, or just as many");
  }
  return by_name ? names : std::vector<std::string>();
}

std::string insertion(const std::string& into, const std::vector<std::string>& columns,
                      const std::vector<std::string>& values) {
  return "INSERT INTO " + into + (columns.empty() ? "" : "(" + join(columns) + ")") + " VALUES (" + join(values) + ")";
}

// The receiver is recorded as an input is, so that it can be renamed and rebuilt. But a virtual table may be one that
// the schema is not allowed to write, so only a trigger does.
void create_outbox(const SeriesTable& table) {
  const Origin receiver = receiver_named(table, table.definition().export_procedure);
  const std::vector<std::string> columns = receiving_columns(table, receiver);
  const std::size_t width = table.definition().target.columns.size();
  if (receiver.type == "virtual") {
    return create_outlet(table, "outbox", numbered("c", width),
                         insertion(quote(receiver.name), columns, numbered("NEW.c", width)), "export_sql_procedure");
  }
  const InputView record{.record =
                             "SELECT " + (columns.empty() ? "*" : join(columns)) + " FROM " + quote(receiver.name)};
  table.db().execute("CREATE VIEW " + table.identity().companion_sql("outbox") + " AS " + record.sql());
}

// The statement that sends one row.
std::string sending_sql(const SeriesTable& table) {
  const std::string outbox = table.view_sql("outbox");
  const std::vector<std::string> values = numbered("?", table.definition().target.columns.size());
  const InputView view = InputView::load(table.db(), table.identity().schema, table.identity().companion("outbox"));
  const std::vector<Token> tokens = tokenize(view.record);
  if (view.form != InputView::Form::kUnread || tokens.size() < 4) return insertion(outbox, {}, values);
  const Origin receiver = receiver_named(table, tokens.back().unquoted());
  if (receiver.type == "virtual")
    throw Error("export_sql_procedure: " + receiver.name +
                " is now a virtual table; name it again with almanac_redefine");
  std::vector<std::string> columns;
  for (const Token& token : Tokens(tokens).subspan(1, tokens.size() - 3)) {
    if (token.kind != Token::Kind::kSymbol) columns.push_back(quote(token.unquoted()));
  }
  return insertion(sqlite::qualified(receiver.schema, receiver.name), columns, values);
}

}  // namespace

void RowExports::create(const SeriesTable& table) {
  const SeriesDefinition& definition = table.definition();
  if (!definition.export_sql.empty()) {
    create_outlet(table, "export", {"first_time", "last_time"}, trigger_body(definition.export_sql), "export_sql");
  }
  if (!definition.export_procedure.empty()) create_outbox(table);
}

void RowExports::note(Instant time, Row row) {
  first_ = std::min(first_, time);
  last_ = std::max(last_, time);
  if (!row.empty() && !table_.definition().export_procedure.empty()) rows_.add(row);
}

void RowExports::send(InterruptCheck& interrupts) const {
  if (first_ > last_) return;
  const OutputTable& target = table_.definition().target;
  if (!table_.definition().export_sql.empty()) {
    table_.db().execute("INSERT INTO " + table_.view_sql("export") + " VALUES (?1, ?2)",
                        {TimeWriter().write(first_, Precision::kTick, table_.definition().times.encoding),
                         TimeWriter().write(last_, Precision::kTick, table_.definition().times.encoding)});
  }
  if (rows_.size() == 0) return;
  std::vector<Value> row(target.columns.size());
  sqlite::Statement insert = table_.db().prepare(sending_sql(table_));
  for (std::uint32_t i = 0; i < rows_.size(); ++i) {
    interrupts.poll();
    rows_.get(i, row);
    insert.with(row).run();
  }
}

}  // namespace almanac::derive

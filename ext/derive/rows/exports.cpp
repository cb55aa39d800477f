#include "derive/rows/exports.h"

#include <algorithm>

#include "derive/rows/outlet.h"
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

Outlet export_of(const SeriesTable& table) { return {table, "export", "export_sql", {"first_time", "last_time"}}; }

Outlet outbox_of(const SeriesTable& table) {
  return {table, "outbox", "export_sql_procedure", numbered("c", table.definition().target.columns.size())};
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
    return outbox_of(table).create(insertion(quote(receiver.name), columns, numbered("NEW.c", width)));
  }
  const InputView record{.record =
                             "SELECT " + (columns.empty() ? "*" : join(columns)) + " FROM " + quote(receiver.name)};
  table.db().execute("CREATE VIEW " + table.identity().companion_sql("outbox") + " AS " + record.sql());
}

// The statement that sends one row; empty where that is left to an Outlet.
std::string sending_sql(const SeriesTable& table) {
  const std::vector<std::string> values = numbered("?", table.definition().target.columns.size());
  const InputView view = InputView::load(table.db(), table.identity().schema, table.identity().companion("outbox"));
  const std::vector<Token> tokens = tokenize(view.record);
  if (view.form != InputView::Form::kUnread || tokens.size() < 4) return {};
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
  if (!definition.export_sql.empty()) export_of(table).create(trigger_body(definition.export_sql));
  if (!definition.export_procedure.empty()) create_outbox(table);
}

void RowExports::note(Instant time, Row row) {
  first_ = std::min(first_, time);
  last_ = std::max(last_, time);
  if (!row.empty() && !table_.definition().export_procedure.empty()) rows_.add(row);
}

void RowExports::send(InterruptCheck& interrupts) const {
  const SeriesDefinition& definition = table_.definition();
  if (!definition.export_sql.empty()) export_of(table_).upgrade();
  if (!definition.export_procedure.empty()) outbox_of(table_).upgrade();
  if (first_ > last_) return;
  if (!definition.export_sql.empty()) {
    export_of(table_).open([&](const std::string& sql) {
      table_.db().execute(sql, {TimeWriter().write(first_, Precision::kTick, definition.times.encoding),
                                TimeWriter().write(last_, Precision::kTick, definition.times.encoding)});
    });
  }
  if (rows_.size() == 0) return;
  const auto send_rows = [&](const std::string& sql) {
    std::vector<Value> row(definition.target.columns.size());
    sqlite::Statement insert = table_.db().prepare(sql);
    for (std::uint32_t i = 0; i < rows_.size(); ++i) {
      interrupts.poll();
      rows_.get(i, row);
      insert.with(row).run();
    }
  };
  const std::string sql = sending_sql(table_);
  sql.empty() ? outbox_of(table_).open(send_rows) : send_rows(sql);
}

}  // namespace almanac::derive

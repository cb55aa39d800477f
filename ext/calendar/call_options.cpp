#include "calendar/call_options.h"

#include <algorithm>
#include <memory>

#include "engine/columns/calendar_options.h"
#include "options/formats.h"
#include "sqlite/optional_api.h"

namespace almanac {
namespace {

// A definition that only holds a calendar, so that its table is read as any input is.
class CalendarHolder : public Operator {
 public:
  CalendarHolder(BindContext& context, const TimeFormat& format) : source_(context.options(), context, format) {
    schema_.add({"calendar"});
  }
  std::unique_ptr<RowStream> read(ExecutionContext& /*context*/) const override { return std::make_unique<RowList>(); }
  const CalendarSource& source() const { return source_; }

 private:
  CalendarSource source_;
};

// Of the statements that change the schema, only CREATE TABLE ... AS keeps no expression.
bool keeps_expressions(Tokens sql) {
  const auto first = std::ranges::find_if(sql, [](const Token& token) { return !token.is(";"); });
  if (first == sql.end() || !first->is("create")) return first != sql.end() && first->is("alter");
  const auto body = std::ranges::find_if(sql, [](const Token& token) { return token.is("as") || token.is("("); });
  return body == sql.end() || !body->is("as");
}

bool has_literal(std::string_view sql, std::string_view text) {
  const std::vector<Token> tokens = tokenize(sql);
  return !keeps_expressions(tokens) && std::ranges::any_of(tokens, [&](const Token& token) {
    return token.kind == Token::Kind::kString && token.unquoted() == text;
  });
}

bool is_in_running_statement(sqlite3* db, std::string_view text, bool is_bound) {
  std::vector<sqlite3_stmt*> running;
  for (sqlite3_stmt* each = sqlite3_next_stmt(db, nullptr); each != nullptr; each = sqlite3_next_stmt(db, each)) {
    if (sqlite3_stmt_busy(each) != 0 && sqlite3_sql(each) != nullptr) running.push_back(each);
  }
  // Among several, one may be an operator's own, whose parameters hold values that a view chose.
  if (running.size() != 1) {
    return std::ranges::any_of(running, [&](sqlite3_stmt* each) { return has_literal(sqlite3_sql(each), text); });
  }
  if (is_bound || has_literal(sqlite3_sql(running.front()), text)) return true;
  // A parameter that came by way of a subquery. A build may shorten the values in this text, or have none.
  const std::unique_ptr<char, void (*)(void*)> sql(sqlite3_expanded_sql(running.front()), sqlite3_free);
  if (sql == nullptr && !sqlite::is_built_with("OMIT_TRACE")) throw std::bad_alloc();
  return sql != nullptr && has_literal(sql.get(), text);
}

void require_readable(sqlite3* db, const Option& table, std::string_view text, bool is_bound) {
  if (table.is_query()) table.fail("takes only a name in a function; make the query a view");
  if (is_in_running_statement(db, text, is_bound)) return;
  throw Error(
      "a calendar table cannot serve in a view, trigger, index or generated column, or through computed options; "
      "write the options in the query itself, as one string, or join the calendar table");
}

}  // namespace

const OptionList& calendar_function_options() {
  static const OptionList options = calendar_options() + time_options() + OptionList{time_zone_option()};
  return options;
}

bool names_calendar_table(std::string_view text) {
  const Options options(text, calendar_function_options());
  return options.has("calendar") && options.required("calendar").record().has("table");
}

CallOptions read_call_options(Connection& connection, std::string_view function, std::string_view text, bool is_bound) {
  const Options options(text, calendar_function_options());
  const TimeFormat format = with_time_zone(options, time_format(options));
  require_dates(options, format);
  if (const Option* calendar = options.find("calendar")) {
    const Options record = calendar->record();
    if (const Option* table = record.find("table")) require_readable(connection.db().handle(), *table, text, is_bound);
  }
  const Nesting nesting(connection);  // the table may be a view that calls this function
  const std::string name(function);
  const std::shared_ptr<Operator> holder =
      BindContext::build(connection, {name, "main", name}, options, BindContext::Mode::kTransient,
                         [&](BindContext& context) { return std::make_unique<CalendarHolder>(context, format); });
  const CalendarSource& source = static_cast<const CalendarHolder&>(*holder).source();
  if (!source.has_table()) return {source.rules(), format};
  ExecutionContext context(*holder);
  return {source.load(context), format};
}

}  // namespace almanac

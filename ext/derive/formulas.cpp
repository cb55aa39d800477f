#include "derive/formulas.h"

#include <algorithm>
#include <array>
#include <utility>

#include "values/text.h"

namespace almanac::derive {
namespace {

// What the view that this thread is evaluating sees, for as long as the object lives.
class Exposure {
 public:
  explicit Exposure(Row shown, Readings window = {}, const RowStore* rows = nullptr, std::size_t row_width = 0)
      : arguments(shown), readings(window), others(rows), width(row_width), outer_(std::exchange(current_, this)) {}
  Exposure(const Exposure&) = delete;
  Exposure& operator=(const Exposure&) = delete;
  ~Exposure() { current_ = outer_; }

  static const Exposure* current() { return current_; }

  const Row arguments;
  const Readings readings;
  const RowStore* const others;
  const std::size_t width;

 private:
  static inline thread_local const Exposure* current_ = nullptr;
  const Exposure* outer_;
};

// Each other column is offered once per affinity, in the order of Affinity: any0, text0, numeric0, any1, ...
constexpr std::array<std::string_view, 3> kBanks{"any", "text", "numeric"};
constexpr int kFirstOther = 2;

// It reaches the readings anew at each call, so that a statement which outlives them finds nothing.
class WindowCursor final : public sqlite::Cursor {
 public:
  void filter(std::string_view /*plan*/, sqlite::Arguments /*arguments*/) override { move_to(0); }
  void next() override { move_to(position_ + 1); }
  std::int64_t rowid() override { return static_cast<std::int64_t>(position_); }

  void column(sqlite3_context* context, int index) override {
    const Exposure* shown = Exposure::current();
    if (shown == nullptr || position_ >= shown->readings.size()) return;
    const Reading& reading = shown->readings[position_];
    if (index == 0) return sqlite::set_result(context, reading.value());
    if (index == 1) return sqlite::set_result(context, Value::of_text(writer_.timestamp(reading.time())));
    const std::size_t other = static_cast<std::size_t>(index - kFirstOther) / kBanks.size();
    if (other >= shown->width) return;
    others_.resize(other + 1);
    shown->others->get(reading.row(), others_);
    sqlite::set_result(context, others_.back());
  }

 private:
  void move_to(std::size_t position) {
    position_ = position;
    const Exposure* shown = Exposure::current();
    at_end_ = shown == nullptr || position >= shown->readings.size();
  }

  std::size_t position_ = 0;
  TimeWriter writer_;
  std::vector<Value> others_;
};

// It is opened once per window, which is too often for an Operator.
class WindowTable final : public sqlite::VirtualTable {
 public:
  using VirtualTable::VirtualTable;

  bool plan(sqlite3_index_info& info) override {
    info.idxStr = const_cast<char*>("");
    return true;
  }
  std::unique_ptr<sqlite::Cursor> open() override { return std::make_unique<WindowCursor>(); }
  std::int64_t update(sqlite::Arguments /*arguments*/) override { return 0; }
  void on_transaction(TransactionEvent /*event*/, int /*savepoint*/) override {}
  void rename(std::string_view /*name*/) override {}
  void drop() override {}
  std::string verify() override { return {}; }
};

class WindowTableFactory final : public sqlite::TableFactory {
 public:
  explicit WindowTableFactory(sqlite::Database db) : db_(db) {}

  std::string title(const Request& request) const override { return request.name; }

  std::unique_ptr<sqlite::VirtualTable> make(const Request& request) override {
    std::string columns = "number, time TEXT";
    for (std::size_t i = 0; i < kMostOtherColumns; ++i) {
      for (const std::string_view bank : kBanks) {
        columns += ", " + std::string(bank) + std::to_string(i) + " " + std::string(bank == "any" ? "" : bank);
      }
    }
    db_.check(sqlite3_declare_vtab(db_.handle(), ("CREATE TABLE x(" + columns + ")").c_str()));
    db_.check(sqlite3_vtab_config(db_.handle(), SQLITE_VTAB_INNOCUOUS));
    return std::make_unique<WindowTable>(request.name);
  }

 private:
  sqlite::Database db_;
};

std::string value_query(const Definition& definition, std::span<const ValueExpression> values) {
  std::vector<std::string> columns{"number AS " + std::string(kValueAlias), "time AS " + std::string(kTimeAlias)};
  for (std::size_t i = 0; i < definition.columns.others.size(); ++i) {
    const Column& column = (*definition.input)[definition.columns.others[i]];
    columns.push_back(std::string(kBanks.at(static_cast<std::size_t>(column.affinity()))) + std::to_string(i) +
                      " COLLATE " + std::string(keyword(column.collation)) + " AS " + quote(column.name));
  }
  std::vector<std::string> results;
  for (const ValueExpression& value : values) {
    if (!value.measure) results.push_back(value.sql + " AS value" + std::to_string(results.size() + 1));
  }
  return "SELECT " + join(results) + " FROM (SELECT " + join(columns) + " FROM derive_series_readings) AS d";
}

sqlite::Statement open_view(const DerivedSeries& table, std::string_view suffix) {
  return {table.db().handle(), "SELECT * FROM " + table.view_sql(suffix), !same_name(table.identity().schema, "temp")};
}

// Only an aggregate query gives a row for no readings.
bool is_aggregate(sqlite::Statement& query) {
  const Exposure nothing({});
  return Resetting(query)->step();
}

// Makes the view, and returns what examine() says of it.
template <class Examine>
auto create_view(const DerivedSeries& table, const char* suffix, const std::string& option, const std::string& query,
                 const Examine& examine) {
  try {
    table.db().execute("CREATE VIEW " + table.identity().companion_sql(suffix) + " AS " + query);
    sqlite::Statement view = open_view(table, suffix);
    return examine(view);
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    throw Error(option + ": " + failure.what() + "; correct the expression");
  }
}

void check_value(const DerivedSeries& table, const ValueExpression& value, const std::string& option) {
  const Definition& definition = table.definition();
  const bool aggregates = create_view(table, "value", option, value_query(definition, {&value, 1}), is_aggregate);
  table.db().execute("DROP VIEW " + table.identity().companion_sql("value"));
  const bool has_bare_reading = std::ranges::any_of(value.names, [&](const ValueExpression::Name& used) {
    if (used.qualified && same_name(used.name, (*definition.input)[definition.columns.value].name)) return true;
    return same_name(used.name, kValueAlias) || same_name(used.name, kTimeAlias);
  });
  if (aggregates || (value.has_measures && !has_bare_reading)) return;
  throw Error(option + " is not an aggregate of the window's readings; put ? inside one, as in avg(?)");
}

}  // namespace

void Formulas::create(const DerivedSeries& table) {
  const Definition& definition = table.definition();
  const auto accept = [](sqlite::Statement& /*view*/) {};
  for (std::size_t i = 0; i < definition.values.size(); ++i) {
    if (definition.values[i].measure) continue;
    check_value(table, definition.values[i],
                definition.values.size() > 1 ? "value." + definition.value_names[i] : "value");
  }
  if (table.owns("value")) create_view(table, "value", "value", value_query(definition, definition.values), accept);
  if (table.owns("start")) create_view(table, "start", "start_date", "SELECT " + definition.start->sql, accept);
  if (table.owns("end")) create_view(table, "end", "end_date", "SELECT " + definition.end->sql, accept);
}

DateRule Formulas::rule(const DateExpression& expression, const char* suffix, sqlite::Statement& statement) {
  if (expression.shift) return {.shift = *expression.shift};
  return {.evaluate = [this, suffix, &statement](Instant time) {
    if (!statement) statement = open_view(table_, suffix);
    TimeWriter writer;
    const Value argument = Value::of_text(writer.timestamp(time));
    const Exposure shown({&argument, 1});
    const Resetting row(statement);
    const Value result = row->step() ? row->column(0) : Value{};
    const ParsedTime parsed = parse_time(result, table_.definition().times);
    if (parsed.outcome == Outcome::kOk) return parsed.time.instant;
    throw Error(std::string(suffix) + "_date gives " + describe(result) + " for " + describe(argument) +
                ", which is no time; make it give one, as DATEADD does");
  }};
}

Windows Formulas::windows() {
  const Definition& definition = table_.definition();
  return {Grid(definition.frequency, definition.zone), definition.rules,
          definition.end ? rule(*definition.end, "end", end_) : DateRule{},
          definition.start ? std::optional(rule(*definition.start, "start", start_)) : std::nullopt};
}

void Formulas::evaluate(const Measured& window, const RowStore& others, std::span<OwnedValue> values) {
  const Definition& definition = table_.definition();
  std::size_t left = values.size();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<std::size_t> measure = definition.values[i].measure;
    if (!measure) continue;
    values[i].assign(window.measures[*measure]);
    --left;
  }
  if (left == 0) return;
  if (!value_) {
    value_ = open_view(table_, "value");
    aggregates_ = is_aggregate(value_);
  }
  // SQL that only combines measures and columns needs exactly one row to work on, whatever the window holds.
  const Reading blank(Instant{}, {});
  const Readings one = window.readings.empty() ? Readings(&blank, 1) : window.readings.first(1);
  const Exposure shown(window.measures, aggregates_ ? window.readings : one, &others,
                       window.readings.empty() ? 0 : definition.columns.others.size());
  const Resetting row(value_);
  if (!row->step() || static_cast<std::size_t>(row->columns()) != left) {
    throw Damaged("the view " + table_.identity().companion("value") + " does not give the values");
  }
  int column = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!definition.values[i].measure) values[i].assign(row->column(column++));
  }
}

Function argument_function() {
  return {"derive_series_argument", "position", "", 1, 1, Effect::kWarns, [](const Call& call) {
            const Exposure* shown = Exposure::current();
            if (shown == nullptr || !call[0].is_integer()) return;
            const auto position = static_cast<std::size_t>(call[0].integer());
            if (position < shown->arguments.size()) call.result(shown->arguments[position]);
          }};
}

void install_window_readings(sqlite3* db) {
  sqlite::register_module(db, "derive_series_readings", {.with_create = false, .without_create = true},
                          std::make_unique<WindowTableFactory>(sqlite::Database(db)));
}

}  // namespace almanac::derive

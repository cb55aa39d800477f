#include "derive/readings/sql_aggregates.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "engine/core/format.h"
#include "engine/formulas/sql_calls.h"
#include "sqlite/virtual_table.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr std::size_t kMostArguments = 64;

// Shown to the statement that this thread steps, for as long as the object lives.
struct ShownArguments {
  ShownArguments(std::span<const Row> shown, std::size_t count)
      : columns(shown), rows(count), outer(std::exchange(current, this)) {}
  ShownArguments(const ShownArguments&) = delete;
  ShownArguments& operator=(const ShownArguments&) = delete;
  ~ShownArguments() { current = outer; }

  static inline thread_local const ShownArguments* current = nullptr;
  std::span<const Row> columns;
  std::size_t rows;
  const ShownArguments* outer;
};

// It reaches the arguments anew at each call, so that a statement which outlives them finds nothing.
class ArgumentCursor final : public sqlite::Cursor {
 public:
  void filter(std::string_view /*plan*/, sqlite::Arguments /*arguments*/) override { move_to(0); }
  void next() override { move_to(row_ + 1); }
  std::int64_t rowid() override { return static_cast<std::int64_t>(row_); }

  void column(sqlite3_context* context, int index) override {
    const ShownArguments* shown = ShownArguments::current;
    const auto position = static_cast<std::size_t>(index);
    if (has_row() && position < shown->columns.size()) sqlite::set_result(context, shown->columns[position][row_]);
  }

 private:
  bool has_row() const { return ShownArguments::current != nullptr && row_ < ShownArguments::current->rows; }
  void move_to(std::size_t row) {
    row_ = row;
    at_end_ = !has_row();
  }

  std::size_t row_ = 0;
};

// It is opened once per window, which is too often for an Operator.
class ArgumentTable final : public sqlite::VirtualTable {
 public:
  using VirtualTable::VirtualTable;

  bool plan(sqlite3_index_info& info) override {
    info.idxStr = const_cast<char*>("");
    return true;
  }
  std::unique_ptr<sqlite::Cursor> open() override { return std::make_unique<ArgumentCursor>(); }
};

class ArgumentTableFactory final : public sqlite::TableFactory {
 public:
  explicit ArgumentTableFactory(sqlite::Database db) : db_(db) {}

  std::string title(const Request& request) const override { return request.name; }

  // The arguments are any0, any1, ... Views of format 1 name the other columns too, and without those SQLite would
  // rename no table until the views are upgraded.
  std::unique_ptr<sqlite::VirtualTable> make(const Request& request) override {
    std::string columns;
    for (const std::string prefix : {"any", "text", "numeric"}) {
      for (std::size_t i = 0; i < kMostArguments; ++i) columns += prefix + std::to_string(i) + ", ";
    }
    db_.check(sqlite3_declare_vtab(db_.handle(), ("CREATE TABLE x(" + columns + "number, time)").c_str()));
    db_.check(sqlite3_vtab_config(db_.handle(), SQLITE_VTAB_INNOCUOUS));
    return std::make_unique<ArgumentTable>(request.name);
  }

 private:
  sqlite::Database db_;
};

}  // namespace

SqlAggregator::SqlAggregator(sqlite::Database db, const std::string& schema, const SqlAggregate& aggregate)
    : aggregate_(aggregate) {
  if (aggregate.arguments.size() > kMostArguments)
    throw Error("an aggregate passes the limit of 64 arguments; use fewer");
  Splicer sql(aggregate.sql);
  std::size_t position = 0;
  for (const Token& token : tokenize(aggregate.sql)) {
    if (token.is("?")) sql.replace(token.text, "any" + std::to_string(position++));
    if (token.kind == Token::Kind::kIdentifier) SqlFunction(db, schema, token.unquoted()).require_rights();
  }
  statement_ = db.prepare("SELECT " + sql.result() + " FROM derive_series_readings");
}

// A function that was unknown when the series was opened may turn out to be no aggregate, and so give many rows.
Value SqlAggregator::over(std::span<const Row> arguments, std::size_t rows) {
  const ShownArguments shown(arguments, rows);
  const Resetting query(statement_);
  if (!query->step()) return {};
  result_.assign(query->column(0));
  while (query->step()) {
    if (compare(query->column(0), result_.get()) == 0) continue;
    throw Error(aggregate_.sql + " is no aggregate, and differs within a window; put it inside one, such as avg");
  }
  return result_.get();
}

void install_window_readings(sqlite3* db) {
  sqlite::register_module(db, "derive_series_readings", {.with_create = false, .without_create = true},
                          std::make_unique<ArgumentTableFactory>(sqlite::Database(db)));
}

}  // namespace almanac::derive

#include "derive/readings_table.h"

#include <array>
#include <utility>

#include "values/text.h"

namespace almanac::derive {
namespace {

thread_local const VisibleReadings* visible = nullptr;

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
    const TimedReading* reading = visible != nullptr ? visible->at(position_) : nullptr;
    if (reading == nullptr) return;
    if (index == 0) return sqlite::set_result(context, reading->value());
    if (index == 1) return sqlite::set_result(context, Value::of_text(writer_.timestamp(reading->time())));
    const std::size_t other = static_cast<std::size_t>(index - kFirstOther) / kBanks.size();
    sqlite::set_result(context, visible->other(*reading, other, others_));
  }

 private:
  void move_to(std::size_t position) {
    position_ = position;
    at_end_ = visible == nullptr || visible->at(position) == nullptr;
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

}  // namespace

VisibleReadings::VisibleReadings(Row shown, Readings window, const RowStore* store, std::size_t width, bool repeats)
    : arguments_(shown),
      readings_(window),
      store_(store),
      width_(width),
      repeats_(repeats),
      outer_(std::exchange(visible, this)) {}

VisibleReadings::VisibleReadings(Row shown, const TimedReading& reading, Row columns)
    : arguments_(shown),
      readings_(&reading, 1),
      columns_(columns),
      repeats_(true),
      outer_(std::exchange(visible, this)) {}

VisibleReadings::~VisibleReadings() { visible = outer_; }

const TimedReading* VisibleReadings::at(std::size_t position) const {
  if (repeats_) return readings_.data();
  return position < readings_.size() ? &readings_[position] : nullptr;
}

Value VisibleReadings::other(const TimedReading& reading, std::size_t column, std::vector<Value>& scratch) const {
  if (column >= width_) return column < columns_.size() ? columns_[column] : Value{};
  scratch.resize(column + 1);
  store_->get(reading.row(), scratch);
  return scratch.back();
}

std::string from_readings(const SeriesDefinition& definition) {
  std::vector<std::string> columns{"number AS " + std::string(kValueAlias), "time AS " + std::string(kTimeAlias)};
  for (std::size_t i = 0; i < definition.columns.others.size(); ++i) {
    const Column& column = (*definition.input)[definition.columns.others[i]];
    const std::string collation =
        column.foreign_collation.empty() ? std::string(keyword(column.collation)) : quote(column.foreign_collation);
    columns.push_back(std::string(kBanks.at(static_cast<std::size_t>(column.affinity()))) + std::to_string(i) +
                      " COLLATE " + collation + " AS " + quote(column.name));
  }
  return " FROM (SELECT " + join(columns) + " FROM derive_series_readings) AS d";
}

Function argument_function() {
  Function function = view_argument_function();
  function.name = "derive_series_argument";
  return function;
}

void install_window_readings(sqlite3* db) {
  sqlite::register_module(db, "derive_series_readings", {.with_create = false, .without_create = true},
                          std::make_unique<WindowTableFactory>(sqlite::Database(db)));
}

}  // namespace almanac::derive

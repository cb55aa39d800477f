#include "engine/scan/scan_query.h"

#include <numeric>

#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr const char* kSinkPointer = "almanac sink";

struct Push {
  const Sink& sink;
  std::span<Value> row;
  std::span<const std::size_t> arguments;  // for each value of the row
  std::size_t rows = 0;
  sqlite::Relay relay = {};
};

void sink_row(sqlite3_context* context, int count, sqlite3_value** values) {
  auto** kept = static_cast<Push**>(sqlite3_aggregate_context(context, sizeof(void*)));
  if (kept == nullptr) return sqlite3_result_error_nomem(context);
  if (*kept == nullptr && count > 0) *kept = static_cast<Push*>(sqlite3_value_pointer(values[0], kSinkPointer));
  Push* push = *kept;
  const bool taken = push != nullptr && push->relay.inside([&] {
    Value* out = push->row.data();
    for (const std::size_t argument : push->arguments) *out++ = sqlite::view(values[argument]);
    ++push->rows;
    push->sink(push->row);
  });
  if (!taken) sqlite3_result_error(context, "almanac_sink is for the extension's own use", -1);
}

}  // namespace

void install_sink(sqlite3* db) {
  sqlite::Database(db).check(sqlite3_create_function_v2(db, "almanac_sink", -1, SQLITE_UTF8 | SQLITE_INNOCUOUS, nullptr,
                                                        nullptr, sink_row, sqlite3_result_null, nullptr));
}

ScanQuery::ScanQuery(ExecutionContext& context, const ScanRequest& scan, Flow flow)
    : context_(context),
      input_(scan.input),
      relation_(scan.input.relation()),
      width_(scan.columns.size()),
      fetched_(scan.columns),
      sort_(scan.sort),
      in_view_order_((scan.ordered || context.order_ == ExecutionContext::Order::kKept) &&
                     relation_.input_order.empty()) {
  if (input_.missing()) throw Error(input_.problem());
  for (std::size_t column = 0; context.diagnostics().traces(true) && column < input_.size(); ++column) {
    if (input_.is_computed(column)) continue;
    fetched_.push_back(column);
    traced_.push_back(input_[column].name);
  }
  row_.resize(fetched_.size() + 1);  // never empty, so that next() has an address to give
  if (context.order_ == ExecutionContext::Order::kWatched && relation_.input_order.empty() && !in_view_order_)
    guard_spellings();
  in_view_order_ |= flow == Flow::kPulled && !untyped_.empty();
  if (scan.filtered && !in_view_order_) choose_filters();
  const bool seeking = !where_.empty() && seeks("SELECT 1 FROM " + relation_.from + where_);
  if (!seeking && context.must_seek_) {
    where_.clear();
    parameters_.clear();
  }
  context.passed_filter_ |= !where_.empty();
  context.wasteful_ |= !seeking;
}

// The statement is kept for the next probe.
ScanQuery::~ScanQuery() {
  statement_.reset();
  const auto place = context_.statements_.find(sql_);
  if (place != context_.statements_.end()) place->second = std::move(statement_);
}

// A group shows its first row's spelling. Under a collation spellings vary too often to be worth watching for.
void ScanQuery::guard_spellings() {
  const Schema& schema = context_.definition_.schema();
  for (std::size_t column = 0; column < schema.columns.size(); ++column) {
    const bool in_key = std::ranges::count(schema.key, column) > 0;
    for (const InputColumn source : in_key ? schema.columns[column].sources : schema.columns[column].filters) {
      const auto position = static_cast<std::size_t>(std::ranges::find(fetched_, source.column) - fetched_.begin());
      if (source.input != &input_ || position >= width_) continue;
      in_view_order_ |= in_key && input_[source.column].collation != Collation::kBinary;
      if (input_[source.column].affinity() == Affinity::kNone) untyped_.push_back({position});
    }
  }
  if (in_view_order_) untyped_.clear();
}

void ScanQuery::watch_spellings(Row row) {
  for (UntypedDimension& dimension : untyped_) {
    const Value value = row[dimension.position];
    std::int64_t whole = 0;
    dimension.has_integer |= value.is_integer();
    dimension.has_whole_real |= value.is_real() && whole_number(value.real(), whole);
    if (dimension.has_integer && dimension.has_whole_real) throw OrderMatters();
  }
}

void ScanQuery::choose_filters() {
  for (const Filter& filter : context_.filters_) {
    const Column& column = context_.definition_.schema().columns[filter.column];
    for (const InputColumn target : column.filters) {
      if (target.input != &input_) continue;
      const std::string condition =
          input_condition(filter, input_[target.column], relation_.columns[target.column], parameters_);
      if (!condition.empty()) where_ += (where_.empty() ? " WHERE " : " AND ") + condition;
    }
  }
}

// The wording of a query plan may change. That would cost speed here, never a result.
bool ScanQuery::seeks(const std::string& sql) {
  if (const auto known = context_.seeks_.find(sql); known != context_.seeks_.end()) return known->second;
  bool searches = false;
  bool scans = false;
  for (sqlite::Statement plan = context_.connection().db().prepare("EXPLAIN QUERY PLAN " + sql); plan.step();) {
    const std::string step = plan.text(3);
    searches |= step.starts_with("SEARCH");
    scans |= step.starts_with("SCAN") || step.find("AUTOMATIC") != std::string::npos;
  }
  return context_.seeks_[sql] = searches && !scans;
}

bool ScanQuery::can_push() const {
  const sqlite::Database db = context_.connection().db();
  const auto most_arguments = static_cast<std::size_t>(sqlite3_limit(db.handle(), SQLITE_LIMIT_FUNCTION_ARG, -1));
  if (!sort_.empty() || in_view_order_ || !traced_.empty() || width_ >= most_arguments) return false;
  if (relation_.kind != Relation::Kind::kRowidTable) return relation_.input_order.empty();
  return where_.empty() && compare(db.scalar("PRAGMA reverse_unordered_selects").get(), Value::of_integer(0)) == 0;
}

std::string ScanQuery::list(std::span<const std::size_t> columns) const {
  std::string sql;
  for (const std::size_t column : columns) sql += relation_.columns[column] + ", ";
  return sql;
}

std::vector<std::size_t> ScanQuery::selected() const {
  std::vector<std::size_t> columns = fetched_;
  for (std::size_t column = 0; in_view_order_ && column < input_.size(); ++column) {
    if (std::ranges::count(fetched_, column) == 0) columns.push_back(column);
  }
  return columns;
}

std::string ScanQuery::select() const {
  std::string columns = list(selected());
  std::string from = relation_.from;
  std::vector<std::string> order;
  for (const std::size_t column : sort_)
    order.push_back(relation_.columns[column] + " COLLATE " + std::string(keyword(input_[column].collation)));
  if (!relation_.input_order.empty()) order.push_back(relation_.input_order);
  if (in_view_order_ && !sort_.empty()) {
    from = "(SELECT *, row_number() OVER () AS `almanac:row` FROM " + from + ")";
    order.emplace_back("`almanac:row`");
  }
  columns = columns.empty() ? "NULL" : columns.substr(0, columns.size() - 2);
  return "SELECT " + columns + " FROM " + from + where_ + (order.empty() ? "" : " ORDER BY " + join(order));
}

void ScanQuery::prepare(std::string sql) {
  sql_ = std::move(sql);
  statement_ = std::move(context_.statements_[sql_]);
  if (!statement_) statement_ = {context_.connection().db().handle(), sql_, relation_.from_schema};
  statement_.with(parameters_);
}

// An index that serves only part of the filter shows in the work per row.
void ScanQuery::finish() {
  ended_ = true;
  const auto steps = static_cast<unsigned>(sqlite3_stmt_status(statement_.handle(), SQLITE_STMTSTATUS_VM_STEP, 1));
  context_.wasteful_ |= steps > 2000 + rows_ * (100 + 10 * fetched_.size());
}

void ScanQuery::push(const Sink& sink) {
  if (untyped_.empty()) return deliver(sink);
  deliver([&](Row row) {
    watch_spellings(row);
    sink(row);
  });
}

void ScanQuery::deliver(const Sink& sink) {
  if (!can_push()) {
    start(false);
    while (const Value* row = next()) sink({row, width_});
    return;
  }
  const int pointer = static_cast<int>(parameters_.size()) + 1;
  // Asked for the last column first, SQLite decodes a record's header in one go.
  std::vector<std::size_t> columns = fetched_;
  std::ranges::sort(columns, std::greater{});
  std::vector<std::size_t> places;
  places.reserve(fetched_.size());
  for (const std::size_t column : fetched_) places.push_back(std::ranges::find(columns, column) - columns.begin() + 1);
  std::string arguments = "?" + std::to_string(pointer) + ", " + list(columns);
  arguments.resize(arguments.size() - 2);
  const bool by_rowid = relation_.kind == Relation::Kind::kRowidTable;
  prepare("SELECT almanac_sink(" + arguments + ") FROM " + relation_.from + (by_rowid ? " NOT INDEXED" : "") + where_);
  Push push{sink, std::span(row_).first(width_), places};
  push.relay.around([&] { statement_.bind_pointer(pointer, &push, kSinkPointer).run(); });
  rows_ = push.rows;
  finish();
}

void ScanQuery::start(bool buffered) {
  repeats_ = buffered;
  if (!buffered) return prepare(select());
  const std::string pass = "SELECT *, 1 FROM `almanac:rows`";
  const std::vector<std::string> nulls(std::max<std::size_t>(selected().size(), 1) + 1, "NULL");
  prepare("WITH `almanac:rows` AS MATERIALIZED (" + select() + ") " + pass + " UNION ALL SELECT " + join(nulls) +
          " UNION ALL " + pass);
}

bool ScanQuery::rewind() {
  if (!repeats_) return false;
  while (next() != nullptr) continue;
  repeats_ = ended_ = false;
  return true;
}

const Value* ScanQuery::next() {
  if (ended_) return nullptr;
  if (!statement_.step() || (repeats_ && statement_.column(statement_.columns() - 1).is_null())) {
    finish();
    return nullptr;
  }
  ++rows_;
  for (std::size_t i = 0; i < fetched_.size(); ++i) row_[i] = statement_.column(static_cast<int>(i));
  if (!traced_.empty() && context_.diagnostics().traces(true))
    context_.diagnostics().trace(true, {traced_, Row(row_).subspan(width_)});
  return row_.data();
}

}  // namespace almanac

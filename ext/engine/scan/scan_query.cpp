#include "engine/scan/scan_query.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "sqlite/barrier.h"
#include "sqlite/pragma.h"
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

// Does SQLite feed an aggregate all rows of a WITHOUT ROWID table in input order? NOT INDEXED has no say there.
bool scans_primary_key(const ScanPlan& plan, StatementCache& statements) {
  const Relation& table = plan.relation;
  if (table.kind != Relation::Kind::kKeyedTable || table.table.empty() || !plan.reads_whole_table() ||
      plan.order_by != " ORDER BY " + table.input_order) {
    return false;
  }
  const std::string loop =
      statements.access_path("SELECT almanac_sink(" + join(plan.columns) + ") FROM " + plan.from).first_loop;
  return loop.starts_with("SCAN") && loop.find(" USING ") == std::string::npos;
}

}  // namespace

void install_sink(sqlite3* db) {
  sqlite::Database(db).check(sqlite3_create_function_v2(db, "almanac_sink", -1, SQLITE_UTF8 | SQLITE_INNOCUOUS, nullptr,
                                                        nullptr, sink_row, sqlite3_result_null, nullptr));
}

SpellingWatch::SpellingWatch(std::span<const std::size_t> positions) : seen_(positions.size()) {
  for (std::size_t i = 0; i < positions.size(); ++i) seen_[i].position = positions[i];
}

void SpellingWatch::Spellings::add(Value value) {
  std::int64_t whole = 0;
  if (value.is_integer() && !integer) integer = true;
  if (value.is_real() && !whole_real && whole_number(value.real(), whole)) whole_real = true;
  if (integer && whole_real) throw OrderMatters();
}

void SpellingWatch::look_at(const Batch& batch) {
  for (Spellings& seen : seen_) {
    const Vector& values = batch.vector(seen.position);
    const bool has_few_entries =
        values.kind() == Vector::Kind::kCodes && values.dictionary().entries.size() < values.size();
    if (values.own_type() == Type::kText ||
        (has_few_entries && std::ranges::none_of(values.dictionary().entries, &Value::is_number)))
      continue;
    const bool are_alike = values.kind() == Vector::Kind::kIntegers && values.types() == nullptr;
    for (std::size_t row = 0; row < (are_alike ? 1 : values.size()); ++row) seen.add(values.value(row));
  }
}

ScanQuery::ScanQuery(ScanPlan plan, Services services, int threads)
    : plan_(std::move(plan)),
      services_(services),
      threads_(plan_.typed && plan_.traced.empty() ? threads : 1),
      fetched_(plan_.width + plan_.tested + plan_.traced.size()),
      row_(fetched_ + 1) {}  // never empty, so that next() has an address to give

// The statement is kept for the next probe.
ScanQuery::~ScanQuery() { services_.statements.give_back(sql_, std::move(statement_)); }

void ScanQuery::prepare(std::string sql) {
  sql_ = std::move(sql);
  statement_ = services_.statements.borrow(sql_, plan_.relation.from_schema);
  statement_.with(plan_.parameters);
}

// An index that serves only part of the filter shows in the work per row.
void ScanQuery::finish() {
  ended_ = true;
  const auto steps = static_cast<unsigned>(sqlite3_stmt_status(statement_.handle(), SQLITE_STMTSTATUS_VM_STEP, 1));
  services_.statistics.wasteful |= steps > 2000 + rows_ * (100 + 10 * fetched_);
}

void ScanQuery::read_rows(const Sink& sink) {
  if (plan_.watched.empty()) return deliver(sink);
  SpellingWatch watch(plan_.watched);
  deliver([&](Row row) {
    watch.look_at(row);
    sink(row);
  });
}

void ScanQuery::read_batches(const BatchSink& sink) {
  cut_into_batches(*this, {plan_.width, plan_.batch_rows, plan_.typed, threads_}, sink);
}

void ScanQuery::deliver(const Sink& sink) {
  if (!can_push()) {
    start(false);
    while (const Value* row = next()) sink({row, plan_.width});
  } else if (plan_.row_filter.admits_all()) {
    push(sink);
  } else {
    push([&](Row row) {
      if (plan_.row_filter.admits(row)) sink(row.first(plan_.width));
    });
  }
}

bool ScanQuery::can_push() const {
  const sqlite::Database db = services_.db;
  const auto most_arguments = static_cast<std::size_t>(sqlite3_limit(db.handle(), SQLITE_LIMIT_FUNCTION_ARG, -1));
  if (fetched_ >= most_arguments || !(plan_.pushable || scans_primary_key(plan_, services_.statements))) return false;
  return plan_.relation.kind == Relation::Kind::kOther ||
         compare(sqlite::setting(db, "PRAGMA reverse_unordered_selects").get(), Value::of_integer(0)) == 0;
}

void ScanQuery::push(const Sink& sink) {
  const int pointer = static_cast<int>(plan_.parameters.size()) + 1;
  // Asked for the last column first, SQLite decodes a record's header in one go.
  const auto position = [&](const std::string& column) { return std::ranges::find(plan_.relation.columns, column); };
  std::vector<std::string> arguments = plan_.columns;
  std::ranges::sort(arguments, std::greater{}, position);
  arguments.insert(arguments.begin(), "?" + std::to_string(pointer));
  std::vector<std::size_t> places;
  places.reserve(fetched_);
  for (const std::string& column : plan_.columns)
    places.push_back(std::ranges::find(arguments, column) - arguments.begin());
  const bool by_rowid = plan_.relation.kind == Relation::Kind::kRowidTable;
  prepare("SELECT almanac_sink(" + join(arguments) + ") FROM " + plan_.from + (by_rowid ? " NOT INDEXED" : "") +
          plan_.where);
  Push state{sink, std::span(row_).first(fetched_), places};
  state.relay.around([&] { statement_.bind_pointer(pointer, &state, kSinkPointer).run(); });
  rows_ = state.rows;
  finish();
}

void ScanQuery::start(bool buffered) {
  repeats_ = buffered;
  if (!buffered) return prepare(plan_.select());
  const std::string pass = "SELECT *, 1 FROM `almanac:rows`";
  const std::vector<std::string> nulls(std::max<std::size_t>(plan_.columns.size(), 1) + 1, "NULL");
  prepare("WITH `almanac:rows` AS MATERIALIZED (" + plan_.select() + ") " + pass + " UNION ALL SELECT " + join(nulls) +
          " UNION ALL " + pass);
}

bool ScanQuery::rewind() {
  if (!repeats_) return false;
  while (next() != nullptr) continue;
  repeats_ = ended_ = false;
  return true;
}

bool ScanQuery::fetch() {
  if (ended_) return false;
  if (!statement_.step() || (repeats_ && statement_.column(statement_.columns() - 1).is_null())) {
    finish();
    return false;
  }
  ++rows_;
  for (std::size_t i = 0; i < fetched_; ++i) row_[i] = statement_.column(static_cast<int>(i));
  return true;
}

const Value* ScanQuery::next() {
  do {
    if (!fetch()) return nullptr;
  } while (!plan_.row_filter.admits_all() && !plan_.row_filter.admits(row_));
  if (!plan_.traced.empty() && services_.diagnostics.traces(true))
    services_.diagnostics.trace(true, {plan_.traced, Row(row_).subspan(plan_.width + plan_.tested)});
  return row_.data();
}

}  // namespace almanac

#include "derive/rows/series_store.h"

#include <algorithm>

#include "engine/catalog/catalog.h"
#include "intervals/time_ranges.h"
#include "values/text.h"

namespace almanac::derive {

namespace {

void insert_queued(sqlite::Statement& insert, Row key, Row rows) {
  insert.with(key);
  int number = static_cast<int>(key.size());
  // Without a copy of each time. Every parameter is bound anew before the statement runs again.
  for (const Value value : rows) {
    if (!value.is_text() || value.size() == 0) {
      insert.bind(++number, value);
    } else if (const int code = sqlite3_bind_text64(insert.handle(), ++number, value.bytes().data(), value.size(),
                                                    SQLITE_STATIC, SQLITE_UTF8);
               code != SQLITE_OK) {
      throw sqlite::Failure(code, sqlite3_errstr(code));
    }
  }
  insert.run();
}

}  // namespace

void SeriesStore::create(const SeriesTable& table) {
  const SeriesDefinition& definition = table.definition();
  std::vector<std::string> columns;
  std::vector<std::string> key;
  for (const std::size_t position : definition.target.columns) {
    const Column& column = table.schema().columns[position];
    columns.push_back(column_definition(column));
    if (position <= definition.width()) key.push_back(quote(column.name));
  }
  table.db().execute("CREATE TABLE " + table.identity().companion_sql("data") + "(" + join(columns) + ", UNIQUE (" +
                     join(key) + "))");
}

SeriesStore::SeriesStore(const SeriesTable& table)
    : target_(table.definition().target),
      db_(table.db()),
      schema_(table.identity().schema),
      width_(table.definition().width()),
      statements_(db_) {
  table.check_storage();
  const Input& input = *target_.input;
  for (const std::size_t column : target_.columns) columns_.push_back(quote(input.source_name(column)));
  stored_.resize(columns_.size() - width_ + 1);
  if (target_.is_own) {
    from_ = input.relation().from;
    for (std::size_t i = 0; i < width_; ++i) key_types_.add(i, input[target_.columns[i]]);
    if (target_.rowid) rowid_ = input.source_name(*target_.rowid);
    return;
  }
  from_ = sqlite::qualified(input.origin()->schema, input.origin()->name);
  if (target_.rowid) rowid_ = catalog::order_of(db_, *input.origin()).terms.at(0).expression;
  if (target_.series) own_rows_ = target_.own_rows();
}

std::string SeriesStore::in_series() const {
  std::string condition = " WHERE " + own_rows_;
  for (std::size_t i = 0; i < width_; ++i) condition += " AND " + columns_[i] + " IS " + parameter(i);
  return condition;
}

std::string SeriesStore::at_row() const {
  return in_series() + " AND " + columns_[width_] + " = " + parameter(width_) + " AND " + rowid_ + " IS " +
         parameter(columns_.size());
}

Instant SeriesStore::time_in(Value cell) const {
  const ParsedTime parsed = parse_time(cell, target_.times);
  if (parsed.outcome == Outcome::kOk) return parsed.time.instant;
  const std::string problem = target_.input->name() + " holds " + describe(cell) + " as the time of a derived row";
  if (target_.is_own) throw Damaged(problem);
  throw Error(problem + "; correct or delete that row");
}

// A row under another time than its window's would be derived again by every run.
Value SeriesStore::label(Instant time) {
  const Value cell = written(time);
  if (time == std::chrono::floor<std::chrono::milliseconds>(time) || time_in(cell) == time) return cell;
  throw Error("time_format cannot write " + timestamp_of(time) +
              " exactly; make origin and date_offset whole milliseconds");
}

bool SeriesStore::empty() { return !db_.prepare("SELECT 1 FROM " + from_ + " WHERE " + own_rows_).step(); }

void SeriesStore::each_key(const Sink& sink) {
  if (width_ == 0) return sink({});
  std::vector<Value> key(width_);
  const std::string dimensions = join(std::span(columns_).first(width_));
  for (auto keys = db_.prepare("SELECT DISTINCT " + dimensions + " FROM " + from_ + " WHERE " + own_rows_);
       keys.step();) {
    for (std::size_t i = 0; i < width_; ++i) key[i] = keys.column(static_cast<int>(i));
    sink(key);
  }
}

Row SeriesStore::held_key(Row key) {
  if (width_ == 0) return key;
  if (!key_query_)
    key_query_ = db_.prepare("SELECT " + join(std::span(columns_).first(width_)) + " FROM " + from_ + in_series());
  const Resetting row(key_query_.with(key));
  if (!row->step()) return key;
  held_key_.resize(width_);
  held_bytes_.clear();
  for (std::size_t i = 0; i < width_; ++i) held_key_[i] = held_bytes_.keep(row->column(static_cast<int>(i)));
  return held_key_;
}

void SeriesStore::verify() {
  for (sqlite::Statement times = db_.prepare("SELECT " + columns_[width_] + " FROM " + from_); times.step();) {
    if (compare(times.column(0), Value::of_text(writer_.timestamp(time_in(times.column(0))))) == 0) continue;
    throw Damaged(target_.input->name() + " holds the time " + describe(times.column(0)) + " in another spelling");
  }
}

std::optional<Instant> SeriesStore::edge(Row key, bool newest) {
  key_types_.check(key);
  sqlite::Statement& query = newest ? newest_query_ : oldest_query_;
  if (!query)
    query = db_.prepare("SELECT " + columns_[width_] + " FROM " + from_ + in_series() + " ORDER BY 1" +
                        (newest ? " DESC" : "") + " LIMIT 1");
  const Resetting row(query.with(key));
  if (!row->step()) return std::nullopt;
  const Instant time = time_in(row->column(0));
  if (compare(row->column(0), written(time)) == 0) return time;
  // Another program wrote it, in a spelling that need not sort.
  const StoredRows beyond = load(key, newest ? Interval{.from = time} : Interval{.to = time});
  return beyond.times.empty() ? time : (newest ? beyond.times.back() : beyond.times.front()).first;
}

SeriesStore::StoredRows SeriesStore::load(Row key, Interval interval) {
  StoredRows stretch;
  const std::string& time = columns_[width_];
  const std::string select =
      "SELECT " + join(std::span(columns_).subspan(width_)) + ", " + rowid_ + " FROM " + from_ + in_series();
  const Affinity affinity = (*target_.input)[target_.columns[width_]].affinity();
  for (const ValueRange& range : ranges_holding(interval, target_.times, affinity, target_.is_own)) {
    const Resetting rows(prepared(select + range.condition(time, width_ + 1)).with(key));
    range.each_bound(width_ + 1, [&](int number, Value bound) { rows->bind(number, bound); });
    while (rows->step()) {
      for (std::size_t i = 0; i < stored_.size(); ++i) stored_[i] = rows->column(static_cast<int>(i));
      const Instant at = time_in(stored_[0]);
      if (interval.contains(at)) stretch.times.emplace_back(at, stretch.rows.add(stored_));
    }
  }
  std::ranges::sort(stretch.times);
  return stretch;
}

std::optional<Instant> SeriesStore::find(std::int64_t rowid, std::vector<OwnedValue>& key) {
  const Resetting row(prepared("SELECT " + join(columns_) + " FROM " + from_ + " WHERE " + rowid_ + " = ?1")
                          .with({Value::of_integer(rowid)}));
  if (!row->step()) return std::nullopt;
  key.resize(width_);
  for (std::size_t i = 0; i < width_; ++i) key[i].assign(row->column(static_cast<int>(i)));
  return time_in(row->column(static_cast<int>(width_)));
}

Row SeriesStore::assemble(Row key, Value time, Row values) {
  row_.assign(key.begin(), key.end());
  row_.push_back(time);
  row_.insert(row_.end(), values.begin(), values.end());
  return row_;
}

// Of the operator's own table.
bool SeriesStore::has_triggers() const {
  const std::string triggers = ".sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE";
  return db_.prepare("SELECT 1 FROM " + quote(schema_) + triggers + " UNION ALL SELECT 1 FROM temp" + triggers)
      .with({Value::of_text(target_.input->name())})
      .step();
}

// The key comes once, and then the time and the values of each row.
std::string SeriesStore::insertion(std::size_t rows) const {
  std::vector<std::string> names = columns_;
  if (target_.series) names.push_back(quote(target_.input->source_name(*target_.series)));
  std::vector<std::string> tuples;
  for (std::size_t row = 0; row < rows; ++row) {
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      cells.push_back(parameter(i < width_ ? i : i + row * row_width()));
    if (target_.series) cells.push_back(literal(target_.series_id.get()));
    tuples.push_back("(" + join(cells) + ")");
  }
  // The whole run is undone on failure, so its own table can do without a journal for each statement. But OR FAIL
  // would override the conflict policies in triggers.
  const bool skips_journal = target_.is_own && rows > 1 && !has_triggers();
  return std::string(skips_journal ? "INSERT OR FAIL" : "INSERT") + " INTO " + from_ + "(" + join(names) + ") VALUES " +
         join(tuples);
}

Row SeriesStore::insert(Row key, Instant time, Row values) {
  if (!insert_) insert_ = db_.prepare(insertion(1));
  insert_.with(assemble(key, label(time), values)).run();
  return row_;
}

Row SeriesStore::append(Row key, Instant time, Row values) {
  constexpr std::size_t kBatchValues = 256;
  const Row row = assemble(key, label(time), values);
  for (const Value value : row.subspan(width_)) queued_.push_back(arena_.keep(value));
  if (queued_.size() < kBatchValues) return row;
  if (!insert_batch_) insert_batch_ = db_.prepare(insertion(queued_.size() / row_width()));
  insert_queued(insert_batch_, key, queued_);
  queued_.clear();
  arena_.clear();
  return row;
}

void SeriesStore::flush(Row key) {
  for (Row left = queued_; !left.empty(); left = left.subspan(row_width())) {
    if (!insert_) insert_ = db_.prepare(insertion(1));
    insert_queued(insert_, key, left.first(row_width()));
  }
  queued_.clear();
  arena_.clear();
}

std::vector<std::string> SeriesStore::with_values(const char* between, const char* after) const {
  std::vector<std::string> terms;
  for (std::size_t i = width_ + 1; i < columns_.size(); ++i)
    terms.push_back(columns_[i] + between + parameter(i) + after);
  return terms;
}

sqlite::Statement& SeriesStore::at_stored(sqlite::Statement& statement, Row key, Row values) {
  return statement.with(assemble(key, stored_.front(), values))
      .bind(static_cast<int>(columns_.size()) + 1, stored_.back());
}

bool SeriesStore::differs(Row key, const StoredRows& stretch, std::uint32_t row, Row values) {
  stretch.rows.get(row, stored_);
  const auto same = [](Value a, Value b) { return compare(a, b) == 0; };
  if (std::ranges::equal(values, Row(stored_).subspan(1, values.size()), same)) return false;
  if (target_.is_own) return true;
  // The columns' affinity may yet make them the same.
  const std::string differences = join(with_values(" IS NOT ", " COLLATE BINARY"), " OR ");
  return Resetting(at_stored(prepared("SELECT 1 FROM " + from_ + at_row() + " AND (" + differences + ")"), key, values))
      ->step();
}

Row SeriesStore::update(Row key, const StoredRows& stretch, std::uint32_t row, Row values) {
  stretch.rows.get(row, stored_);
  if (!update_) update_ = db_.prepare("UPDATE " + from_ + " SET " + join(with_values(" = ", "")) + at_row());
  at_stored(update_, key, values).run();
  return row_;
}

void SeriesStore::remove(Row key, const StoredRows& stretch, std::uint32_t row) {
  stretch.rows.get(row, stored_);
  prepared("DELETE FROM " + from_ + at_row()).with(assemble(key, stored_.front(), Row(stored_).subspan(1))).run();
}

std::int64_t SeriesStore::remove_all(Row key) {
  prepared("DELETE FROM " + from_ + in_series()).with(key).run();
  return sqlite3_changes(db_.handle());
}

void SeriesStore::remove(std::int64_t rowid) {
  prepared("DELETE FROM " + from_ + " WHERE " + rowid_ + " = ?1").with({Value::of_integer(rowid)}).run();
}

}  // namespace almanac::derive

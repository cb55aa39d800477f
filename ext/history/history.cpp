#include "history/history.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "engine/bind/bind_context.h"
#include "engine/execution/execution_context.h"
#include "history/load.h"

namespace almanac::history {
namespace {

class VersionStream : public RowStream {
 public:
  VersionStream(const Schema& schema, TimeEncoding encoding, std::vector<std::size_t> columns,
                std::unique_ptr<RowSource> rows)
      : schema_(schema), encoding_(encoding), columns_(std::move(columns)), rows_(std::move(rows)) {}

  bool next(std::span<Value> row) override {
    const Value* stored = rows_->next();
    if (stored == nullptr) return false;
    for (std::size_t i = 0; i < columns_.size(); ++i) row[columns_[i]] = stored[i];
    const std::size_t from = schema_.columns.size() - 3;
    schema_.put_validity(row, stored_validity(row[from], row[from + 1], encoding_));
    return true;
  }
  bool rewind() override { return false; }

 private:
  const Schema& schema_;
  TimeEncoding encoding_;
  std::vector<std::size_t> columns_;
  std::unique_ptr<RowSource> rows_;
};

}  // namespace

History::History(BindContext& context) : definition_(define_history(context)) {
  std::vector<Column> columns = definition_.columns;
  for (Column& column : columns) column.sources.clear();
  versions_ = &context.stored(VersionTables::kVersions, std::move(columns), "version_key");
  schema_.columns = definition_.columns;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) schema_.columns[i].filters = {{versions_, i}};
  schema_.key = {0};
  schema_.validity = {Bounds::kHalfOpen, definition_.format};
}

void History::create() { tables().create(schema_.columns); }

std::unique_ptr<RowStream> History::read(ExecutionContext& context) const {
  context.once<bool>(&definition_, [&] {
    tables().check();
    return true;
  });
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < schema_.columns.size(); ++i) {
    if (context.uses(i) || i + 3 >= schema_.columns.size()) columns.push_back(i);
  }
  std::unique_ptr<RowSource> rows = context.pull({*versions_, columns});
  return std::make_unique<VersionStream>(schema_, definition_.format.encoding, std::move(columns), std::move(rows));
}

// The time as it will be read back: days as reals are coarser than a microsecond.
Time History::storable(Time time) const {
  const TimeEncoding encoding = definition_.format.encoding;
  if (encoding == TimeEncoding::kText) return time;
  TimeWriter writer;
  time.instant = stored_validity(writer.write(time.instant, time.precision, encoding), {}, encoding).from;
  return time;
}

// Nothing for a blank. `checks` has no say here: a time that is not read cannot be mended once it is stored.
std::optional<Time> History::read_time(Value written, std::string_view what) const {
  const ParsedTime parsed = parse_time(written, definition_.format);
  if (parsed.outcome == Outcome::kOk) return storable(parsed.time);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  throw Error(std::string(what) + " " + describe(written) + " cannot be read; " +
              time_advice(written, definition_.format));
}

Time History::load_time(std::optional<Value> time) const {
  if (time) {
    if (const std::optional<Time> given = read_time(*time, "the time")) return *given;
    throw Error("the time is blank; give one, or leave the argument out for the present time");
  }
  if (definition_.format.encoding == TimeEncoding::kNumber)
    throw Error("time_format=number has no present time; give one");
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  return storable({.instant = now, .precision = Precision::kTick});
}

std::int64_t History::load(std::optional<Value> time) const {
  std::int64_t changed = 0;
  // The present time is taken under the write lock, so that rival loads get their times in order.
  connection().run_atomically(identity(), [&] { changed = compare_and_write(load_time(time)); });
  return changed;
}

std::int64_t History::compare_and_write(Time time) const {
  const Dimension& dimension = definition_.dimension;
  VersionTables stored = tables();
  stored.check();
  require_no_new_column(connection().db(), definition_);
  Load load(dimension, time);
  stored.visit_latest([&](const Version& version, Instant changed_at) {
    if (load.add_latest(version, changed_at)) return;
    throw Damaged("the business key (" + dimension.describe_key(version.values) + ") has two latest versions");
  });

  ExecutionContext context(*this);
  const std::vector<std::size_t> key = dimension.with_role(Role::kBusinessKey);
  const std::vector<std::string> key_names = dimension.names(Role::kBusinessKey);
  std::vector<Value> key_values(key.size());
  context.scan({.input = *definition_.input, .columns = definition_.input_columns, .ordered = true}, [&](Row row) {
    if (std::ranges::all_of(row, &Value::is_blank)) return;  // an empty line of a file
    if (!definition_.updated_at) return load.add_row(row, time);
    for (std::size_t i = 0; i < key.size(); ++i) key_values[i] = row[key[i]];
    load.add_row(row, row_time(row, {key_names, key_values}, context.diagnostics()).value_or(time));
  });
  return load.apply(stored, context.interrupts());
}

std::optional<Time> History::row_time(Row row, RowKey key, Diagnostics& diagnostics) const {
  const std::size_t column = definition_.updated_at.value_or(0);
  const std::string& name = definition_.dimension.attributes[column].name;
  if (const std::optional<Time> own = diagnostics.time(row[column], definition_.format, name, key))
    return storable(*own);
  if (row[column].is_blank()) {
    diagnostics.warn(WarningKind::kBlankTime, name, row[column], key,
                     [] { return "the time is blank, so the row counts at the time of the load; give it a time"; });
  }
  return std::nullopt;
}

void History::write(const Change& change) {
  if (change.kind != Change::Kind::kInsert) {
    throw Error(
        "UPDATE and DELETE are refused; change the input and call history_load, or copy the versions that you "
        "want into a new history");
  }
  const Dimension& dimension = definition_.dimension;
  if (!receiver_) {
    tables().check();
    receiver_ = std::make_shared<VersionTables>(connection().db(), identity(), dimension);
  }
  Conformer conformer(dimension);
  const Row values = conformer.conform(change.values.subspan(1, dimension.attributes.size()));
  const Row bounds = change.values.subspan(1 + values.size());
  const std::optional<Time> from = read_time(bounds[0], "valid_from");
  std::optional<Time> to = read_time(bounds[1], "valid_to");
  if (to && dimension.encoding != TimeEncoding::kNumber && civil_date(to->written_day()).year == 9999) to.reset();
  if (from && to && to->instant <= from->instant) {
    throw Error("a version of the business key (" + dimension.describe_key(values) +
                ") does not end after it starts; valid_to is the first moment that it does not cover");
  }
  const Value key = change.values[0].is_blank() ? Value{} : with_numeric_affinity(change.values[0]);
  if (!key.is_null() && !key.is_integer()) {
    throw Error("version_key " + describe(key) + " is no integer; give one, or leave it out");
  }
  std::shared_ptr(receiver_)->bring_in(key, values, from, to);
}

void History::on_transaction(TransactionEvent event, int /*savepoint*/) {
  if (event == TransactionEvent::kCommit || event == TransactionEvent::kRollback) receiver_.reset();
}

std::string History::verify() {
  return damage_found_by([&] { tables().audit(); });
}

Module history_module() {
  using enum Companion::Kind;
  return {.name = kModule,
          .help = "A slowly changing dimension: the versions of each business key that history_load has seen",
          .options = history_options(),
          .table = define<History>,
          .stores = true,
          .companions = {{kShadowTable, StoredFormat::kSuffix},
                         {kShadowTable, VersionTables::kVersions},
                         {kShadowTable, VersionTables::kLatest}}};
}

}  // namespace almanac::history

#include "temporal/kept_episodes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/core/stored_columns.h"
#include "sqlite/secure_delete.h"
#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kFormat = 1;
constexpr const char* kData = "data";
constexpr const char* kMarks = "marks";
constexpr const char* kFrom = "almanac:from";
constexpr const char* kId = "almanac:id";

// The dimensions, and then the column that tells a series' rows apart.
std::string key_of(std::span<const Column> dimensions, const char* last) {
  std::vector<std::string> names;
  for (const Column& column : dimensions) names.push_back(quote(column.name));
  names.push_back(quote(last));
  return join(names);
}

ScanRequest first_columns(const Input& table, std::size_t count) {
  ScanRequest request{table, std::vector<std::size_t>(count)};
  std::iota(request.columns.begin(), request.columns.end(), 0);
  return request;
}

std::string insertion(const char* verb, const Input& table) {
  return std::string(verb) + " INTO " + table.relation().from + "(" + join(table.relation().columns) + ") VALUES (" +
         join(std::vector<std::string>(table.size(), "?")) + ")";
}

std::int64_t count_in(Value cell) {
  if (!cell.is_integer()) throw Damaged("the kept episodes hold " + describe(cell) + " in place of a count");
  return cell.integer();
}

}  // namespace

// Other operators may depend on them, so none is a shadow table.
std::vector<Companion> KeptEpisodes::companions() {
  using enum Companion::Kind;
  return {{kTable, StoredFormat::kSuffix}, {kTable, kData}, {kTable, kMarks}};
}

// Only the dimensions have types, for the sake of their index. An input may be made anew with others.
KeptEpisodes::KeptEpisodes(BindContext& context, const EpisodeDefinition& definition, Schema& schema)
    : definition_(definition) {
  const Identity& identity = context.identity();
  std::vector<Column> key;
  for (const Column& shown : std::span(schema.columns).first(definition.dimensions)) {
    key.push_back({shown.name, shown.type, shown.collation});
    if (context.mode() == BindContext::Mode::kStored)
      key.back() = as_stored(context.connection().db(), identity.schema, identity.companion(kData), key.back());
    key_types_.add(key.size() - 1, key.back());
  }
  std::vector<Column> data = key;
  for (const Column& shown : std::span(schema.columns).subspan(key.size())) data.push_back({shown.name});
  data.insert(data.end(), {{kFrom, "INTEGER"}, {"almanac:to", "INTEGER"}});
  std::vector<Column> marks = key;
  marks.insert(marks.end(), {{kId, "INTEGER"}, {"almanac:before", "INTEGER"}, {"almanac:left", "INTEGER"}});
  data_ = &context.stored(kData, std::move(data), key_of(key, kFrom));
  marks_ = &context.stored(kMarks, std::move(marks), key_of(key, kId));
  for (std::size_t i = 0; i < key.size() && !definition.measures.merges_labels(); ++i)
    schema.columns[i].filters.insert(schema.columns[i].filters.end(), {{data_, i}, {marks_, i}});
}

StoredFormat KeptEpisodes::format() const { return {definition_, kFormat}; }

void KeptEpisodes::check() const {
  const StoredFormat stored = format();
  stored.check();
  for (const char* suffix : {kData, kMarks}) stored.require_table(suffix);
}

std::unique_ptr<RowSource> KeptEpisodes::rows(ExecutionContext& context) const {
  return context.pull(first_columns(*data_, data_->size()));
}

void KeptEpisodes::each_labels(ExecutionContext& context, const Sink& sink) const {
  context.scan(first_columns(*data_, definition_.labels.size()), sink);
}

void KeptEpisodes::each_mark(ExecutionContext& context,
                             const std::function<void(Row, const EpisodeMark&)>& visit) const {
  check();
  context.scan(first_columns(*marks_, marks_->size()), [&](Row row) {
    const Row counts = row.subspan(definition_.dimensions);
    visit(row.first(definition_.dimensions),
          {count_in(counts[0]), Instant{Duration{count_in(counts[1])}}, count_in(counts[2])});
  });
}

void KeptEpisodes::copy(Row stored, std::span<Value> row) {
  std::ranges::for_each(stored.last(2), count_in);
  std::ranges::copy(stored, row.begin());
}

void KeptEpisodes::add(Row row, StatementCache& statements) const {
  statements.get(insertion("INSERT", *data_)).with(row).run();
}

void KeptEpisodes::set_mark(Row key, const EpisodeMark& mark, StatementCache& statements) const {
  key_types_.check(key);
  std::vector<Value> row(key.begin(), key.end());
  row.insert(row.end(), {mark.id ? Value::of_integer(*mark.id) : Value{},
                         Value::of_integer(mark.before.time_since_epoch().count()), Value::of_integer(mark.left)});
  statements.get(insertion("REPLACE", *marks_)).with(row).run();
}

void KeptEpisodes::erase(const std::function<bool(Row)>& goes) const {
  check();
  const sqlite::Database db = definition_.connection().db();
  std::vector<Value> key(definition_.dimensions);
  for (const Input* table : {data_, marks_}) {
    std::string columns;
    std::string condition = " WHERE 1";
    for (const std::string& column : std::span(table->relation().columns).first(key.size())) {
      columns += column + ", ";
      condition += " AND " + column + " IS ?";
    }
    RowStore doomed;
    for (auto keys = db.prepare("SELECT DISTINCT " + columns + "1 FROM " + table->relation().from); keys.step();) {
      for (std::size_t i = 0; i < key.size(); ++i) key[i] = keys.column(static_cast<int>(i));
      if (goes(key)) doomed.add(key);
    }
    sqlite::Statement deletion = db.prepare("DELETE FROM " + table->relation().from + condition);
    for (std::uint32_t i = 0; i < doomed.size(); ++i) {
      doomed.get(i, key);
      deletion.with(key).run();
    }
  }
  sqlite::forget_index_samples(db, definition_.identity().schema);
}

void KeptEpisodes::create() {
  format().create();
  const auto create_table = [&](const Input& table, const std::string& constraints) {
    std::vector<std::string> columns;
    for (std::size_t i = 0; i < table.size(); ++i) columns.push_back(column_definition(table[i]));
    definition_.connection().db().execute("CREATE TABLE " + table.relation().from + "(" + join(columns) + constraints +
                                          ", UNIQUE (" + table.relation().input_order + "))");
  };
  create_table(*data_, "");
  create_table(*marks_, ", PRIMARY KEY (" + quote(kId) + ")");
}

std::vector<std::string> KeptEpisodes::names(std::size_t first, std::size_t last) const {
  std::vector<std::string> found;
  for (std::size_t i = first; i < last; ++i) found.push_back(definition_.schema().columns[i].name);
  return found;
}

void KeptEpisodes::redefine(Operator& previous) {
  const auto& before = dynamic_cast<const KeptEpisodes&>(*previous.storage());
  const EpisodeDefinition& old = before.definition_;
  const sqlite::Database db = definition_.connection().db();
  before.check();
  const auto is_empty = [&](const Input* table) {
    return !db.prepare("SELECT 1 FROM " + table->relation().from).step();
  };
  if (is_empty(data_) && is_empty(marks_)) {
    for (const Companion& table : companions()) db.execute("DROP TABLE " + old.identity().companion_sql(table.suffix));
    return create();
  }
  const auto refuse = [](const std::string& option) {
    throw Error(option + " cannot change, since episodes were stored under it; keep it, or create another table");
  };
  if (!std::ranges::equal(before.names(0, old.dimensions), names(0, definition_.dimensions), same_name))
    refuse("dimensions");
  if (old.format.encoding != definition_.format.encoding) refuse("time_format");
  adapt_columns(db, data_->relation().from, before.names(old.dimensions, old.schema().columns.size()),
                names(definition_.dimensions, definition_.schema().columns.size()));
}

void KeptEpisodes::write(const Change& /*change*/) {
  throw Error("episodes may not be modified; change the input, or delete kept ones from " + data_->name());
}

std::string KeptEpisodes::verify() {
  return damage_found_by([&] {
    ExecutionContext context(definition_, false);
    each_mark(context, [](Row /*key*/, const EpisodeMark& /*mark*/) {});
    std::vector<Value> row(data_->size());
    context.scan(first_columns(*data_, row.size()), [&](Row stored) { copy(stored, row); });
  });
}

}  // namespace almanac

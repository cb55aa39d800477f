#include "history/load_log.h"

#include <algorithm>
#include <numeric>

#include "values/text.h"

namespace almanac::history {
namespace {

// Names in <history>_meta. The first two remember what undone loads had used.
constexpr const char* kLastLoad = "last_load";
constexpr const char* kLastKey = "last_key";
constexpr const char* kForgotten = "forgotten";  // the last load that keep_loads has dropped from the undo tables
constexpr const char* kRedefined = "redefined";  // the last load before the present definition

std::string added_column_entry(std::string_view name) { return "added " + to_lower(name); }

}  // namespace

std::int64_t LoadLog::last_listed() {
  return tables_.has_logs() ? tables_.integer("SELECT max(load) FROM " + tables_.loads).value_or(0) : 0;
}

std::int64_t LoadLog::cell_of(std::int64_t load, const std::string& column) {
  return tables_.integer("SELECT " + column + " FROM " + tables_.loads + " WHERE load = ?1", {Value::of_integer(load)})
      .value_or(0);
}

void LoadLog::start() {
  const std::int64_t last = last_listed();
  load_ = std::max(last, tables_.meta().integer(kLastLoad, 0));
  if (load_ < 0 || load_ == INT64_MAX) throw Damaged("the last load has the number " + std::to_string(load_));
  ++load_;
  const std::int64_t listed = last > 0 ? cell_of(last, "keys_after") : 0;
  last_key_ = keys_before_ = std::max({listed, tables_.greatest_key(), tables_.meta().integer(kLastKey, 0)});
}

std::int64_t LoadLog::next_version_key() const {
  if (last_key_ < INT64_MAX) return last_key_ + 1;
  throw Error("no version_key is left after " + std::to_string(last_key_) +
              "; copy the versions into a new history without theirs");
}

// A key that was given by hand may lie among the old ones. An entry with no is_current says that it was not in use.
void LoadLog::note_added(std::int64_t version, std::string_view identity) {
  last_key_ = std::max(last_key_, version);
  if (version > keys_before_ || keep_loads_ == 0) return;
  tables_.execute(
      "INSERT OR IGNORE INTO " + tables_.old_versions + "(`:before`, version_key, `:key`) VALUES (?1, ?2, ?3)",
      {Value::of_integer(load_), Value::of_integer(version), Value::of_blob(identity)});
  // A load has one entry for a version key, which is found by its business key.
  if (sqlite3_changes(tables_.db().handle()) == 0 &&
      tables_.any(
          "SELECT 1 FROM " + tables_.old_versions + " WHERE `:before` = ?1 AND version_key = ?2 AND `:key` <> ?3",
          {Value::of_integer(load_), Value::of_integer(version), Value::of_blob(identity)})) {
    throw Error("version_key " + std::to_string(version) +
                " was another business key's until this statement; give another, or leave it out");
  }
}

void LoadLog::save_version(std::int64_t version, std::string_view identity) {
  note_write();
  if (version > keys_before_ || keep_loads_ == 0 || saved_ == version) return;
  tables_.prepared(save_version_, [&] {
    return "INSERT OR IGNORE INTO " + tables_.old_versions + "(version_key, valid_from, valid_to" +
           tables_.logged_names(tables_.all_attributes()) +
           ", is_current, `:before`, `:key`, `:latest`, `:changed_at`) " + tables_.select_versions() +
           ", v.valid_to IS NULL, ?1, ?3, l.version_key IS NOT NULL, l.changed_at FROM " + tables_.versions +
           " AS v LEFT JOIN " + tables_.latest + " AS l ON l.version_key = v.version_key WHERE v.version_key = ?2";
  });
  save_version_.with({Value::of_integer(load_), Value::of_integer(version), Value::of_blob(identity)}).run();
  saved_ = version;
}

void LoadLog::save_event(EventLayer layer, std::string_view identity, Instant instant) {
  note_write();
  if (keep_loads_ == 0) return;
  tables_.execute("INSERT INTO " + tables_.old_events + " SELECT ?1, * FROM " + tables_.events +
                      " WHERE `:layer` = ?2 AND `:key` = ?3 AND `:time` = ?4 AND `:load` < ?1",
                  {Value::of_integer(load_), stored_layer(layer), Value::of_blob(identity), stored_instant(instant)});
}

void LoadLog::record(std::optional<Time> time, std::int64_t changed) {
  if (!wrote_) return;
  if (listed_) {
    tables_.prepared(update_load_,
                     [&] { return "UPDATE " + tables_.loads + " SET changed = ?2, keys_after = ?3 WHERE load = ?1"; });
    return update_load_.with({Value::of_integer(load_), Value::of_integer(changed), Value::of_integer(last_key_)})
        .run();
  }
  TimeWriter writer;
  tables_.execute("INSERT INTO " + tables_.loads + " VALUES (?1, datetime('now'), ?2, ?3, ?4, ?5, ?6)",
                  {Value::of_integer(load_),
                   time ? writer.write(time->instant, time->precision, tables_.dimension().encoding) : Value{},
                   time ? stored_instant(time->instant) : Value{}, Value::of_integer(changed),
                   Value::of_integer(keys_before_), Value::of_integer(last_key_)});
  listed_ = true;
  forget_old_loads();
}

void LoadLog::forget_old_loads() {
  if (!keep_loads_) return;
  const std::string sql = "SELECT load FROM " + tables_.loads + " ORDER BY load DESC LIMIT 1 OFFSET ?1";
  const Value newest = Value::of_integer(tables_.integer(sql, {Value::of_integer(*keep_loads_)}).value_or(0));
  if (newest.integer() <= tables_.meta().integer(kForgotten, 0)) return;
  for (const std::string& table : {tables_.old_versions, tables_.old_events})
    tables_.execute("DELETE FROM " + table + " WHERE `:before` <= ?1", {newest});
  tables_.meta().set(kForgotten, newest);
}

LoadFacts LoadLog::facts_for(Time time) {
  LoadFacts facts{.time = time};
  if (!tables_.has_logs()) return facts;
  const Dimension& dimension = tables_.dimension();
  for (const std::size_t i : tables_.event_attributes()) {
    const OwnedValue newest = tables_.meta().get(added_column_entry(dimension.attributes[i].name));
    if (newest.get().is_integer()) facts.added_columns.push_back({i, Instant{Duration{newest.get().integer()}}});
  }
  if (dimension.timed_rows) return facts;
  const std::optional<std::int64_t> last =
      tables_.integer("SELECT instant FROM " + tables_.loads + " WHERE instant IS NOT NULL ORDER BY load DESC");
  if (last) facts.last_change = Instant{Duration{*last}};
  return facts;
}

// The ranges of keys rise with the loads' numbers, which have gaps, so this is a binary search.
Instant LoadLog::loaded_at(std::int64_t version) {
  if (!tables_.has_logs()) return kBeginning;
  tables_.prepared(next_load_, [&] {
    return "SELECT keys_before, keys_after, instant FROM " + tables_.loads + " WHERE load >= ?1 ORDER BY load LIMIT 1";
  });
  for (std::int64_t low = 1, high = load_; low < high;) {
    const std::int64_t middle = std::midpoint(low, high);
    const Resetting load(next_load_.with({Value::of_integer(middle)}));
    if (!load->step() || version <= load->integer(0)) {
      high = middle;
    } else if (version > load->integer(1)) {
      low = middle + 1;
    } else {
      return instant_at(next_load_, 2);
    }
  }
  return kBeginning;
}

std::int64_t LoadLog::undo() {
  const std::int64_t last = last_listed();
  if (last == 0) throw Error("there is no load to undo; almanac_loads lists them");
  const std::string named = "load " + std::to_string(last) + " cannot be undone, as ";
  if (last <= tables_.meta().integer(kRedefined, 0))
    throw Error(named + "almanac_redefine came after it; correct it with another load, or with INSERT OR REPLACE");
  if (last <= tables_.meta().integer(kForgotten, 0))
    throw Error(
        named +
        "it is older than those that keep_loads keeps; correct it with another load, or with INSERT OR REPLACE");
  start();
  tables_.meta().set(kLastLoad, Value::of_integer(load_ - 1));
  tables_.meta().set(kLastKey, Value::of_integer(last_key_));

  const Value load = Value::of_integer(last);
  restore_versions(load, Value::of_integer(cell_of(last, "keys_before")));
  const std::string columns =
      "`:layer`, `:key`, `:time`, `:kind`, `:dated`, `:load`" + tables_.logged_names(tables_.event_attributes());
  tables_.execute("DELETE FROM " + tables_.events + " WHERE `:load` = ?1", {load});
  tables_.execute("INSERT INTO " + tables_.events + "(" + columns + ") SELECT " + columns + " FROM " +
                      tables_.old_events + " WHERE `:before` = ?1",
                  {load});
  for (const std::string& table : {tables_.old_versions, tables_.old_events})
    tables_.execute("DELETE FROM " + table + " WHERE `:before` = ?1", {load});
  tables_.execute("DELETE FROM " + tables_.loads + " WHERE load = ?1", {load});
  return last;
}

// A version that lives on is updated rather than replaced, as a foreign key may name it.
void LoadLog::restore_versions(Value load, Value keys_before) {
  const std::string& versions = tables_.versions;
  const std::string& latest = tables_.latest;
  const std::string saved = " FROM " + tables_.old_versions + " WHERE `:before` = ?1";
  const std::string is_saved = " WHERE version_key IN (SELECT version_key" + saved;
  const std::string columns = "valid_from, valid_to, is_current" + tables_.names(tables_.all_attributes());
  const std::string former = "excluded.valid_from, excluded.valid_to, excluded.is_current" +
                             tables_.names(tables_.all_attributes(), "excluded.");
  for (const std::string& table : {latest, versions})
    tables_.execute("DELETE FROM " + table + " WHERE version_key > ?1", {keys_before});
  tables_.execute("DELETE FROM " + latest + is_saved + ")", {load});
  tables_.execute("DELETE FROM " + versions + is_saved + " AND is_current IS NULL)", {load});
  // So that no two versions share a start on the way.
  tables_.execute("UPDATE " + versions + " SET valid_from = NULL" + is_saved + ")", {load});
  tables_.execute("INSERT INTO " + versions + "(version_key, " + columns +
                      ") SELECT version_key, valid_from, valid_to, is_current" +
                      tables_.logged_names(tables_.all_attributes()) + saved +
                      " AND is_current IS NOT NULL ON CONFLICT (version_key) DO UPDATE SET (" + columns + ") = (" +
                      former + ")",
                  {load});
  tables_.execute("INSERT INTO " + latest + " SELECT version_key, `:changed_at`" + saved + " AND `:latest`", {load});
}

void LoadLog::erase(std::string_view identity, const KeyMatch& match) {
  const Value key = Value::of_blob(identity);
  tables_.execute("DELETE FROM " + tables_.events + " WHERE `:layer` IN (0, 1, 3, 4, 5) AND `:key` = ?1", {key});
  tables_.execute("DELETE FROM " + tables_.old_events + " WHERE `:key` = ?1", {key});
  tables_.statement("DELETE FROM " + tables_.old_versions + " WHERE " + match.sql).with(match.values).run();
  // The entries of note_added() have no values.
  std::string blank = "DELETE FROM " + tables_.old_versions + " WHERE `:key` = ?1";
  for (const std::string& name : tables_.dimension().key_names())
    blank += " AND " + quote(logged_name(name)) + " IS NULL";
  tables_.execute(blank, {key});
}

void LoadLog::note_redefinition(const std::vector<std::string>& added_columns) {
  tables_.meta().set(kRedefined, Value::of_integer(last_listed()));
  forget_old_loads();
  if (added_columns.empty()) return;
  const OwnedValue newest_row =
      tables_.db().scalar("SELECT max(time) FROM (SELECT max(changed_at) AS time FROM " + tables_.latest +
                          " UNION ALL SELECT max(`:time`) FROM " + tables_.events + " WHERE `:layer` IN (0, 2))");
  for (const std::string& name : added_columns) tables_.meta().set(added_column_entry(name), newest_row.get());
}

std::optional<std::int64_t> LoadLog::keys_after(std::int64_t load) {
  const std::int64_t last = last_listed();
  if (load == last) return std::nullopt;
  const std::string named = "known_after = " + std::to_string(load);
  if (load != 0 && (!tables_.has_logs() || cell_of(load, "load") != load))
    throw Error(named + " names no load; almanac_loads lists them");
  if (const std::int64_t forgotten = tables_.meta().integer(kForgotten, 0); forgotten > 0 && load <= forgotten)
    throw Error(named + " is older than the loads that keep_loads keeps; ask about " +
                (forgotten < last ? "one after load " + std::to_string(forgotten) : "load " + std::to_string(last)));
  const std::string sql = "SELECT keys_before FROM " + tables_.loads + " WHERE load > ?1 ORDER BY load LIMIT 1";
  return tables_.integer(sql, {Value::of_integer(load)}).value_or(0);
}

}  // namespace almanac::history

#include "history/stored_timelines.h"

#include <algorithm>
#include <string>

#include "values/number.h"
#include "values/text.h"

namespace almanac::history {
namespace {

// Added to the stored kind of an event that is KeyEvent::partial.
constexpr std::int64_t kPartial = 8;
// And KeyEvent::nulls, times this.
constexpr std::int64_t kNullsUnit = 16;
// Most changes are to a key's newest versions. After passing this many, a seek is quicker.
constexpr std::size_t kMostPassed = 3;

bool is_possible(EventLayer layer, std::int64_t stored_kind) {
  using enum KeyEvent::Kind;
  const auto is = [&](KeyEvent::Kind kind) { return stored_kind == static_cast<int>(kind); };
  if (layer == EventLayer::kEdits) return is(kRow) || is(kOpening) || is(kEnd) || is(kEmptied) || is(kEmptiedOnward);
  if (layer == EventLayer::kBaseline) return is(kRow) || is(kEnd) || is(kVoid);
  if (layer == EventLayer::kOuterRows) return is(kRow) || is(kOpening);
  if (layer == EventLayer::kExports) return is(kRow);
  if (layer == EventLayer::kFirstLoad) return is(kVoid);
  return stored_kind >= 0 && stored_kind % kPartial <= static_cast<int>(kVoid) &&
         stored_kind / kNullsUnit <= static_cast<int>(KeyEvent::Nulls::kAfterDeletion);
}

std::string parameter(int number) { return "?" + std::to_string(number); }

}  // namespace

StoredTimelines::StoredTimelines(HistoryTables& tables, LoadLog& log)
    : tables_(tables),
      log_(log),
      dimension_(tables.dimension()),
      width_(static_cast<int>(dimension_.attributes.size())),
      row_(dimension_.attributes.size()) {}

bool StoredTimelines::has_events(EventLayer layer) {
  return tables_.has_logs() &&
         tables_.any("SELECT 1 FROM " + tables_.events + " WHERE `:layer` = ?1", {stored_layer(layer)});
}

void StoredTimelines::start(Visits visits) {
  rereads_keys_ = visits == Visits::kRepeated;
  has_versions_ = rereads_keys_ || tables_.any("SELECT 1 FROM " + tables_.versions);
  has_rows_ = has_events(EventLayer::kRows);
  has_edits_ = has_events(EventLayer::kEdits);
}

void StoredTimelines::visit_keys(EventLayer layer, const std::function<void(std::string_view, Instant)>& visit) {
  if (!has_events(layer)) return;
  sqlite::Statement keys =
      tables_.db().prepare("SELECT `:key`, max(`:time`) FROM " + tables_.events + " WHERE `:layer` = ?1 GROUP BY 1");
  for (keys.with({stored_layer(layer)}); keys.step();) {
    if (keys.column(0).has_bytes()) visit(keys.column(0).bytes(), instant_at(keys, 1));
  }
}

KeyEvents StoredTimelines::exports(RowPool& pool) {
  KeyEvents all;
  if (tables_.has_logs()) read_events(EventLayer::kExports, {}, kBeginning, all, pool);
  return all;
}

void StoredTimelines::read(Row row, TimelineReach reach, KeyTimeline& timeline, KeyEvents& stored, RowPool& pool) {
  dimension_.identity(row, key_);
  timeline.edits.clear();
  timeline.baseline.clear();
  timeline.outer_rows.clear();
  timeline.first_load.clear();
  stored.clear();

  if (has_edits_) read_events(EventLayer::kOuterRows, {}, kBeginning, timeline.outer_rows, pool);
  timeline.is_stretch = reach.stretch && !timeline.outer_rows.empty();
  const Interval edited = timeline.is_stretch ? *reach.stretch : Interval{};
  if (!reach.stretch && !timeline.outer_rows.empty()) {
    read_from_unedited(row, reach, timeline, pool);
  } else {
    if (has_edits_) read_events(EventLayer::kEdits, {.to = edited.to}, edited.from, timeline.edits, pool);
    if (timeline.is_stretch || !timeline.edits.empty()) reach = {edited.from, edited.to};
    read_versions(row, reach, timeline, pool);
  }
  if (!timeline.edits.empty()) read_events(EventLayer::kBaseline, {}, kBeginning, timeline.baseline, pool);
  if (timeline.is_edited() && timeline.has_start && !dimension_.timed_rows)
    read_events(EventLayer::kFirstLoad, {}, kBeginning, timeline.first_load, pool);
  if (!has_rows_) return;
  if (timeline.is_stretch) {
    read_events(EventLayer::kRows, edited, kBeginning, stored, pool);
    return;
  }
  const Interval stretch{timeline.has_start ? kBeginning : timeline.versions.front().from.instant,
                         timeline.has_end ? kForever : timeline.versions.back().from.instant};
  if (read_events(EventLayer::kRows, stretch, reach.first_event, stored, pool)) timeline.has_start = false;
}

// The versions and the edits of an edited key. It widens `reach` to what they need.
void StoredTimelines::read_from_unedited(Row row, TimelineReach& reach, KeyTimeline& timeline, RowPool& pool) {
  const bool has_rows = timeline.outer_rows.front().kind == KeyEvent::Kind::kRow;
  Instant first = has_rows && reach.first_event != kBeginning ? reach.first : kBeginning;
  for (std::size_t passed = 0;; ++passed) {
    read_versions(row, {first}, timeline, pool);
    if (timeline.has_start || owes_nothing_to_edits(timeline.versions.front().from.instant, pool)) break;
    first = passed < kMostPassed ? timeline.versions.front().from.instant : kBeginning;
  }
  const Instant start = timeline.has_start ? kBeginning : timeline.versions.front().from.instant;
  read_events(EventLayer::kEdits, {.from = start}, kBeginning, timeline.edits, pool);
  if (!timeline.edits.empty()) reach.first_event = kBeginning;
}

// Does a row of the key's own open the version at `start`, with no edit in effect there?
bool StoredTimelines::owes_nothing_to_edits(Instant start, RowPool& pool) {
  KeyEvents edits;
  read_events(EventLayer::kEdits, {}, start, edits, pool);
  const KeyEvent* edit = event_in_force(edits, start);
  if (edit == nullptr) return true;
  if (edit->instant() == start) return false;
  if (edit->kind == KeyEvent::Kind::kEnd) return true;
  // An edit with no end has given way by then, though perhaps where the key has no row.
  KeyEvents stored;
  read_events(EventLayer::kRows, {start, start}, kBeginning, stored, pool);
  return edit == &edits.back() && (stored.empty() || stored.front().is_row());
}

Instant StoredTimelines::known_at_edit(Instant edit) {
  const std::string of_key = " FROM " + tables_.events + " WHERE `:key` = ?1 AND `:layer` = ";
  const std::optional<std::int64_t> newest = tables_.integer(
      "SELECT max(`:time`)" + of_key + "?2 AND `:load` <= (SELECT `:load`" + of_key + "?3 AND `:time` = ?4)",
      {key_of(EventLayer::kRows), stored_layer(EventLayer::kRows), stored_layer(EventLayer::kEdits),
       stored_instant(edit)});
  return newest ? Instant{Duration{*newest}} : kBeginning;
}

void StoredTimelines::read_versions(Row row, TimelineReach reach, KeyTimeline& timeline, RowPool& pool) {
  timeline.versions.clear();
  timeline.has_start = timeline.has_end = true;
  timeline.changed_at = kBeginning;
  if (!has_versions_) return;
  read_spelling(row, reach, timeline, pool);
  if (!timeline.versions.empty()) return;
  if (const Row respelled = in_stored_spelling(row, pool); !respelled.empty())
    read_spelling(respelled, reach, timeline, pool);
}

void StoredTimelines::read_spelling(Row row, TimelineReach reach, KeyTimeline& timeline, RowPool& pool) {
  const auto of_key = [&] { return " WHERE " + tables_.terms(dimension_.key, " IS ", " AND "); };
  const auto select = [&] {
    const std::string latest = "(SELECT changed_at FROM " + tables_.latest + " WHERE version_key = v.version_key)";
    return tables_.select_versions() + ", " + latest + " FROM " + tables_.versions + " AS v" + of_key();
  };
  const auto with_key = [&](sqlite::Statement& statement) -> sqlite::Statement& {
    for (const std::size_t i : dimension_.key) statement.bind(static_cast<int>(i) + 1, row[i]);
    return statement;
  };
  tables_.prepared(newest_first_, [&] { return select() + " ORDER BY valid_from DESC"; });
  if (!take_versions(with_key(newest_first_), reach, kMostPassed, timeline, pool)) {
    tables_.prepared(from_anchor_, [&] {
      return "SELECT * FROM (" + select() + " AND valid_from <= (SELECT min(valid_from) FROM " + tables_.versions +
             of_key() + " AND valid_from > " + parameter(width_ + 1) +
             ") ORDER BY valid_from DESC LIMIT -1) UNION ALL " + select() + " AND valid_from IS NULL";
    });
    with_key(from_anchor_).bind(width_ + 1, written({.instant = reach.last, .precision = Precision::kTick}));
    take_versions(from_anchor_, reach, SIZE_MAX, timeline, pool);
  }
  std::ranges::reverse(timeline.versions);
}

// False if it gave up, after passing more than `patience` versions that start after the reach.
bool StoredTimelines::take_versions(sqlite::Statement& newest_first, TimelineReach reach, std::size_t patience,
                                    KeyTimeline& timeline, RowPool& pool) {
  std::vector<Version>& versions = timeline.versions;
  versions.clear();
  timeline.has_end = true;
  for (const Resetting rows(newest_first); rows->step();) {
    Version version = tables_.version_at(newest_first);
    if (version.validity().empty() || (!versions.empty() && version.to.instant > versions.back().from.instant))
      throw Damaged("version_key " + std::to_string(rows->integer(0)) + " is empty, or overlaps the next");
    if (version.from.instant > reach.last) {
      if (patience-- == 0) return false;
      versions.clear();
      timeline.has_end = false;
    } else if (versions.empty()) {
      timeline.changed_at = instant_at(newest_first, 3 + width_);
    }
    version.values = pool.keep(version.values);
    versions.push_back(version);
    if (version.from.instant < reach.first) {
      timeline.has_start = version.from.instant == kBeginning;
      break;
    }
  }
  return true;
}

// An untyped column holds 7 and '7' apart, but they are one business key. NULL if the field has no other spelling.
Value StoredTimelines::other_spelling(Row row, std::size_t attribute, RowPool& pool) const {
  if (dimension_.attributes[attribute].affinity != Affinity::kNone) return {};
  const Value field = row[attribute];
  Digits digits;
  const Value other = field.is_text() ? with_numeric_affinity(field) : spelled_out(field, digits);
  return other.is_text() != field.is_text() && same_field(other, field) ? pool.keep(other) : Value{};
}

KeyMatch StoredTimelines::any_spelling(Row row, bool logged, RowPool& pool) const {
  std::vector<std::string> conditions;
  std::vector<Value> spellings;
  for (const std::size_t i : dimension_.key) {
    const Value other = other_spelling(row, i, pool);
    const std::string& name = dimension_.attributes[i].name;
    conditions.push_back(quote(logged ? logged_name(name) : name) + (other.is_null() ? " IS ?" : " IN (?, ?)"));
    spellings.push_back(row[i]);
    if (!other.is_null()) spellings.push_back(other);
  }
  return {join(conditions, " AND "), spellings};
}

// The versions of a business key must lie together. Empty if no other spelling is stored.
Row StoredTimelines::in_stored_spelling(Row row, RowPool& pool) {
  if (std::ranges::all_of(dimension_.key, [&](std::size_t i) { return other_spelling(row, i, pool).is_null(); }))
    return {};
  const KeyMatch match = any_spelling(row, false, pool);
  sqlite::Statement& query =
      tables_.statement(tables_.select_versions() + " FROM " + tables_.versions + " AS v WHERE " + match.sql);
  const Resetting found(query.with(match.values));
  return found->step() ? pool.keep(tables_.version_at(query).values) : Row{};
}

Value StoredTimelines::key_of(EventLayer layer) const {
  return Value::of_blob(layer == EventLayer::kExports ? std::string_view() : key_.bytes());
}

bool StoredTimelines::read_events(EventLayer layer, Interval stretch, Instant first, KeyEvents& events, RowPool& pool) {
  tables_.prepared(events_, [&] {
    return "SELECT `:time`, `:kind`, `:dated`" + tables_.logged_names(tables_.event_attributes()) + " FROM " +
           tables_.events + " WHERE `:layer` = ?1 AND `:key` = ?2 AND `:time` BETWEEN ?3 AND ?4 ORDER BY `:time` DESC";
  });
  events_.with({stored_layer(layer), key_of(layer), stored_instant(stretch.from), stored_instant(stretch.to)});
  bool met_older_row = false;
  for (const Resetting rows(events_); !met_older_row && rows->step();) {
    const std::int64_t kind = rows->integer(1);
    if (!rows->column(0).is_integer() || rows->integer(0) == INT64_MAX || !is_possible(layer, kind))
      throw Damaged(tables_.identity().companion(HistoryTables::kEvents) + " holds an event that cannot be");
    KeyEvent event{.time = {.instant = instant_at(events_, 0),
                            .precision = rows->integer(2) != 0 ? Precision::kDay : Precision::kTick},
                   .kind = static_cast<KeyEvent::Kind>(kind % kPartial),
                   .partial = (kind & kPartial) != 0,
                   .nulls = static_cast<KeyEvent::Nulls>(kind / kNullsUnit)};
    if (event.is_row()) {
      int column = 3;
      for (const std::size_t i : tables_.event_attributes()) row_[i] = rows->column(column++);
      event.values = pool.keep(row_);
    }
    events.push_back(event);
    met_older_row = (event.is_row() || event.empties()) && event.instant() < first;
  }
  std::ranges::reverse(events);
  return met_older_row;
}

Value StoredTimelines::written(Time time) {
  if (time.instant == kBeginning || time.instant == kForever) return {};
  return writer_.write(time.instant, time.precision, dimension_.encoding);
}

// The attributes are ?1, ?2, ...; then come valid_from, valid_to and version_key.
sqlite::Statement& StoredTimelines::with_version(sqlite::Statement& statement, const Version& version,
                                                 std::int64_t key) {
  statement.with(version.values).bind(width_ + 1, written(version.from));
  return statement.bind(width_ + 2, written(version.to)).bind(width_ + 3, Value::of_integer(key));
}

std::int64_t StoredTimelines::add_version(const Version& version) {
  log_.note_write();
  tables_.prepared(add_, [&] {
    std::string marks;
    for (int i = 1; i <= width_ + 3; ++i) marks += parameter(i) + ", ";
    return "INSERT INTO " + tables_.versions + "(" + tables_.names(tables_.all_attributes()).substr(2) +
           ", valid_from, valid_to, version_key, is_current) VALUES (" + marks + parameter(width_ + 2) +
           " IS NULL) ON CONFLICT (version_key) DO NOTHING";
  });
  const std::int64_t key = version.key ? *version.key : log_.next_version_key();
  with_version(add_, version, key).run();
  if (sqlite3_changes(tables_.db().handle()) == 0)
    throw Error("version_key " + std::to_string(key) + " is taken; give another, or leave it out");
  log_.note_added(key, key_.bytes());
  return key;
}

void StoredTimelines::update_version(const Version& version, const Version& stored) {
  const std::int64_t key = stored.key.value_or(0);
  log_.save_version(key, key_.bytes());
  if (version.from.instant == stored.from.instant && std::ranges::equal(version.values, stored.values, same_field)) {
    tables_.prepared(close_, [&] {
      return "UPDATE " + tables_.versions + " SET valid_to = ?2, is_current = ?2 IS NULL WHERE version_key = ?1";
    });
    return close_.with({Value::of_integer(key), written(version.to)}).run();
  }
  tables_.prepared(update_, [&] {
    const std::string values = tables_.terms(tables_.event_attributes(), " = ", ", ");
    return "UPDATE " + tables_.versions + " SET " + values + (values.empty() ? "" : ", ") +
           "valid_from = " + parameter(width_ + 1) + ", valid_to = " + parameter(width_ + 2) +
           ", is_current = " + parameter(width_ + 2) + " IS NULL WHERE version_key = " + parameter(width_ + 3);
  });
  with_version(update_, version, key).run();
}

void StoredTimelines::clear_start(std::int64_t version) {
  log_.save_version(version, key_.bytes());
  tables_.execute("UPDATE " + tables_.versions + " SET valid_from = NULL WHERE version_key = ?1",
                  {Value::of_integer(version)});
}

void StoredTimelines::remove_version(std::int64_t version) {
  log_.save_version(version, key_.bytes());
  tables_.execute("DELETE FROM " + tables_.versions + " WHERE version_key = ?1", {Value::of_integer(version)});
}

void StoredTimelines::set_latest(std::optional<std::int64_t> former, std::optional<std::int64_t> version,
                                 std::optional<Instant> changed_at) {
  if (!changed_at && former == version) return;
  for (const std::optional<std::int64_t> key : {former, version}) {
    if (key) log_.save_version(*key, key_.bytes());
  }
  if (!changed_at) {
    if (!former || !version) return;
    return tables_.execute("UPDATE " + tables_.latest + " SET version_key = ?2 WHERE version_key = ?1",
                           {Value::of_integer(*former), Value::of_integer(*version)});
  }
  if (former) {
    tables_.prepared(forget_, [&] { return "DELETE FROM " + tables_.latest + " WHERE version_key = ?1"; });
    forget_.with({Value::of_integer(*former)}).run();
  }
  if (!version) return;
  tables_.prepared(remember_,
                   [&] { return "INSERT INTO " + tables_.latest + "(version_key, changed_at) VALUES (?1, ?2)"; });
  remember_.with({Value::of_integer(*version), *changed_at == kBeginning ? Value{} : stored_instant(*changed_at)})
      .run();
}

void StoredTimelines::add_event(EventLayer layer, const KeyEvent& event) {
  const std::int64_t load = log_.note_write();
  tables_.prepared(add_event_, [&] {
    std::string marks;
    for (std::size_t i = 0; i < tables_.event_attributes().size(); ++i) marks += ", ?";
    return "INSERT INTO " + tables_.events + "(`:layer`, `:key`, `:time`, `:kind`, `:dated`, `:load`" +
           tables_.logged_names(tables_.event_attributes()) + ") VALUES (?, ?, ?, ?, ?, ?" + marks + ")";
  });
  add_event_.with({stored_layer(layer), key_of(layer), stored_instant(event.instant()),
                   Value::of_integer(static_cast<int>(event.kind) + (event.partial ? kPartial : 0) +
                                     static_cast<int>(event.nulls) * kNullsUnit),
                   Value::of_integer(event.time.precision == Precision::kDay ? 1 : 0), Value::of_integer(load)});
  int position = 6;
  for (const std::size_t i : tables_.event_attributes()) {
    const AttributeRole role = dimension_.attributes[i].role;
    const bool left_out = event.partial && (role == AttributeRole::kType0 || role == AttributeRole::kType1);
    add_event_.bind(++position, event.is_row() && !left_out ? event.values[i] : Value{});
  }
  add_event_.run();
  if (layer >= EventLayer::kBaseline || event.empties() || event.nulls != KeyEvent::Nulls::kValues)
    tables_.raise_format();
  if (rereads_keys_) (layer == EventLayer::kRows ? has_rows_ : has_edits_) = true;
}

void StoredTimelines::remove_event(EventLayer layer, Instant instant) {
  log_.save_event(layer, key_.bytes(), instant);
  tables_.execute("DELETE FROM " + tables_.events + " WHERE `:layer` = ?1 AND `:key` = ?2 AND `:time` = ?3",
                  {stored_layer(layer), key_of(layer), stored_instant(instant)});
}

std::int64_t StoredTimelines::erase(Row row) {
  KeyTimeline timeline;
  KeyEvents events;
  RowPool pool;
  read(row, {}, timeline, events, pool);
  if (timeline.versions.empty() && !tables_.has_logs()) return 0;
  tables_.migrate();
  for (const Version& version : timeline.versions) {
    for (const std::string& table : {tables_.latest, tables_.versions})
      tables_.execute("DELETE FROM " + table + " WHERE version_key = ?1", {Value::of_integer(*version.key)});
  }
  log_.erase(key_.bytes(), any_spelling(row, true, pool));
  return static_cast<std::int64_t>(timeline.versions.size());
}

}  // namespace almanac::history

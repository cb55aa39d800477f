#include "derive/reading_counts.h"

#include <algorithm>

#include "engine/bind/catalog.h"

namespace almanac::derive {
namespace {

constexpr std::string_view kColumns =
    "(series TEXT, since INTEGER, readings INTEGER, PRIMARY KEY (series, since)) WITHOUT ROWID";

Value stored(Instant time) { return Value::of_integer(time.time_since_epoch().count()); }

bool is_counted(const TimedReading& reading) { return reading.kind() != TimedReading::Kind::kFiltered; }
std::int64_t count_of(Readings readings) { return std::ranges::count_if(readings, is_counted); }

}  // namespace

bool ReadingCounts::exist(const SeriesTable& table) {
  const Identity& identity = table.identity();
  return catalog::definition(table.db(), identity.schema, "table", identity.companion("counted")).ends_with(kColumns);
}

ReadingCounts::ReadingCounts(const SeriesTable& table) : table_(table), exist_(exist(table)), statements_(table.db()) {
  if (exist_) table.format().require_table("counted");
}

sqlite::Statement& ReadingCounts::statement(const std::string& head, const std::string& tail,
                                            std::initializer_list<Value> values) {
  return statements_.get(head + " " + table_.identity().companion_sql("counted") + " " + tail).with(values);
}

void ReadingCounts::put(const std::string& series, Instant since, Value readings) {
  statement("REPLACE INTO", "VALUES (?1, ?2, ?3)", {Value::of_text(series), stored(since), readings}).run();
}

std::optional<Instant> ReadingCounts::counted_until(const std::string& series) { return start_of(series, kForever); }

std::optional<Instant> ReadingCounts::start_of(const std::string& series, Instant time) {
  if (!exist_) return std::nullopt;
  const Resetting row(statement("SELECT since FROM", "WHERE series = ?1 AND since <= ?2 ORDER BY since DESC LIMIT 1",
                                {Value::of_text(series), stored(time)}));
  return row->step() ? std::optional(Instant{Duration{row->integer(0)}}) : std::nullopt;
}

void ReadingCounts::record(const std::string& series, Interval span, Readings readings, WindowSequence& windows) {
  if (!exist_)
    table_.db().execute("CREATE TABLE " + table_.identity().companion_sql("counted") + std::string(kColumns));
  exist_ = true;
  const Value name = Value::of_text(series);
  const bool goes_on = counted_until(series) > span.to;
  statement("INSERT OR IGNORE INTO", "VALUES (?1, ?2, ?3)",
            {name, stored(span.to), goes_on ? Value::of_integer(0) : Value{}})
      .run();
  statement("DELETE FROM", "WHERE series = ?1 AND since >= ?2 AND since < ?3",
            {name, stored(span.from), stored(span.to)})
      .run();
  Instant done = span.from;
  while (!readings.empty()) {
    const std::int64_t window = windows.first_reaching(readings.front().time());
    const Interval slice = span.shared_with({windows.at(window - 1).span.to, windows.at(window).span.to});
    const std::size_t size = count_before(readings, slice.to, 0);
    if (done < slice.from) put(series, done, Value::of_integer(0));
    put(series, slice.from, Value::of_integer(count_of(readings.first(size))));
    done = slice.to;
    readings = readings.subspan(size);
  }
  if (done < span.to) put(series, done, Value::of_integer(0));
}

std::vector<ReadingCounts::CountedSlice> ReadingCounts::slices_over(const std::string& series, Interval span) {
  std::vector<CountedSlice> slices;
  if (!exist_) return slices;
  const Instant first = start_of(series, span.from).value_or(span.from);
  const Resetting row(statement("SELECT since, readings FROM", "WHERE series = ?1 AND since >= ?2 ORDER BY since",
                                {Value::of_text(series), stored(first)}));
  for (std::optional<CountedSlice> open; (!open || open->times.from < span.to) && row->step();) {
    const Instant next{Duration{row->integer(0)}};
    if (open) slices.push_back({{open->times.from, next}, open->readings});
    open = {{.from = next}, row->integer(1)};
  }
  return slices;
}

std::vector<Interval> ReadingCounts::gains(const std::string& series, Interval span, Readings readings) {
  std::vector<Interval> gained;
  for (const CountedSlice& slice : slices_over(series, span)) {
    const Readings held = within(readings, slice.times);
    for (const TimedReading& reading : count_of(held) > slice.readings ? held : Readings{}) {
      if (is_counted(reading)) gained.push_back({reading.time(), reading.time() + kTick});
    }
  }
  return gained;
}

void ReadingCounts::discount(const std::string& series, Interval marks, const ReadingFeed& feed) {
  bool follows_empty = false;
  for (const CountedSlice& slice : slices_over(series, marks)) {
    const Readings held = slice.readings > 0 ? feed(slice.times) : Readings{};
    const std::int64_t left = std::max<std::int64_t>(
        std::min(slice.readings, count_of(held)) - count_of(within(held, {.to = marks.from})), 0);
    if (left == 0 && follows_empty) {
      statement("DELETE FROM", "WHERE series = ?1 AND since = ?2", {Value::of_text(series), stored(slice.times.from)})
          .run();
    } else if (left != slice.readings) {
      put(series, slice.times.from, Value::of_integer(left));
    }
    follows_empty = left == 0;
  }
  forget(series, marks.from, {});
}

void ReadingCounts::forget(const std::string& series, Instant mark, std::span<Instant> gone) {
  const Value name = Value::of_text(series);
  std::ranges::sort(gone);
  while (!gone.empty()) {
    const std::optional<Instant> slice = start_of(series, gone.back());
    if (!slice) break;
    const std::int64_t count = gone.end() - std::ranges::lower_bound(gone, *slice);
    statement("UPDATE", "SET readings = max(readings - ?3, 0) WHERE series = ?1 AND since = ?2",
              {name, stored(*slice), Value::of_integer(count)})
        .run();
    gone = gone.first(gone.size() - static_cast<std::size_t>(count));
  }
  const std::optional<Instant> start = start_of(series, mark);
  if (!start) return;
  statement("DELETE FROM", "WHERE series = ?1 AND since < ?2", {name, stored(*start)}).run();
  statement("UPDATE", "SET since = ?3 WHERE series = ?1 AND since = ?2", {name, stored(*start), stored(mark)}).run();
}

}  // namespace almanac::derive

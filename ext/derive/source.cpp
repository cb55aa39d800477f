#include "derive/source.h"

#include <algorithm>
#include <chrono>

#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr const char* kExpiryPointer = "almanac expiry";
using ExpiryTest = std::function<bool(const Call&)>;

void sort_by_time(std::vector<Reading>& readings) {
  const auto earlier = [](const Reading& a, const Reading& b) { return a.time() < b.time(); };
  if (!std::ranges::is_sorted(readings, earlier)) std::ranges::stable_sort(readings, earlier);
}

// Seeks go by the day anyway. All beyond the calendar is one open end.
Interval whole_days(Interval interval) {
  return {interval.from <= kFirstDay ? kBeginning : Instant{day_of(interval.from)},
          interval.to >= kLastDay ? kForever : Instant{std::chrono::ceil<std::chrono::days>(interval.to)}};
}

}  // namespace

Source::Source(const DerivedSeries& table, ExecutionContext& context, Use use)
    : table_(table),
      definition_(table.definition()),
      context_(context),
      use_(use),
      upstream_(upstream_of(table)),
      input_(definition_.input),
      times_(definition_.times),
      zone_(definition_.input_zone),
      ids_(use.other_ids ? std::span<const OwnedValue>{} : definition_.source_ids),
      width_(definition_.width() + (use.other_ids ? 1 : 0)),
      time_(width_ + (ids_.empty() ? 0 : 1)),
      fetched_(definition_.columns.dimensions),
      present_(definition_.max_future
                   ? shift(std::chrono::floor<Duration>(std::chrono::system_clock::now()), *definition_.max_future)
                   : kForever),
      was_mixed_(table.format().integer("mixed_times", 0) != 0),
      mixed_(was_mixed_),
      keys_(std::vector<Collation>{}) {
  if (input_->missing()) throw Error(input_->problem());
  const ReadingColumns& columns = definition_.columns;
  if (columns.series) fetched_.push_back(*columns.series);
  fetched_.insert(fetched_.end(), {columns.time, columns.value});
  fetched_.insert(fetched_.end(), columns.others.begin(), columns.others.end());
  names_ = input_->names(fetched_);
  keys_ = Groups(input_->collations(std::span(fetched_).first(width_)));
  if (upstream_) read_stored_rows_of(*upstream_);
  plain_ = !zone_ && columns.others.empty() && definition_.numbers.missing_values.empty();
  number_spellings();
  if (width_ == 0) find({});
  // A view has an order only while it is read whole.
  const bool needs_view_order = input_->relation().input_order.empty() && definition_.minds_ties();
  if (!(use.all_rows && ids_.empty()) && !needs_view_order && !context.diagnostics().traces(true)) {
    const std::vector key_columns(fetched_.begin(), fetched_.begin() + static_cast<std::ptrdiff_t>(time_));
    seeker_ = Seeker::over(table.db(), *input_, key_columns, spellings_, fetched_[time_]);
  }
  if (seeker_ && find_keys()) {
    last_written_ = seeker_->last_written();
  } else {
    seeker_.reset();
    scan();
  }
}

void Source::number_spellings() {
  for (std::size_t source = 0; source < ids_.size(); ++source) {
    const Column& column = (*input_)[fetched_[width_]];
    for (const OwnedValue& spelling : spellings_of(ids_[source].get(), column.affinity())) {
      id_key_.clear();
      id_key_.add(spelling.get(), column.collation);
      if (!id_numbers_.insert(id_key_.bytes()).is_new) continue;
      spellings_.push_back(spelling);
      spelled_sources_.push_back(static_cast<std::uint16_t>(source));
    }
  }
}

// False if a source is spelled in two ways, and so lies in two places of the index.
bool Source::find_keys() {
  held_ids_.resize(ids_.size());
  bool uniform = true;
  seeker_->each_key([&](Row row) {
    find(row);
    const std::optional<std::uint16_t> source = ids_.empty() ? std::nullopt : source_of(row);
    if (!source) return;
    OwnedValue& held = held_ids_[*source];
    uniform = uniform && (held.get().is_null() || held.get().is_text() == row[width_].is_text());
    held.assign(row[width_]);
  });
  return uniform;
}

// That goes through the upstream's index, and leaves out its live rows.
void Source::read_stored_rows_of(const DerivedSeries& upstream) {
  upstream.check_storage();
  const Target& target = upstream.definition().target;
  const std::span<const Column> stored = std::span(upstream.schema().columns).first(target.columns.size());
  std::vector<std::size_t> columns;
  for (const std::size_t column : fetched_) {
    const std::string& name = input_->source_name(column);
    const auto found = std::ranges::find_if(stored, [&](const Column& other) { return same_name(other.name, name); });
    if (found == stored.end()) throw Error(name + " is not stored by " + upstream.identity().name + "; leave it out");
    columns.push_back(target.columns[static_cast<std::size_t>(found - stored.begin())]);
  }
  fetched_ = std::move(columns);
  input_ = target.input;
  if (fetched_[time_] != target.columns[upstream.definition().width()]) return;
  times_ = target.times;
  zone_.reset();
  canonical_ = target.is_own;
}

std::uint32_t Source::find(Row key) {
  const KeyTable::Entry entry = keys_.insert(key);
  if (entry.is_new) series_.emplace_back();
  return entry.id;
}

std::vector<Value> Source::key(std::uint32_t series) const {
  std::vector<Value> values(width_);
  keys_.get(series, values);
  return values;
}

std::vector<Value> Source::seek_key(std::uint32_t series, std::uint16_t source) const {
  std::vector<Value> values = key(series);
  if (!ids_.empty()) values.push_back((held_ids_[source].get().is_null() ? ids_[source] : held_ids_[source]).get());
  return values;
}

std::optional<std::uint16_t> Source::source_of(Row row) {
  if (ids_.empty()) return 0;
  id_key_.clear();
  id_key_.add(row[width_], (*input_)[fetched_[width_]].collation);
  const std::optional<std::uint32_t> number = id_numbers_.find(id_key_.bytes());
  return number ? std::optional(spelled_sources_[*number]) : std::nullopt;
}

std::optional<Instant> Source::instant_of(Value cell) const {
  const ParsedTime parsed = parse_time(cell, times_);
  if (parsed.outcome != Outcome::kOk || in_utc(parsed.time) > present_) return std::nullopt;
  return in_utc(parsed.time);
}

std::optional<Instant> Source::time_in(Row row, Series& series, bool reports) {
  const Value cell = row[time_];
  const ParsedTime parsed = parse_time(cell, times_);
  if (parsed.outcome == Outcome::kOk) {
    if (!mixed_) {
      const std::optional<Style> style = style_of(cell, parsed.time);
      mixed_ = !style || (series.style && series.style != style);
      series.style = style;
    }
    series.last_day.note(cell, parsed.time.instant);
    return in_utc(parsed.time);
  }
  if (!reports) return std::nullopt;
  const RowKey key{std::span(names_).first(time_), row};
  if (parsed.outcome == Outcome::kBlank) {
    context_.diagnostics().warn(WarningKind::kBlankTime, names_[time_], cell, key, [&] {
      return names_[time_] + " is blank, so the reading is left out; give it a time";
    });
  } else {
    context_.diagnostics().unreadable(cell, "a time", names_[time_], key, time_advice(cell, times_));
  }
  return std::nullopt;
}

// The usual row, in short; reading_in() would do the same with it.
[[gnu::always_inline]] inline void Source::take(Row row, Series& series, std::uint16_t source, Interval wanted,
                                                bool reports, std::vector<Reading>& taken) {
  const Value number = row[time_ + 1];
  const Instant time = plain_ && number.is_number() ? series.last_day.read(row[time_]) : kForever;
  if (wanted.contains(time) && time <= present_) {
    taken.emplace_back(time, number, source);
  } else if (const std::optional<Reading> reading = reading_in(row, series, source, wanted, reports)) {
    taken.push_back(*reading);
  }
}

std::optional<Reading> Source::reading_in(Row row, Series& series, std::uint16_t source, Interval wanted,
                                          bool reports) {
  const Instant known = series.last_day.read(row[time_]);
  const std::optional<Instant> time = known != kForever ? in_utc({.instant = known}) : time_in(row, series, reports);
  if (!time) return std::nullopt;
  const Instant instant = *time;
  if (!wanted.contains(instant)) return std::nullopt;
  const RowKey key{std::span(names_).first(time_ + 1), row};
  if (instant > present_) {
    if (!reports) return std::nullopt;
    context_.diagnostics().warn(WarningKind::kFutureTime, names_[time_], row[time_], key, [&] {
      return "a reading lies in the future, and is left for later; correct its time, or raise max_future";
    });
    return std::nullopt;
  }
  const Value number = reports
                           ? context_.diagnostics().number(row[time_ + 1], definition_.numbers, names_[time_ + 1], key)
                           : parse_number(row[time_ + 1], definition_.numbers).number;
  const Row others = row.subspan(time_ + 2);
  return Reading(instant, number, source, others.empty() ? 0 : others_.add(others));
}

void Source::scan() {
  LastKey last_key(time_);
  bool started = false;
  std::optional<std::uint16_t> source;
  Series* current = nullptr;
  const auto change_series = [&](Row row) {
    started = true;
    last_key.note(row);
    source = source_of(row);
    if (!source) return;
    // Series that come one after another tend to be alike in length.
    const std::size_t likely = current != nullptr && current == &series_.back() ? current->readings.size() : 0;
    current = &series_[find(row)];
    if (current->readings.empty()) current->readings.reserve(likely);
  };
  const ScanRequest all{.input = *input_, .columns = fetched_, .ordered = definition_.minds_ties(), .filtered = false};
  context_.scan(all, [&](Row row) {
    if (!started || !last_key.matches(row)) change_series(row);
    if (source) take(row, *current, *source, {}, use_.reports, current->readings);
  });
  for (Series& series : series_) {
    context_.interrupts().poll();
    sort_by_time(series.readings);
  }
}

std::vector<ValueRange> Source::ranges(Interval interval) const {
  return ranges_holding(interval, times_.encoding, (*input_)[fetched_[time_]].affinity(), canonical_);
}

void Source::load(std::uint32_t series, Interval missing) {
  Series& held = series_[series];
  std::vector<Reading> found;
  OwnedValue least;
  OwnedValue greatest;
  const Collation collation = (*input_)[fetched_[time_]].collation;
  for (std::uint16_t source = 0; source < std::max<std::size_t>(ids_.size(), 1); ++source) {
    for (const ValueRange& range : ranges(missing)) {
      seeker_->fetch(seek_key(series, source), range, fetched_, [&](Row row) {
        const std::size_t before = found.size();
        take(row, held, source, missing, use_.reports, found);
        if (found.size() == before) return;
        if (found.size() == 1 || compare(row[time_], least.get(), collation) < 0) least.assign(row[time_]);
        if (compare(row[time_], greatest.get(), collation) > 0) greatest.assign(row[time_]);
      });
    }
  }
  sort_by_time(found);
  if (definition_.minds_ties() && !input_->relation().input_order.empty() &&
      std::ranges::adjacent_find(found, {}, &Reading::time) != found.end()) {
    found.clear();
    seeker_->fetch_in_input_order(key(series), least.get(), greatest.get(), fetched_, [&](Row row) {
      if (const std::optional<std::uint16_t> source = source_of(row)) take(row, held, *source, missing, false, found);
    });
    sort_by_time(found);
  }
  const auto place = static_cast<std::ptrdiff_t>(count_before(held.readings, missing.from));
  held.readings.insert(held.readings.begin() + place, found.begin(), found.end());
}

Readings Source::readings(std::uint32_t series, Interval interval) {
  Series& held = series_[series];
  if (seeker_ && !interval.empty()) {
    Interval wanted = whole_days(interval);
    const auto first = std::ranges::lower_bound(held.loaded, wanted.from, {}, &Interval::to);
    const auto last = std::ranges::upper_bound(held.loaded, wanted.to, {}, &Interval::from);
    Instant next = wanted.from;
    for (auto known = first; known != last; next = known++->to) {
      if (next < known->from) load(series, {next, known->from});
      wanted = {std::min(wanted.from, known->from), std::max(wanted.to, known->to)};
    }
    if (next < wanted.to) load(series, {next, wanted.to});
    held.loaded.insert(held.loaded.erase(first, last), wanted);
  }
  return within(held.readings, interval);
}

void Source::release(std::uint32_t series) {
  if (!seeker_) return;
  series_[series].readings = std::vector<Reading>();
  series_[series].loaded.clear();
}

// `trusted` stays true if nothing speaks against the index being in order of time.
std::optional<Extent> Source::index_ends(std::uint32_t series, std::uint16_t source, bool& trusted) {
  const std::vector<Value> key = seek_key(series, source);
  std::optional<Style> common;
  const auto examine = [&](Value cell) -> std::optional<Instant> {
    const ParsedTime parsed = parse_time(cell, times_);
    const bool usable = parsed.outcome == Outcome::kOk && in_utc(parsed.time) <= present_;
    const std::optional<Style> style = usable ? style_of(cell, parsed.time) : std::nullopt;
    trusted = trusted && style && (!common || common == style);
    common = style;
    return usable ? std::optional(in_utc(parsed.time)) : std::nullopt;
  };
  std::optional<Instant> first;
  std::optional<Instant> last;
  seeker_->walk(key, false, [&](Value cell) { return (first = examine(cell)).has_value(); });
  if (first) seeker_->walk(key, true, [&](Value cell) { return (last = examine(cell)).has_value(); });
  if (last_written_) examine(last_written_->get());
  return first && last ? std::optional(Extent{*first, *last}) : std::nullopt;
}

std::optional<Extent> Source::extent(std::uint32_t series, std::uint16_t source, Rigour rigour) {
  bool trusted = !mixed_;
  std::optional<Extent> bounds = seeker_ ? index_ends(series, source, trusted) : std::nullopt;
  if (bounds && trusted && (rigour == Rigour::kGlance || canonical_)) return bounds;
  const auto is_own = [&](const Reading& reading) { return reading.source() == source; };
  const Readings tail = readings(series, {.from = bounds ? bounds->last : kBeginning});
  const auto last = std::find_if(tail.rbegin(), tail.rend(), is_own);
  if (last == tail.rend()) return std::nullopt;
  const Instant latest = last->time();
  if (bounds && rigour != Rigour::kBoth && trusted) return Extent{bounds->first, latest};
  const Readings head = readings(series, {.to = (bounds ? bounds->first : latest) + kTick});
  const auto first = std::ranges::find_if(head, is_own);
  return Extent{first != head.end() ? first->time() : latest, latest};
}

std::vector<bool> Source::erase(std::span<const Interval> doomed) {
  const std::size_t sources = definition_.sources();
  std::vector<bool> erased(doomed.size());
  std::vector<Value> row(time_ + 1);
  ExpiryTest test = [&](const Call& call) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = call[i + 1];
    const std::optional<std::uint16_t> source = source_of(row);
    const std::optional<Instant> time = source ? instant_of(row[time_]) : std::nullopt;
    if (!source || !time) return false;
    const std::size_t part = find(row) * sources + *source;
    if (part >= doomed.size() || !doomed[part].contains(*time)) return false;
    erased[part] = true;
    return true;
  };
  const Relation& relation = input_->relation();
  const int pointer = static_cast<int>(time_) + 3;
  std::string expired = " AND derive_series_expired(?" + std::to_string(pointer);
  for (std::size_t i = 0; i < row.size(); ++i) expired += ", " + relation.columns[fetched_[i]];
  const auto deletion = [&](const std::string& where) {
    sqlite::Statement statement = table_.db().prepare("DELETE FROM " + relation.from + where + expired + ")");
    statement.bind_pointer(pointer, &test, kExpiryPointer);
    return statement;
  };
  if (!seeker_) deletion(" WHERE 1").run();
  std::map<std::string, sqlite::Statement> by_range;
  for (std::size_t part = 0; seeker_ && part < doomed.size(); ++part) {
    if (doomed[part].empty()) continue;
    for (const ValueRange& range : ranges(doomed[part])) {
      const std::string where = seeker_->where(time_) + range.condition(relation.columns[fetched_[time_]], time_ + 1);
      sqlite::Statement& statement = by_range[where];
      if (!statement) statement = deletion(where);
      statement.with(seek_key(static_cast<std::uint32_t>(part / sources), static_cast<std::uint16_t>(part % sources)));
      range.each_bound(time_ + 1, [&](int number, Value bound) { statement.bind(number, bound); });
      statement.run();
    }
  }
  return erased;
}

Function expiry_function() {
  return {"derive_series_expired", "test, ...", "", 2, Function::kAny, Effect::kDirect, [](const Call& call) {
            const auto* test = static_cast<const ExpiryTest*>(sqlite3_value_pointer(call.raw(0), kExpiryPointer));
            if (test == nullptr) throw Error("it is for the extension's own use; call derive_series() instead");
            call.result(Value::of_integer((*test)(call) ? 1 : 0));
          }};
}

}  // namespace almanac::derive

#include "derive/readings/reading_source.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "derive/series_id.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

constexpr const char* kExpiryPointer = "almanac expiry";
using ExpiryTest = std::function<bool(const Call&)>;

// Seeks go by the day anyway. All beyond the calendar is one open end.
Interval whole_days(Interval interval) {
  return {interval.from <= kFirstDay ? kBeginning : Instant{day_of(interval.from)},
          interval.to >= kLastDay ? kForever : Instant{std::chrono::ceil<std::chrono::days>(interval.to)}};
}

}  // namespace

ReadingSource::ReadingSource(const SeriesTable& table, ExecutionContext& context, ReadingEvaluator& formulas,
                             SourceUse use)
    : table_(table),
      definition_(table.definition()),
      context_(context),
      use_(std::move(use)),
      upstream_(upstream_of(table)),
      input_(definition_.input),
      ids_(use_.other_ids ? std::span<const OwnedValue>{} : definition_.source_ids),
      width_(definition_.width() + (use_.other_ids ? 1 : 0)),
      index_width_(width_ + (ids_.empty() ? 0 : 1)),
      time_(index_width_ + (has_zones() ? 1 : 0)),
      fetched_(definition_.columns.dimensions),
      was_mixed_(table.format().integer("mixed_times", 0) != 0),
      keys_(std::vector<Collation>{}) {
  if (input_->missing()) throw Error(input_->problem());
  const ReadingColumns& columns = definition_.columns;
  if (columns.series) fetched_.push_back(*columns.series);
  if (has_zones()) fetched_.push_back(*columns.zone);
  fetched_.insert(fetched_.end(), {columns.time, columns.value});
  fetched_.insert(fetched_.end(), columns.others.begin(), columns.others.end());
  std::vector<std::string> names = input_->names(fetched_);
  keys_ = Groups(input_->collations(std::span(fetched_).first(width_)));
  const TimeFormat times = upstream_ ? read_stored_rows_of(*upstream_) : definition_.times;
  parser_.emplace(definition_, std::move(names), time_, times, use_.other_ids ? nullptr : &formulas,
                  context.diagnostics());
  number_spellings();
  if (width_ == 0) find({});
  // A view has an order only while it is read whole.
  const bool needs_view_order = input_->relation().input_order.empty() && definition_.minds_ties();
  const bool is_narrowed = !ids_.empty() || (use_.filter && !use_.filter->admits_all());
  if ((!use_.all_rows || is_narrowed) && !needs_view_order && !context.diagnostics().traces(true) &&
      can_seek_times(times, time_affinity(), canonical_)) {
    const std::vector key_columns(fetched_.begin(), fetched_.begin() + static_cast<std::ptrdiff_t>(index_width_));
    seeker_ = IndexSeeker::over(table.db(), *input_, key_columns, spellings_, fetched_[time_]);
  }
  if (seeker_ && find_keys()) {
    last_written_ = seeker_->last_written();
    if (use_.filter && !use_.filter->admits_all()) context.note_filtered();
  } else {
    seeker_.reset();
    scan();
  }
}

void ReadingSource::number_spellings() {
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

// False if a scan is cheaper, or a source is spelled in two ways, and so lies in two places of the index.
bool ReadingSource::find_keys() {
  held_ids_.resize(ids_.size());
  bool serves = true;
  seeker_->each_key(use_.filter.value_or(RowFilter()), [&](Row row) {
    const std::uint32_t known = size();
    serves = find(row) < known || budget_.allows_series(*seeker_, size());
    if (const std::optional<std::uint16_t> source = ids_.empty() ? std::nullopt : source_of(row)) {
      OwnedValue& held = held_ids_[*source];
      serves = serves && (held.get().is_null() || held.get().is_text() == row[width_].is_text());
      held.assign(row[width_]);
    }
    return !serves;
  });
  return serves;
}

// That goes through the upstream's index, and leaves out its live rows. Returns how their times are written.
TimeFormat ReadingSource::read_stored_rows_of(const SeriesTable& upstream) {
  upstream.check_storage();
  const OutputTable& target = upstream.definition().target;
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
  if (fetched_[time_] != target.columns[upstream.definition().width()]) return definition_.times;
  canonical_ = target.is_own;
  return target.times;
}

std::uint32_t ReadingSource::find(Row key) {
  const KeyTable::Entry entry = keys_.insert(key);
  if (entry.is_new) series_.emplace_back();
  return entry.id;
}

std::vector<Value> ReadingSource::key(std::uint32_t series) const {
  std::vector<Value> values(width_);
  keys_.get(series, values);
  return values;
}

std::vector<Value> ReadingSource::seek_key(std::uint32_t series, std::uint16_t source) const {
  std::vector<Value> values = key(series);
  if (!ids_.empty()) values.push_back((held_ids_[source].get().is_null() ? ids_[source] : held_ids_[source]).get());
  return values;
}

std::optional<std::uint16_t> ReadingSource::source_of(Row row) {
  if (ids_.empty()) return 0;
  id_key_.clear();
  id_key_.add(row[width_], (*input_)[fetched_[width_]].collation);
  const std::optional<std::uint32_t> number = id_numbers_.find(id_key_.bytes());
  return number ? std::optional(spelled_sources_[*number]) : std::nullopt;
}

Interval ReadingSource::times_of(Value cell) const {
  const std::optional<Time> time = parser_->time_of(cell);
  return time ? parser_->instants_of(*time) : Interval{kForever, kBeginning};
}

std::vector<std::size_t> ReadingSource::placing_columns() const {
  std::vector<std::size_t> columns(fetched_.begin(), fetched_.begin() + static_cast<std::ptrdiff_t>(index_width_));
  columns.push_back(fetched_[time_]);
  return columns;
}

std::optional<ReadingPlace> ReadingSource::place_of(Row row) {
  const std::optional<std::uint16_t> source = source_of(row);
  const Interval times = source ? times_of(row.back()) : Interval{};
  if (!source || times.empty()) return std::nullopt;
  return ReadingPlace{find(row), *source, times};
}

bool ReadingSource::has_rows(std::int64_t count) {
  if (!seeker_) {
    for (const LoadedSeries& series : series_) count -= std::ssize(series.parsed.readings);
    return count <= 0;
  }
  return seeker_->has_rows(count);
}

void ReadingSource::expect_all() {
  if (seeker_ && ids_.empty()) stop_seeking();
}

void ReadingSource::stop_seeking() {
  for (std::uint32_t series = 0; series < size(); ++series) release(series);
  seeker_.reset();
  scan();
}

void ReadingSource::agree_on_zone(std::uint32_t series, const std::string& zone) {
  std::optional<std::string>& known = series_[series].zone;
  if (!known) known = zone;
  if (same_name(*known, zone) || !use_.reports) return;
  const std::vector<std::string> names = definition_.input->names(definition_.columns.dimensions);
  const std::string& column = (*definition_.input)[definition_.columns.zone.value()].name;
  throw Error(located(column + " is both " + enclose(*known, '\'') + " and " + enclose(zone, '\'') +
                          " in one series; give all its readings one zone and delete any rows that were derived in "
                          "another, or list the column in dimensions",
                      {names, key(series)}));
}

std::string ReadingSource::zone(std::uint32_t series, Value noted) {
  if (noted.is_text()) agree_on_zone(series, std::string(noted.bytes()));
  for (std::uint16_t source = 0; seeker_ && !series_[series].zone && source < definition_.sources(); ++source) {
    seeker_->walk(seek_key(series, source), true, fetched_, [&](Row row) {
      agree_on_zone(series, zone_name(row[index_width_]));
      return true;
    });
  }
  return noted.is_text() ? std::string(noted.bytes()) : series_[series].zone.value_or("");
}

void ReadingSource::take(std::uint32_t series, Row row, const RowSelection& selection, ParsedReadings& into) {
  if (has_zones()) agree_on_zone(series, zone_name(row[index_width_]));
  parser_->take(row, selection, into);
}

void ReadingSource::scan() {
  LastKey last_key(time_);
  bool started = false;
  RowSelection selection{.reports = use_.reports};
  ParsedReadings* current = nullptr;
  const auto change_series = [&](Row row) {
    started = true;
    last_key.note(row);
    // Series that come one after another tend to be alike in length.
    const std::size_t likely = current != nullptr && current == &series_.back().parsed ? current->readings.size() : 0;
    const std::optional<std::uint16_t> source = source_of(row);
    current = nullptr;
    if (!source) return;
    const std::uint32_t series = find(row);
    if (has_zones()) agree_on_zone(series, zone_name(row[index_width_]));
    selection.source = *source;
    current = &series_[series].parsed;
    if (current->readings.empty()) current->readings.reserve(likely);
  };
  std::vector<Value> row(fetched_.size());
  const ScanRequest all{
      .input = *input_, .columns = fetched_, .ordered = definition_.minds_ties(), .filtered = use_.filter.has_value()};
  std::int64_t rows = 0;
  context_.scan_batches(all, [&](const Batch& batch) {
    rows += static_cast<std::int64_t>(batch.size());
    parser_->start(batch);
    for (std::size_t next = 0; next < batch.size();) {
      std::size_t end = started ? last_key.end_of_run(batch, next) : next;
      if (end == next) {
        batch.get(next, row);
        change_series(row);
        end = last_key.end_of_run(batch, next + 1);
      }
      while (current != nullptr && next < end) {
        next += parser_->take_plain(batch, next, end, selection, *current);
        if (next == end) break;
        batch.get(next++, row);
        parser_->take(row, selection, *current);
      }
      next = end;
    }
  });
  scanned_rows_ = rows;
  for (std::uint32_t series = 0; series < size(); ++series) {
    context_.interrupts().poll();
    parser_->finish(key(series), selection, series_[series].parsed);
  }
}

// False if it has given up, for a scan would cost less.
bool ReadingSource::load(std::uint32_t series, Interval missing) {
  budget_.start_series(series, size());
  ParsedReadings& parsed = series_[series].parsed;
  std::vector<TimedReading> held = std::exchange(parsed.readings, {});
  const std::vector<TimedReading>& found = parsed.readings;
  OwnedValue least;
  OwnedValue greatest;
  const Collation collation = (*input_)[fetched_[time_]].collation;
  const std::vector<ValueRange> ranges = ranges_holding(missing, parser_->times(), time_affinity(), canonical_);
  for (std::uint16_t source = 0; source < std::max<std::size_t>(ids_.size(), 1); ++source) {
    const std::vector<Value> index_key = seek_key(series, source);
    for (const ValueRange& range : ranges) {
      bool goes_on = budget_.allows_range(*seeker_);
      seeker_->fetch(index_key, range, fetched_, [&](Row row) {
        const std::size_t before = found.size();
        take(series, row, {source, missing, use_.reports}, parsed);
        if (found.size() > before) {
          if (found.size() == 1 || compare(row[time_], least.get(), collation) < 0) least.assign(row[time_]);
          if (compare(row[time_], greatest.get(), collation) > 0) greatest.assign(row[time_]);
        }
        goes_on = goes_on && budget_.allows_row(*seeker_);
        return !goes_on;
      });
      if (!goes_on) return false;
    }
  }
  const bool any_repeated = !parsed.repeated.empty();
  if (!any_repeated) parser_->finish(key(series), {.times = missing}, parsed);
  if (any_repeated ||
      (definition_.minds_ties() && std::ranges::adjacent_find(found, {}, &TimedReading::time) != found.end())) {
    parsed.readings.clear();
    parsed.repeated.clear();
    seeker_->fetch_in_input_order(key(series), least.get(), greatest.get(), fetched_, [&](Row row) {
      if (const std::optional<std::uint16_t> source = source_of(row)) take(series, row, {*source, missing}, parsed);
    });
    parser_->finish(key(series), {.times = missing, .reports = use_.reports}, parsed);
  }
  held.insert(held.begin() + static_cast<std::ptrdiff_t>(count_before(held, missing.from)), found.begin(), found.end());
  parsed.readings = std::move(held);
  return true;
}

// False if a load has given up.
bool ReadingSource::load_missing(std::uint32_t series, Interval wanted) {
  std::vector<Interval>& loaded = series_[series].loaded;
  const auto first = std::ranges::lower_bound(loaded, wanted.from, {}, &Interval::to);
  const auto last = std::ranges::upper_bound(loaded, wanted.to, {}, &Interval::from);
  Instant next = wanted.from;
  for (auto known = first; known != last; next = known++->to) {
    if (next < known->from && !load(series, {next, known->from})) return false;
    wanted = {std::min(wanted.from, known->from), std::max(wanted.to, known->to)};
  }
  if (next < wanted.to && !load(series, {next, wanted.to})) return false;
  loaded.insert(loaded.erase(first, last), wanted);
  return true;
}

Readings ReadingSource::readings(std::uint32_t series, Interval interval) {
  if (seeker_ && !interval.empty() && !load_missing(series, whole_days(interval))) stop_seeking();
  return within(series_[series].parsed.readings, interval);
}

// The ends of the index only say where to look first.
Instant ReadingSource::first_from(std::uint32_t series, std::uint16_t source, Instant from) {
  const std::optional<SourceExtent> ends = extent(series, source, Exactness::kIndexEnds);
  if (!ends) return kForever;
  const Instant near = std::max(from, ends->first);
  for (Duration width = std::chrono::hours{1};; width *= 8) {
    const Instant to = near + width > ends->last ? kForever : near + width;
    const Readings some = readings(series, {from, to});
    const auto first = std::ranges::find(some, source, &TimedReading::source);
    if (first != some.end()) return first->time();
    if (to == kForever) return kForever;
  }
}

bool ReadingSource::shows_readings(std::uint32_t series, Interval interval, std::size_t count) {
  for (std::uint16_t source = 0; source < definition_.sources(); ++source) {
    std::size_t found = 0;
    const auto note = [&](Readings some) {
      for (const TimedReading& reading : some) found += reading.source() == source && !reading.is_blank() ? 1 : 0;
    };
    if (!seeker_) note(readings(series, interval));
    ParsedReadings one;
    if (seeker_) {
      seeker_->walk(seek_key(series, source), true, fetched_, [&](Row row) {
        one.readings.clear();
        parser_->take(row, {source}, one);
        parser_->finish({}, {source}, one);
        note(within(one.readings, interval));
        return found >= count || count_before(one.readings, interval.from) > 0;
      });
    }
    if (found < count) return false;
  }
  return true;
}

void ReadingSource::release(std::uint32_t series) {
  if (!seeker_) return;
  series_[series].parsed.readings = std::vector<TimedReading>();
  series_[series].parsed.repeated.clear();
  series_[series].loaded.clear();
}

// `trusted` stays true if nothing speaks against the index being in order of time.
std::optional<SourceExtent> ReadingSource::index_ends(std::uint32_t series, std::uint16_t source, bool& trusted) {
  const std::vector<Value> key = seek_key(series, source);
  std::optional<TimeStyle> common;
  const auto examine = [&](Value cell) {
    const std::optional<Time> time = parser_->time_of(cell);
    if (!time && parser_->is_early(cell)) return time;
    const std::optional<TimeStyle> style = time ? style_of(cell, *time) : std::nullopt;
    trusted =
        trusted && style && (!common || common == style) && parser_->instants_of(*time).to == time->instant + kTick;
    common = style;
    return time;
  };
  std::optional<Time> first;
  std::optional<Time> last;
  const std::span<const std::size_t> times(&fetched_[time_], 1);
  seeker_->walk(key, false, times, [&](Row row) {
    first = examine(row[0]);
    if (!first && use_.reports && parser_->is_early(row[0])) {
      parser_->warn_of_early(Row(key).first(width_), row[0], series_[series].parsed);
    }
    return first.has_value();
  });
  if (first) seeker_->walk(key, true, times, [&](Row row) { return (last = examine(row[0])).has_value(); });
  if (last_written_) examine(last_written_->get());
  if (!first || !last) return std::nullopt;
  return SourceExtent{parser_->instants_of(*first).to - kTick, last->instant};
}

std::optional<SourceExtent> ReadingSource::extent(std::uint32_t series, std::uint16_t source, Exactness exactness) {
  bool trusted = !was_mixed_ && !parser_->found_mixed_times();
  std::optional<SourceExtent> bounds = seeker_ ? index_ends(series, source, trusted) : std::nullopt;
  if (bounds && trusted && (exactness == Exactness::kIndexEnds || canonical_)) return bounds;
  const auto is_own = [&](const TimedReading& reading) { return reading.source() == source; };
  const Readings tail = readings(series, {.from = bounds ? bounds->last : kBeginning});
  const auto last = std::find_if(tail.rbegin(), tail.rend(), is_own);
  if (last == tail.rend()) return std::nullopt;
  const Instant latest = last->time();
  if (bounds && exactness != Exactness::kBoth && trusted) return SourceExtent{bounds->first, latest};
  const Readings head = readings(series, {.to = (bounds ? bounds->first : latest) + kTick});
  const auto first = std::ranges::find_if(head, is_own);
  return SourceExtent{first != head.end() ? first->time() : latest, latest};
}

void ReadingSource::erase(std::span<const Interval> doomed, const std::function<bool(std::size_t, Instant)>& goes) {
  scanned_rows_.reset();
  const std::size_t sources = definition_.sources();
  std::vector<Value> row(time_ + 1);
  ExpiryTest test = [&](const Call& call) {
    for (std::size_t i = 0; i < row.size(); ++i) row[i] = call[i + 1];
    const std::optional<std::uint16_t> source = source_of(row);
    const std::optional<Time> time = source ? parser_->time_of(row[time_]) : std::nullopt;
    if (!source || !time) return false;
    const std::size_t part = find(row) * sources + *source;
    return part < doomed.size() && doomed[part].contains(time->instant) && goes(part, time->instant);
  };
  const Relation& relation = input_->relation();
  const int pointer = static_cast<int>(index_width_) + 3;
  std::string expired = "derive_series_expired(?" + std::to_string(pointer);
  for (std::size_t i = 0; i < row.size(); ++i) expired += ", " + relation.columns[fetched_[i]];
  expired += ")";
  const auto bind = [&](sqlite::Statement& deletion) { deletion.bind_pointer(pointer, &test, kExpiryPointer); };
  if (!seeker_) {
    sqlite::Statement deletion = table_.db().prepare("DELETE FROM " + relation.from + " WHERE " + expired);
    bind(deletion);
    deletion.run();
    for (std::size_t series = 0; series < doomed.size() / sources; ++series) {
      std::erase_if(series_[series].parsed.readings, [&](const TimedReading& reading) {
        const std::size_t part = series * sources + reading.source();
        return doomed[part].contains(reading.time()) && goes(part, reading.time());
      });
    }
    return;
  }
  for (std::uint32_t series = 0; series < size(); ++series) release(series);
  for (std::size_t part = 0; part < doomed.size(); ++part) {
    if (doomed[part].empty()) continue;
    const std::vector<Value> index_key =
        seek_key(static_cast<std::uint32_t>(part / sources), static_cast<std::uint16_t>(part % sources));
    for (const ValueRange& range : ranges_holding(doomed[part], parser_->times(), time_affinity(), canonical_)) {
      seeker_->erase(index_key, range, expired, bind);
    }
  }
}

Function expiry_function() {
  return {"derive_series_expired", "test, ...", "", 2, Function::kAny, Effect::kDirect, [](const Call& call) {
            const auto* test = static_cast<const ExpiryTest*>(sqlite3_value_pointer(call.raw(0), kExpiryPointer));
            if (test == nullptr) throw Error("it is for the extension's own use; call derive_series() instead");
            call.result(Value::of_integer((*test)(call) ? 1 : 0));
          }};
}

}  // namespace almanac::derive

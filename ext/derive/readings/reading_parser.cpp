#include "derive/readings/reading_parser.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "calendar/day_window.h"
#include "derive/repeated_hour.h"

namespace almanac::derive {

ReadingParser::ReadingParser(const SeriesDefinition& definition, std::vector<std::string> names, std::size_t time,
                             TimeFormat times, ReadingEvaluator* where, Diagnostics& diagnostics)
    : definition_(definition),
      names_(std::move(names)),
      time_(time),
      times_(std::move(times)),
      zone_(rules_of(times_).input_zone.value_or(TimeZone())),
      where_(definition.rules.filters ? where : nullptr),
      diagnostics_(diagnostics),
      usable_{.from = definition.min_time},
      plain_(where_ == nullptr && definition.columns.others.empty() && definition.numbers.missing_values.empty() &&
             !definition.outages) {
  const Instant now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  if (definition.max_future) usable_.to = shift(now, *definition.max_future) + kTick;
}

std::optional<Time> ReadingParser::time_of(Value cell) const {
  const ParsedTime parsed = parse_time(cell, times_);
  if (parsed.outcome != Outcome::kOk || !usable_.contains(parsed.time.instant)) return std::nullopt;
  return parsed.time;
}

bool ReadingParser::is_early(Value cell) const {
  const ParsedTime parsed = parse_time(cell, times_);
  return parsed.outcome == Outcome::kOk && parsed.time.instant < usable_.from;
}

Interval ReadingParser::instants_of(const Time& time) const {
  const Interval passes = zone_.repeated_at(time.instant);
  return time.has_offset || passes.empty() ? Interval{time.instant, time.instant + kTick} : passes;
}

// Far enough for the whole local day of `time` to have one offset.
bool ReadingParser::is_far_from_clock_change(Instant time) {
  if (steady_.contains(time)) return true;
  if (zone_.offset_at(time - 3 * kOneDay) != zone_.offset_at(time + 3 * kOneDay)) return false;
  steady_ = {time - kOneDay, time + kOneDay};
  return true;
}

void ReadingParser::warn_of_early(Row key, Value cell, ParsedReadings& series) {
  if (std::exchange(series.warned_of_early, true)) return;
  diagnostics_.warn(WarningKind::kEarlyReading, names_[time_], cell, {std::span(names_).first(key.size()), key}, [&] {
    return "the reading at " + describe(cell) + " is before min_time, and is left out; correct its time, or delete it";
  });
}

std::optional<Time> ReadingParser::parse_time_in(Row row, bool reports, ParsedReadings& series) {
  const Value cell = row[time_];
  const ParsedTime parsed = parse_time(cell, times_);
  if (parsed.outcome == Outcome::kOk) {
    if (!mixed_ && parsed.time.instant >= usable_.from) {
      const std::optional<TimeStyle> style = style_of(cell, parsed.time);
      mixed_ = !style || (series.style && series.style != style);
      series.style = style;
    }
    if (rules_of(times_).keeps_canonical && is_far_from_clock_change(parsed.time.instant))
      series.last_day.note(cell, parsed.time);
    return parsed.time;
  }
  if (!reports) return std::nullopt;
  const RowKey key{std::span(names_).first(time_), row};
  if (parsed.outcome == Outcome::kBlank) {
    diagnostics_.warn(WarningKind::kBlankTime, names_[time_], cell, key,
                      [&] { return names_[time_] + " is blank, so the reading is left out; give it a time"; });
  } else {
    diagnostics_.unreadable(cell, "a time", names_[time_], key, time_advice(cell, times_));
  }
  return std::nullopt;
}

// The value of a row that fails `where` is nobody's concern, so it raises no warning and no error.
TimedReading ReadingParser::reading_in(Row row, const Time& time, const RowSelection& selection) {
  const Value cell = row[time_ + 1];
  const Row others = row.subspan(time_ + 2);
  const bool is_outage = definition_.outages && !cell.is_blank() && is_missing(cell, *definition_.outages);
  const Value number = is_outage ? Value{} : parse_number(cell, definition_.numbers).number;
  if (where_ != nullptr && !where_->passes({time.instant, number}, others, selection.reports)) {
    TimedReading filtered(time.instant, {}, selection.source, 0, time.nanoseconds);
    filtered.mark_as(TimedReading::Kind::kFiltered);
    return filtered;
  }
  if (number.is_null() && !is_outage && selection.reports) {
    diagnostics_.number(cell, definition_.numbers, names_[time_ + 1], {std::span(names_).first(time_ + 1), row});
  }
  TimedReading reading(time.instant, number, selection.source, others.empty() ? 0 : others_.add(others),
                       time.nanoseconds);
  if (is_outage) reading.mark_as(TimedReading::Kind::kOutage);
  return reading;
}

void ReadingParser::start(const Batch& batch) {
  const Vector& times = batch.vector(time_);
  counted_ = plain_ && batch.size() > 0 && times.types() == nullptr ? CountedTimes::of(times, times_) : std::nullopt;
  if (counted_) counted_style_ = style_of(times.value(0), counted_->time(times.numbers()[0]));
}

[[gnu::flatten]] std::size_t ReadingParser::take_plain(const Batch& batch, std::size_t begin, std::size_t end,
                                                       const RowSelection& selection, ParsedReadings& into) const {
  if (!plain_) return 0;
  const Interval wanted = usable_.shared_with(selection.times);
  const auto take_while_plain = [&, values = batch.column(time_ + 1)](const auto& instant_at) {
    std::size_t row = begin;
    for (; row < end && values[row].is_number(); ++row) {
      const Instant instant = instant_at(row);
      if (!wanted.contains(instant)) break;
      into.readings.emplace_back(instant, values[row], selection.source);
    }
    return row - begin;
  };
  if (!counted_)
    return take_while_plain(
        [day = into.last_day, cells = batch.column(time_)](std::size_t row) { return day.read(cells[row]); });
  if (!mixed_ && (!into.style || into.style != counted_style_)) return 0;
  return take_while_plain([counted = *counted_, counts = batch.vector(time_).numbers()](std::size_t row) {
    return counted.time(counts[row]).instant;
  });
}

void ReadingParser::take(Row row, const RowSelection& selection, ParsedReadings& into) {
  const Instant known = into.last_day.read(row[time_]);
  const std::optional<Time> time = known != kForever ? Time{known} : parse_time_in(row, selection.reports, into);
  if (!time) return;
  // Which pass such a reading is in shows only beside the others of its hour, so they are taken together.
  const bool repeated = known == kForever && !time->has_offset && !is_far_from_clock_change(time->instant) &&
                        !zone_.repeated_at(time->instant).empty();
  if (repeated ? !instants_of(*time).overlaps(selection.times) : !selection.times.contains(time->instant)) return;
  if (usable_.contains(time->instant)) {
    if (repeated) into.repeated.push_back(into.readings.size());
    into.readings.push_back(reading_in(row, *time, selection));
  } else if (selection.reports && time->instant < usable_.from) {
    warn_of_early(row.first(definition_.width()), row[time_], into);
  } else if (selection.reports) {
    diagnostics_.warn(
        WarningKind::kFutureTime, names_[time_], row[time_], {std::span(names_).first(time_ + 1), row},
        [] { return "a reading lies in the future, and is left for later; correct its time, or raise max_future"; });
  }
}

void ReadingParser::finish(Row key, const RowSelection& selection, ParsedReadings& parsed) {
  if (where_ != nullptr) where_->rest();
  std::vector<TimedReading>& readings = parsed.readings;
  if (!parsed.repeated.empty()) {
    place_second_passes(readings, parsed.repeated, zone_, [&](const TimedReading& first) {
      if (!selection.reports || !selection.times.contains(first.time())) return;
      TimeWriter writer;
      const Value local = Value::of_text(writer.timestamp(zone_.to_local(first.time())));
      diagnostics_.warn(WarningKind::kRepeatedHour, names_[time_], local, {std::span(names_).first(key.size()), key},
                        [&] {
                          return "the clock showed " + describe(local) +
                                 " twice, and the order of the readings does not tell which is meant, so it is taken "
                                 "as the first; write such times with their offset";
                        });
    });
    parsed.repeated.clear();
    std::erase_if(readings, [&](const TimedReading& reading) { return !selection.times.contains(reading.time()); });
  }
  const auto earlier = [](const TimedReading& a, const TimedReading& b) { return a.precedes(b); };
  if (!std::ranges::is_sorted(readings, earlier)) std::ranges::stable_sort(readings, earlier);
}

}  // namespace almanac::derive

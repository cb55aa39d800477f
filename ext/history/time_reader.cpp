#include "history/time_reader.h"

#include <chrono>
#include <string>
#include <utility>

#include "history/history_tables.h"

namespace almanac::history {
namespace {

// The bounds that a history shows are in UTC, and must mean the same when they are inserted again.
TimeFormat format_of_bounds(const TimeFormat& format) {
  TimeRules rules = rules_of(format);
  if (rules.input_zone) rules.local_zone = std::exchange(rules.input_zone, std::nullopt);
  return with_rules(format, std::move(rules));
}

}  // namespace

TimeReader::TimeReader(const HistoryDefinition& definition)
    : definition_(definition),
      bound_format_(format_of_bounds(definition.format)),
      now_(std::chrono::floor<Duration>(std::chrono::system_clock::now())) {
  if (definition.max_future) horizon_ = shift(now_, *definition.max_future);
}

// Days as reals are coarser than a microsecond.
Time TimeReader::storable(Time time) const {
  const TimeEncoding encoding = definition_.format.encoding;
  if (encoding == TimeEncoding::kText) return time;
  TimeWriter writer;
  time.instant = stored_bound(writer.write(time.instant, time.precision, encoding), encoding, kBeginning).instant;
  return time;
}

void TimeReader::require_near(Time time, Value written, std::string_view what, RowKey key) const {
  if (time.instant <= horizon_) return;
  throw Error(located(std::string(what) + " " + describe(written) +
                          " is further ahead than max_future allows; correct it, or raise max_future",
                      key));
}

// Nothing for a blank. `checks` has no say here, as no other time could stand in.
std::optional<Time> TimeReader::read(Value written, const TimeFormat& format, std::string_view what) const {
  const ParsedTime parsed = parse_time(written, format);
  if (parsed.outcome == Outcome::kOk) return storable(parsed.time);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  throw Error(std::string(what) + " " + describe(written) + " cannot be read; " + time_advice(written, format));
}

Time TimeReader::of_load(std::optional<Value> argument) const {
  if (!argument) {
    if (definition_.format.encoding == TimeEncoding::kNumber)
      throw Error("time_format=number has no present time; give one");
    return storable({.instant = now_, .precision = Precision::kTick});
  }
  const std::optional<Time> given = read(*argument, definition_.format, "the time");
  if (!given) throw Error("the time is blank; give one, or leave the argument out for the present time");
  require_near(*given, *argument, "the time");
  return *given;
}

std::optional<Time> TimeReader::of_row(Row row, RowKey key, Diagnostics& diagnostics) const {
  if (!definition_.updated_at) return std::nullopt;
  const Value cell = row[*definition_.updated_at];
  const std::string& name = definition_.dimension.attributes[*definition_.updated_at].name;
  if (const std::optional<Time> own = diagnostics.time(cell, definition_.format, name, key)) {
    require_near(*own, cell, name, key);
    return storable(*own);
  }
  // As an export of its own, the row would end every other business key.
  if (definition_.dimension.snapshots)
    throw Error(located(name + " " + describe(cell) + " names no export; give the row its export's time", key));
  if (is_blank_time(cell, definition_.format)) {
    diagnostics.warn(WarningKind::kBlankTime, name, cell, key,
                     [] { return "the time is blank, so the row counts at the time of the load; give it a time"; });
  }
  return std::nullopt;
}

Time TimeReader::bound(Value written, std::string_view column, Instant open) const {
  if (const std::optional<Instant> infinite = infinite_time(written)) return {*infinite};
  const std::optional<Time> time = read(written, bound_format_, column);
  if (!time) return {open};
  const bool has_years = definition_.format.encoding != TimeEncoding::kNumber;
  if (open == kForever && has_years && civil_date(time->written_day()).year == 9999) return {open};
  require_near(*time, written, column);
  return *time;
}

}  // namespace almanac::history

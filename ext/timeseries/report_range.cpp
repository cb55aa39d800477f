#include "timeseries/report_range.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "calendar/period_names.h"
#include "engine/columns/calendar_options.h"
#include "values/error.h"
#include "values/row_zones.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac::timeseries {
namespace {

// An option's text, or that of the parameter that it names.
class RangeText {
 public:
  RangeText(const Option& option, const ParameterLookup& parameters, bool takes_offset)
      : option_(option), text_(trim(option.text())) {
    if (text_.starts_with(':')) {
      if (takes_offset) split_offset();
      const Value value = parameters(trim(std::string_view(text_).substr(1)));
      is_blank_ = value.is_blank();
      text_ = value.is_text() ? std::string(trim(value.bytes())) : literal(value);
      subject_ = "its value " + describe(value) + " ";
    }
    const std::string_view word = trim(std::string_view(text_).substr(0, text_.find_first_of("+-")));
    if (takes_offset && (same_name(word, "first") || same_name(word, "last") || same_name(word, "today")))
      split_offset();
  }

  // A parameter with no value.
  bool is_blank() const { return is_blank_; }
  bool is(std::string_view word) const { return same_name(text_, word); }
  Value value() const { return Value::of_text(text_); }
  // Such as 2024, which is no count of time under any time_format.
  bool is_year() const {
    const std::optional<PeriodLabel> year = parse_label(Unit::kYear, value());
    return year && is_likely_year(year->year);
  }
  // What would serve in a cell, such as missing_values, is no help for a word or a year here.
  std::string advice(std::string for_digits) const {
    return std::ranges::any_of(text_, is_digit) && !is_year() ? std::move(for_digits)
                                                              : "write one of those, as in 2024-03-05";
  }
  int offset() const { return offset_; }
  [[noreturn]] void fail(const std::string& problem) const { option_.fail(subject_ + problem); }

 private:
  void split_offset() {
    const std::size_t sign = text_.find_first_of("+-");
    if (sign == std::string::npos) return;
    const std::string_view digits = trim(std::string_view(text_).substr(sign + 1));
    unsigned count = 0;
    const auto [rest, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (error != std::errc{} || rest != digits.data() + digits.size() || count > kMostPeriods)
      fail("has an offset that is no number of periods up to the limit of 100000; write one such as last-11");
    offset_ += text_[sign] == '-' ? -static_cast<int>(count) : static_cast<int>(count);
    text_ = std::string(trim(std::string_view(text_).substr(0, sign)));
  }

  const Option& option_;
  std::string text_;
  std::string subject_;
  int offset_ = 0;
  bool is_blank_ = false;
};

// A name that the unit has no period for must not pass as another unit's, and 202407 could be July or period 7.
bool looks_like_own_name(Value cell, Unit unit) {
  if (unit == Unit::kDay) return false;
  return parse_label(unit, cell) ||
         (unit == Unit::kFiscalPeriod && with_numeric_affinity(cell).is_number() && parse_label(Unit::kMonth, cell));
}

// Of all the periods that the text names, the first or the last.
Period named_period(const RangeText& text, const ReportRange& range, TimeFormat format, bool last) {
  const Periods& grain = range.grain;
  const Value cell = text.value();
  if (text.is_year()) format.encoding = TimeEncoding::kText;
  if (const std::optional<Period> period = grain.read(cell, format)) return *period;
  std::vector<Periods> units = longer_units(range.calendar, grain.unit());
  if (!is_period_or_ordinal_date(cell)) units.emplace(units.begin(), range.calendar, Unit::kMonth);
  if (looks_like_own_name(cell, grain.unit())) units.clear();
  for (const Periods& longer : units) {
    if (const std::optional<Period> period = longer.read(cell, format))
      return grain.of(last ? longer.last_day(*period) : longer.first_day(*period));
  }
  text.fail("is not " + grain.expected() + ", first or last or today; " + text.advice(grain.advice(cell, format)));
}

// Under a day, `period` is a day, and the edge its first or last period.
RangeEdge edge_in(RangeEdge::Kind kind, const ReportRange& range, Period period, int offset, bool last) {
  if (!range.clock) return {kind, period, offset};
  const Instant midnight = range.clock->midnight(range.grain.first_day(last ? period + 1 : period));
  return {kind, {}, offset, last ? range.clock->after(midnight, -1) : midnight};
}

[[noreturn]] void too_many_periods(const std::string& first, const std::string& last) {
  throw Error("the output periods from " + first + " to " + last +
              " are more than the limit of 100000; set start and end closer together, or use a longer unit");
}

bool is_after(const RangeEdge& start, const RangeEdge& end, const std::optional<ClockPeriods>& clock) {
  if (clock) return clock->after(start.start, start.offset) > clock->after(end.start, end.offset);
  return start.period + start.offset > end.period + end.offset;
}

}  // namespace

void InputExtent::cover(Bucket bucket) {
  cover(bucket.days());
  earliest = std::min(earliest, bucket.start());
  latest = std::max(latest, bucket.start());
}

void InputExtent::cover(const InputExtent& other) {
  first = std::min(first, other.first);
  if (other.last == last) last_is_period &= other.last_is_period;
  if (other.last > last) last_is_period = other.last_is_period;
  last = std::max(last, other.last);
  earliest = std::min(earliest, other.earliest);
  latest = std::max(latest, other.latest);
}

OutputPeriods ReportRange::periods(const InputExtent& extent) const {
  OutputPeriods output{.calendar = calendar, .grain = grain, .as_of = as_of, .clock = clock};
  if (extent.empty() && !has_known_edges()) return output;
  if (clock) {
    list_starts(extent, output);
    return output;
  }
  if (as_of_last && !extent.empty())
    output.as_of = {extent.last, extent.last_is_period && civil_date(extent.last + kOneDay).day == 1};
  const auto period_of = [&](const RangeEdge& edge) {
    if (edge.is_known()) return edge.period + edge.offset;
    return grain.of(edge.kind == RangeEdge::Kind::kFirst ? extent.first : extent.last) + edge.offset;
  };
  output.start = std::max(period_of(start), grain.first());
  output.end = std::min(period_of(end), grain.last());
  if (output.size() > kMostPeriods) too_many_periods(grain.spell(output.start), grain.spell(output.end));
  return output;
}

void ReportRange::list_starts(const InputExtent& extent, OutputPeriods& output) const {
  if (as_of_last && !extent.empty()) output.as_of = {clock->day_holding(extent.latest)};
  const auto start_of = [&](const RangeEdge& edge) {
    const Instant of_input = edge.kind == RangeEdge::Kind::kFirst ? extent.earliest : extent.latest;
    return clock->after(edge.is_known() ? edge.start : clock->start_of(of_input), edge.offset);
  };
  const Instant last = start_of(end);
  for (Instant next = start_of(start); next <= last; next = clock->end_of(next)) {
    if (output.starts.size() == kMostPeriods) too_many_periods(clock->spell(output.starts[0]), clock->spell(last));
    output.starts.push_back(next);
  }
  output.start = {0};
  output.end = {static_cast<std::int32_t>(output.starts.size()) - 1};
}

std::string ReportRange::spell(const OutputPeriods& output, Period period) const {
  if (clock) return clock->spell(output.start_of(period));
  std::string name = grain.spell(period);
  if (slashed) std::ranges::replace(name, '-', '/');
  return name;
}

OptionList RangeOptions::declared() {
  return {{"start", "The first output period, as for end; left out, it follows end, or is first if both are left out"},
          {"end", "The last output period: a period, first, last (default), today, an offset such as last-1, or :name"},
          {"as_of", "A day, a month, last, today or :name: ignores later rows, and cuts earlier windows to match"}};
}

RangeOptions::RangeOptions(const Options& options, Grain grain, TimeFormat format, bool reads_year_spans)
    : start_(options.find("start")),
      end_(options.find("end")),
      as_of_(options.find("as_of")),
      zone_(options.find("time_zone")),
      grain_(grain),
      format_(std::move(format)),
      reads_year_spans_(reads_year_spans && grain.unit == Unit::kFiscalYear) {}

ReportRange RangeOptions::resolve_as_of(const Calendar& calendar, const ParameterLookup& parameters) const {
  ReportRange range{.calendar = calendar, .grain = {calendar, grain_.unit}, .format = format_};
  if (const std::string zone = zone_ != nullptr ? zone_->text() : ""; trim(zone).starts_with(':'))
    range.format = on_clock(format_, zone_of_parameter(parameters(trim(trim(zone).substr(1)))));
  if (grain_.length) range.clock.emplace(*grain_.length, range.format);
  if (as_of_ == nullptr) return range;
  const RangeText text(*as_of_, parameters, false);
  range.as_of_last = text.is("last");
  if (text.is("today")) range.as_of = {today(range.format)};
  if (text.is_blank() || range.as_of_last || range.as_of) return range;
  const ParsedTime parsed = parse_time(text.value(), range.format, Months::kAllowed);
  if (parsed.outcome != Outcome::kOk || text.is_year())
    text.fail("is not a day or last or today; " + text.advice(time_advice(text.value(), format_)));
  range.as_of = {last_day_of(parsed.time), parsed.time.precision == Precision::kMonth};
  return range;
}

ReportRange RangeOptions::resolve(const Calendar& calendar, const ParameterLookup& parameters) const {
  ReportRange range = resolve_as_of(calendar, parameters);
  if (end_ != nullptr) range.end = edge(*end_, true, parameters, range);
  if (const Option* start = start_ != nullptr ? start_ : end_) {
    range.start = edge(*start, false, parameters, range);
    const bool both_named = range.start.kind == RangeEdge::Kind::kNamed && range.end.kind == RangeEdge::Kind::kNamed;
    if (both_named && is_after(range.start, range.end, range.clock))
      start->fail("is after end=" + end_->source() + "; swap them");
  }
  return range;
}

// Where start is left out, end gives both edges: the first and the last period of all that it names.
RangeEdge RangeOptions::edge(const Option& option, bool is_end, const ParameterLookup& parameters,
                             ReportRange& range) const {
  using enum RangeEdge::Kind;
  const RangeText text(option, parameters, true);
  if (text.is_blank()) return {&option == start_ && text.offset() >= 0 ? kFirst : kLast, {}, text.offset()};
  if (text.is("first") || text.is("last")) return {text.is("first") ? kFirst : kLast, {}, text.offset()};
  // start=:upto-11 counts back from where end=:upto stops, also if that names a year.
  const bool last = is_end || (&option == start_ && text.offset() < 0);
  if (text.is("today")) return edge_in(kToday, range, range.grain.of(today(range.format)), text.offset(), last);
  if (const std::optional<Period> year = reads_year_spans_ ? range.grain.read_year_span(text.value()) : std::nullopt)
    return {kNamed, *year, text.offset()};
  if (is_end) range.slashed = grain_.unit == Unit::kMonth && text.value().bytes().find('/') == 4;
  if (range.clock && !text.is_year()) {
    const ParsedTime parsed = parse_time(text.value(), range.format);
    if (parsed.outcome == Outcome::kOk && parsed.time.precision > Precision::kDay)
      return {kNamed, {}, text.offset(), range.clock->start_of(parsed.time.instant)};
  }
  return edge_in(kNamed, range, named_period(text, range, range.format, last), text.offset(), last);
}

}  // namespace almanac::timeseries

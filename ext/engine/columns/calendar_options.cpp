#include "engine/columns/calendar_options.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "calendar/calendar_table.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac {
namespace {

std::vector<std::string> unit_keywords() {
  std::vector<std::string> names;
  for (int unit = 0; unit <= static_cast<int>(Unit::kFiscalYear); ++unit) {
    names.emplace_back(keyword(static_cast<Unit>(unit)));
  }
  return names;
}

std::vector<std::string> grain_keywords() {
  std::vector<std::string> names = unit_keywords();
  names.insert(names.end(), {"hour", "minute"});
  return names;
}

constexpr std::string_view kDividingLength = "a duration that divides a day, such as '5 minutes'";

std::optional<Grain> find_grain(std::string_view name) {
  for (int unit = 0; unit <= static_cast<int>(Unit::kFiscalYear); ++unit) {
    if (same_name(keyword(static_cast<Unit>(unit)), name)) return Grain{static_cast<Unit>(unit)};
  }
  if (same_name(name, "hour")) return Grain{.length = std::chrono::hours{1}};
  if (same_name(name, "minute")) return Grain{.length = std::chrono::minutes{1}};
  constexpr Duration kWholeDay = std::chrono::days{1};
  const CalendarDuration length = parse_duration(name).value_or(CalendarDuration{});
  if (length.months != 0 || length.fixed == Duration::zero() || kWholeDay % length.fixed != Duration::zero())
    return std::nullopt;
  return length.fixed == kWholeDay ? Grain{} : Grain{.length = length.fixed};
}

// An English name, or its first three letters or more.
std::optional<std::chrono::weekday> weekday_named(std::string_view word) {
  constexpr std::array<std::string_view, 7> kNames{"sunday",   "monday", "tuesday", "wednesday",
                                                   "thursday", "friday", "saturday"};
  for (unsigned day = 0; day < kNames.size() && word.size() >= 3; ++day) {
    if (same_name(kNames[day].substr(0, word.size()), word)) return std::chrono::weekday{day};
  }
  return std::nullopt;
}

std::chrono::weekday week_start_of(const Option& option) {
  if (option.value().get().is_integer()) return std::chrono::weekday{static_cast<unsigned>(option.integer(1, 7))};
  const std::optional<std::chrono::weekday> day = weekday_named(trim(option.text()));
  if (!day) option.fail("is not a day of the week; write one such as sunday, or 1 for Monday to 7");
  return *day;
}

// The date that "01-31" or "january-31" stands for, in a leap year.
std::optional<CivilDate> month_and_day(std::string_view month, std::string_view day) {
  const std::string written = "2024-" + std::string(month) + "-" + std::string(day);
  const ParsedTime parsed = parse_time(Value::of_text(written), {});
  return parsed.outcome == Outcome::kOk ? std::optional(civil_date(parsed.time.written_day())) : std::nullopt;
}

WeekPattern pattern_of(const Options& record) {
  using enum WeekPattern::Weeks;
  const auto weeks = record.required("weeks").choice<WeekPattern::Weeks>(
      {{"4-4-5", k445}, {"4-5-4", k454}, {"5-4-4", k544}, {"13x4", k13x4}});
  const Option& year_end = record.required("year_end");
  const std::string text = year_end.text();
  const std::vector<Token> words = tokenize(text);
  const bool nearest = words.size() == 5 && words[1].is("nearest") && words[3].is("-");
  if (nearest || (words.size() == 4 && words[0].is("last") && (words[2].is("of") || words[2].is("in")))) {
    const std::optional<std::chrono::weekday> weekday = weekday_named(words[nearest ? 0 : 1].text);
    const auto date = nearest ? month_and_day(words[2].text, words[4].text) : month_and_day(words[3].text, "1");
    if (weekday && date) return {weeks, *weekday, nearest, date->month, nearest ? date->day : 31};
  }
  year_end.fail("is not a rule for the year's last day; write 'saturday nearest 01-31' or 'last saturday of 01'");
}

// A cell of a calendar table. Every one is needed, so no setting of `checks` lets one pass.
struct CalendarCell {
  Value value;
  const std::string& column;

  [[noreturn]] void fail(const std::string& expected, const std::string& advice) const {
    throw Error("in the calendar table, " + describe(value) + " in column " + column + " is not " + expected + "; " +
                advice);
  }

  // Letters before it, as in FY2024 or P07, are passed over.
  int number(int greatest) const {
    std::string_view text = value.is_text() ? trim(value.bytes()) : std::string_view{};
    while (!text.empty() && is_letter(text.front())) text.remove_prefix(1);
    const Value context = parse_number(value.is_text() ? Value::of_text(text) : value, {}).number;
    std::int64_t whole = 0;
    if (!context.is_number() || !whole_number(context.number(), whole) || whole < 1 || whole > greatest) {
      fail("a whole number from 1 to " + std::to_string(greatest), "correct it");
    }
    return static_cast<int>(whole);
  }

  Day day(const TimeFormat& format) const {
    const ParsedTime parsed = parse_time(value, format);
    if (parsed.outcome == Outcome::kBlank) fail("a date", "give each period its first and last day");
    if (parsed.outcome != Outcome::kOk) fail("a date", time_advice(value, format));
    return parsed.time.written_day();
  }
};

}  // namespace

OptionList calendar_options() {
  const OptionList fields{
      {"weeks", "'4-4-5', '4-5-4', '5-4-4' or '13x4': the weeks in each period"},
      {"year_end", "With weeks: 'saturday nearest 01-31' or 'last saturday of 01'"},
      {"table", "Instead of weeks: a table, view or query with one row per fiscal period"},
      {"year", "The table's column with the fiscal year"},
      {"period", "The table's column with the period's number in its year"},
      {"from", "The table's column with the period's first day"},
      {"to", "The table's column with the period's last day"},
      {"quarter", "The table's column with the quarter, 1 to 4; by default, four equal runs of periods"},
  };
  return {{"fiscal_end", "The month, 1 to 12 (default), with which a fiscal year ends"},
          {"fiscal_year_name", "end (default) or start: the calendar year that gives a fiscal year its name"},
          {"week_start", "The first day of the week (default monday)"},
          {.name = "calendar",
           .help = "Fiscal years of whole weeks, or from a table of periods",
           .fields = fields + time_options()}};
}

Unit unit_of(const Option& option) { return static_cast<Unit>(option.position_in(unit_keywords())); }

Grain grain_of(const Option& option) {
  if (const std::optional<Grain> grain = find_grain(trim(option.text()))) return *grain;
  option.fail("is not one of " + join(grain_keywords()) + "; choose one of them, or " + std::string(kDividingLength));
}

Grain grain_named(std::string_view name) {
  if (const std::optional<Grain> grain = find_grain(trim(name))) return *grain;
  throw Error("unknown unit " + describe(Value::of_text(name)) + "; " +
              (parse_duration(name) ? "give " + std::string(kDividingLength) : suggest(name, grain_keywords())));
}

Day today(const TimeFormat& format) {
  return day_holding(std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()), format);
}

void require_dates(const Options& options, const TimeFormat& format) {
  if (format.encoding != TimeEncoding::kNumber) return;
  options.required("time_format").fail("gives plain numbers, which are on no calendar; use dates or another format");
}

CalendarSource::CalendarSource(const Options& options, BindContext& context, const TimeFormat& format)
    : CalendarSource(options, context, format, {}) {}

CalendarSource::CalendarSource(const Options& options, BindContext& context, const TimeFormat& format,
                               const CalendarSource& outer)
    : CalendarSource(outer) {
  if (const Option* start = options.find("week_start")) rules_.week_start = week_start_of(*start);
  rules_.named_by_start = options.choice("fiscal_year_name", {{"end", false}, {"start", true}}, rules_.named_by_start);
  options.exclusive("fiscal_end", "calendar");
  if (!options.has("fiscal_end") && !options.has("calendar")) return;

  rules_.fiscal_end = static_cast<int>(options.integer("fiscal_end", 1, 12, 12));
  rules_.pattern.reset();
  table_ = nullptr;
  if (!options.has("calendar")) return;
  const Options record = options.required("calendar").record();
  record.exclusive("table", "weeks");
  record.exclusive("table", "year_end");
  for (const std::string_view field : {"year", "period", "from", "to", "quarter"}) record.needs(field, "table");
  for (const OptionSpec& field : time_options()) record.needs(field.name, "table");
  if (record.has("table")) {
    define_table(record, context, format);
  } else {
    rules_.pattern = pattern_of(record);
  }
}

void CalendarSource::define_table(const Options& record, BindContext& context, const TimeFormat& format) {
  Input& table = context.input(record.required("table"));
  table_ = &table;
  columns_.clear();
  for (const std::string_view field : {"year", "period", "from", "to"}) {
    columns_.push_back(table.column(record.required(field)));
  }
  if (const Option* quarter = record.find("quarter")) columns_.push_back(table.column(*quarter));
  // The table lists days, which no time_zone moves.
  format_ = time_format(record, without_zones(format));
  if (format_.encoding == TimeEncoding::kNumber) {
    record.required("table").fail("needs dates, which time_format=number has not; set calendar.time_format");
  }
}

std::shared_ptr<const CalendarTable> CalendarSource::read_table(ExecutionContext& context) const {
  const std::vector<std::string> names = table_->names(columns_);
  std::vector<ListedPeriod> periods;
  context.scan({.input = *table_, .columns = columns_, .filtered = false}, [&](Row row) {
    if (std::ranges::all_of(row, &Value::is_blank)) return;
    const auto cell = [&](std::size_t position) { return CalendarCell{row[position], names[position]}; };
    periods.push_back({.label = {cell(0).number(9999), cell(1).number(999)},
                       .first_day = cell(2).day(format_),
                       .last_day = cell(3).day(format_),
                       .quarter = columns_.size() > 4 ? cell(4).number(4) : 0});
  });
  return std::make_shared<CalendarTable>(std::move(periods));
}

Calendar CalendarSource::load(ExecutionContext& context) const {
  Calendar calendar = rules_;
  if (table_ == nullptr) return calendar;
  calendar.table =
      context.once<std::shared_ptr<const CalendarTable>>(&table_->relation(), [&] { return read_table(context); });
  return calendar;
}

}  // namespace almanac

#include "derive/binding/options.h"

#include <algorithm>

#include "engine/bind/bind_context.h"
#include "engine/runtime/json.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

// Quotes bare keys, and escapes the line breaks and tabs that are typed into strings.
std::string strict_json(std::string_view json) {
  std::string strict;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (!in_string && is_letter(c)) {
      std::size_t end = at;
      while (end < json.size() && (is_letter(json[end]) || json[end] == '_')) ++end;
      const std::string_view word = json.substr(at, end - at);
      strict += trim(json.substr(end)).starts_with(':') ? enclose(word, '"') : std::string(word);
      at = end - 1;
    } else if (in_string && c == '\\') {
      strict += json.substr(at++, 2);
    } else if (in_string && (c == '\n' || c == '\r' || c == '\t')) {
      strict += c == '\n' ? "\\n" : (c == '\r' ? "\\r" : "\\t");
    } else {
      in_string ^= c == '"';
      strict += c;
    }
  }
  return strict;
}

std::string option_name(std::string_view key) {
  std::string name;
  for (std::size_t at = 0; at < key.size(); ++at) {
    const auto is_capital = [&](std::size_t i) { return key[i] != to_lower(key[i]); };
    if (at > 0 && is_capital(at) && is_letter(key[at - 1]) && !is_capital(at - 1)) name += '_';
    name += to_lower(key[at]);
  }
  return name;
}

sqlite::Statement members_of(sqlite::Database db, Value json) {
  sqlite::Statement members = db.prepare("SELECT key, value, type FROM json_each(?1) WHERE type <> 'null'");
  members.with({json});
  return members;
}

// An array becomes a list, and an object a record.
std::string option_source(sqlite::Database db, const sqlite::Statement& member) {
  const std::string type = member.text(2);
  if (type != "array" && type != "object") return literal(member.column(1));
  std::vector<std::string> items;
  for (sqlite::Statement item = members_of(db, member.column(1)); item.step();) {
    items.push_back((type == "object" ? quote(item.text(0)) + "=" : "") + literal(item.column(1)));
  }
  return "(" + join(items) + ")";
}

}  // namespace

OptionList derive_options() {
  return OptionList{
             {"input", "The readings: a table, a view, (SELECT ...) or another derive_series"},
             {"time_column", "The column of times; default datum_utc_dt"},
             {"value_column", "The column of readings; default datum_value"},
             {"dimensions", "Columns whose every combination is derived separately"},
             {"source_series_id", "The id of the series to read, or a list of ids to pool"},
             {"series_column", "The column of series ids; default logger_series_id"},
             {"frequency", "The distance between windows: hh, dd, wk, mm, '15mi', '6 hours', ..."},
             {"origin", "A boundary from which the others are counted; default 2000-01-01, for weeks 2000-01-03"},
             {"utc_offset", "Local time minus UTC, in hours; default 0"},
             {"time_zone", "The zone of local time, such as 'Europe/Berlin'"},
             {"time_zone_column", "The column of each series' own zone name, or offset in hours"},
             {"wall_clock", "Whether frequencies under a day follow the local clock through its changes"},
             {"where", "A condition on ? and d.<column>; a row that fails it only shows how far its source has come"},
             {"min_time", "Readings before this time are left out"},
             {"outage_values", "Readings that end the curve until the next good one, such as 'unavailable'"},
             {"value", "An aggregate expression in which ? is the reading, or (name='...', ...) for several"},
             {"end_date", "A window's end, as an expression in which ? is the boundary"},
             {"start_date", "A window's start, as an expression in which ? is its end"},
             {"include_start_date", "Whether a reading at a window's start is in it; default: under label=start"},
             {"include_end_date", "Whether a reading at a window's end is in it; default: under label=end"},
             {"label", "end (default) or start: the time under which a window is stored"},
             {"date_offset", "Seconds to add to the stored time"},
             {"wait_for", "hour or end: a window is complete at the next whole hour, or at its end"},
             {"max_wait", "How far a source may fall behind the newest reading before it is no longer waited for"},
             {"max_future", "How far past now a reading may lie; default '1 day'; none for no limit"},
             {"fill",
              "For windows with no reading: null (default), none, previous, linear or a number; or (name=..., ...)"},
             {"max_gap", "The longest distance between readings that is filled or interpolated"},
             {"output", "A table of yours to store the rows in"},
             {"series_id", "The id under which rows are stored in output"},
             {"delete_input_data_after", "A duration, or a number of windows, after which a run deletes readings"},
             {"export_sql", "Statements to run after rows are stored; they see NEW.first_time and NEW.last_time"},
             {"export_sql_procedure", "A table, or a view with a trigger, into which each stored row is inserted"},
             {"track_changes", "Whether a run follows late, corrected and deleted readings; default true"},
             {"lookback", "How much of the stored series each run recomputes"},
             {"live", "Whether a query also shows the windows that are not stored yet"},
             {"function_info", "Other options as one JSON object, with their names in camelCase"}} +
         number_options() + time_options() + common_options();
}

Options with_function_info(sqlite::Database db, Options options) {
  if (!options.has("function_info")) return options;
  const Option info = options.required("function_info");
  const std::string json = strict_json(trim(info.text()));
  if (!json.starts_with('{') || !JsonChecker(db).accepts(Value::of_text(json))) {
    info.fail(R"(is not a JSON object; write one such as '{"frequency": "dd", "utcOffset": -5}')");
  }
  const OptionList common = common_options();
  for (sqlite::Statement member = members_of(db, Value::of_text(json)); member.step();) {
    const std::string name = option_name(member.text(0));
    if (std::ranges::count(common, name, &OptionSpec::name) > 0) {
      info.fail("cannot hold " + name + "; give that as an option of its own");
    }
    if (options.has(name)) {
      throw Error("option " + name + " is in conflict with " + member.text(0) + " in function_info; give it once");
    }
    if (!member.column(1).is_blank()) options.add(name, option_source(db, member));
  }
  return options;
}

}  // namespace almanac::derive

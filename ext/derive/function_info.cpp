// The option function_info: other options as one JSON object, with their names in camelCase.
#include <algorithm>

#include "derive/definition.h"
#include "engine/execution/json.h"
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

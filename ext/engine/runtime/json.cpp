#include "engine/runtime/json.h"

#include <algorithm>

namespace almanac {

// On SQLite 3.40 json_valid() alone says no when memory runs out. json_type() reports that, and shares its parse.
JsonChecker::JsonChecker(sqlite::Database db)
    : check_(db.prepare("SELECT json_type(?1) NOT NULL AND json_valid(?1)")) {}

bool JsonChecker::accepts(Value text) {
  try {
    return check_.with({text}).step() && check_.integer(0) != 0;
  } catch (const sqlite::Failure& failure) {
    if (!failure.is_about_sql()) throw;
    return false;
  }
}

// The list is joined here because json_object() takes only so many arguments.
const std::string& JsonWriter::object(std::span<const std::string> names, Row values) {
  json_ = "{";
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) json_ += ',';
    append(Value::of_text(names[i]));
    json_ += ':';
    append(values[i]);
  }
  return json_ += '}';
}

const std::string& JsonWriter::value(Value value) {
  json_.clear();
  append(value);
  return json_;
}

void JsonWriter::append(Value value) {
  // An SQL number is a JSON number, and keeps all the digits of a real, where SQLite would keep 15.
  if (value.is_number()) {
    json_ += literal(value);
    return;
  }
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (value.is_text() && std::ranges::all_of(value.bytes(), is_plain)) {
    json_.append(1, '"').append(value.bytes()).append(1, '"');
    return;
  }
  if (!quote_)
    quote_ = db_.prepare("SELECT iif(typeof(?1) = 'blob', json_object('hex', lower(hex(?1))), json_quote(?1))");
  quote_.with({value}).step();
  json_ += quote_.text(0);
  quote_.reset();
}

}  // namespace almanac

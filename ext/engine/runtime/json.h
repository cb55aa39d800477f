#pragma once

#include <span>
#include <string>

#include "sqlite/database.h"

namespace almanac {

class JsonChecker {
 public:
  explicit JsonChecker(sqlite::Database db);

  bool accepts(Value text);

 private:
  sqlite::Statement check_;
};

// Writes JSON with SQLite's own functions. Text stays a string whatever it looks like; a blob becomes {"hex": ...}.
class JsonWriter {
 public:
  explicit JsonWriter(sqlite::Database db) : db_(db) {}

  // Results last until the next call. An object is made from the first names.size() values.
  const std::string& object(std::span<const std::string> names, Row values);
  const std::string& value(Value value);

 private:
  void append(Value value);

  sqlite::Database db_;
  sqlite::Statement quote_;
  std::string json_;
};

}  // namespace almanac

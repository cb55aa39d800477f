// A business key as a JSON array of nulls, numbers, strings and {"hex": ...} blobs.
//
// Every field must come back bit for bit, or its business key would get a second key. SQLite's JSON functions do not
// promise that: some releases round reals to 15 digits and cut text at a NUL.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace almanac {

// Replaces the content of `json`.
void write_key_json(Row fields, std::string& json);

// Reuses its storage.
class KeyJsonReader {
 public:
  // The fields last until the next call. None if `json` is not such an array. true and false are 1 and 0.
  Row read(std::string_view json);

 private:
  bool take(std::string_view token);
  bool field();
  bool number();
  bool blob();
  bool string(std::string& text);
  bool escape(std::string& text);
  bool code_point(char32_t& point);
  std::string& storage();

  std::string_view rest_;
  std::vector<Value> fields_;
  std::deque<std::string> bytes_;  // by field
};

}  // namespace almanac

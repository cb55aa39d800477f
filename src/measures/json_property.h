// A short cut for x ->> 'name' and json_extract(x, '$.a.b'), which SQLite takes several times longer to call than to
// run.
//
// It is no JSON parser. It answers only where every version of SQLite gives the same: for a document that is strictly
// of RFC 8259, and a value that needs no decoding. All else, errors too, is left to SQLite.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace almanac {

struct FoundProperty {
  enum class Kind : std::uint8_t {
    kValue,
    kNumeral,  // the text of a number that is no plain integer, whose last bit depends on SQLite's version
    kUnknown,
  };
  Kind kind;
  Value value = {};  // its bytes are the document's
};

class JsonProperty {
 public:
  // Nothing unless `sql` is one such call, in any parentheses, with a ? for the document.
  static std::optional<JsonProperty> of_call(std::string_view sql);

  // "->>" or "json_extract".
  std::string_view function() const { return function_; }
  FoundProperty find(Value document) const;

 private:
  std::string_view function_;
  std::vector<std::string> path_;  // of members, from the outermost object in
};

}  // namespace almanac

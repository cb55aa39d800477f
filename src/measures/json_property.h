// A short cut for x ->> 'name' and json_extract(x, '$.a.b'), several times quicker than a call of SQLite.
//
// It is no JSON parser. It answers only where every version of SQLite gives the same: for a document that is strictly
// of RFC 8259, and a value that needs no decoding. All else, errors too, is left to SQLite.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "measures/formulas.h"
#include "values/arena.h"
#include "values/key.h"
#include "values/value.h"

namespace almanac {

class JsonProperty {
 public:
  // Nothing if it fails. The result need last only until the next call.
  using AskSqlite = std::function<std::optional<Value>(Row arguments)>;

  // Nothing unless the node is one such call with a constant path, which is in its text or is its second operand.
  static std::optional<JsonProperty> of_call(const Formulas& formulas, const FormulaNode& node);

  // "->>" or "json_extract".
  std::string_view function() const { return function_; }
  // One for each document; false if SQLite fails for one. Their bytes are the documents', or are put in `bytes`.
  bool find_all(Row documents, const AskSqlite& ask, std::span<Value> out, Arena& bytes);

 private:
  std::string_view function_;
  std::vector<std::string> path_;  // of members, from the outermost object in
  std::vector<Value> arguments_;
  // The last bit of a real depends on SQLite's version, so it is asked once for each numeral.
  KeyTable numerals_;
  std::vector<Value> numbers_;
};

}  // namespace almanac

// A short cut for x ->> 'name' and json_extract(x, '$.a.b'), several times quicker than a call of SQLite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "measures/formulas.h"
#include "measures/json_search.h"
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
  const JsonPath& path() const { return path_; }
  // Both give nothing if SQLite fails. The bytes are the document's or `ask`'s.
  std::optional<Value> find(Value document, const AskSqlite& ask);
  // For a blob that search_json() found.
  std::optional<Value> settle(Value document, Value blob, const AskSqlite& ask);

 private:
  std::string_view function_;
  JsonPath path_;
  std::vector<Value> arguments_;
  // The last bit of a real depends on SQLite's version, so it is asked once for each numeral.
  KeyTable numerals_;
  std::vector<Value> numbers_;
};

// Searches each document of a batch once, for all the paths that it has been asked for so far.
class JsonDocuments {
 public:
  // As search_json() finds them, until the next call. `batch` changes whenever the documents do.
  Row find(const JsonPath& path, Row documents, std::uint64_t batch);

 private:
  std::vector<JsonPath> paths_;
  std::vector<Value> found_;  // by path and document
  std::uint64_t batch_ = 0;
};

}  // namespace almanac

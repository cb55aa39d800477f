// The parts of a formula that SQLite evaluates, with a view's rights and no more.
//
// A subquery runs inside a companion view, where SQLite itself sees to that. A function's call runs as a statement of
// its own, which is several times faster, once the function is known to be one that a view may call.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/bind/input.h"
#include "engine/table/family.h"
#include "measures/formulas.h"

namespace almanac {

// Throws unless a view in `schema` could call the function, on one row.
void require_scalar_function(sqlite::Database db, std::string_view schema, const std::string& name);

// A view has no parameters, so it calls almanac_argument(n), which gives the n-th of these while this object lives.
class ViewArguments {
 public:
  explicit ViewArguments(Row values);
  ViewArguments(const ViewArguments&) = delete;
  ViewArguments& operator=(const ViewArguments&) = delete;
  ~ViewArguments();

  static std::string sql(std::size_t position);

 private:
  Row outer_;
};
Function view_argument_function();

class SqlCalls {
 public:
  // A node whose `detail` is n > 0 reads the only column of queries[n - 1].
  SqlCalls(sqlite::Database db, std::string schema, std::span<const Input* const> queries = {})
      : db_(db), schema_(std::move(schema)), queries_(queries) {}

  // Throws if SQLite would not run the node's call.
  sqlite::Statement prepare(const FormulaNode& node) const;
  // The result lasts until the next call for the same node.
  Value call(const FormulaNode& node, Row arguments);

 private:
  struct PreparedCall {
    sqlite::Statement statement;
    OwnedValue result;
  };

  sqlite::Database db_;
  std::string schema_;
  std::span<const Input* const> queries_;
  std::map<const FormulaNode*, PreparedCall> prepared_;
};

}  // namespace almanac

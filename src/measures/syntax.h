// An SQL expression as a tree, with SQLite's precedence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace almanac {

struct Syntax {
  enum class Kind : std::uint8_t {
    kLiteral,
    kName,       // `name`, after `qualifier` if there is one; the name * stands for a row
    kParameter,  // :name, or ? with no name
    kOperator,   // `name` is a symbol or one of not, and, or, is, between, in, with its operands in written order
    kCall,       // LIKE and its kin too, as the functions that they are
    kCase,       // the operand if `name` is "of"; then each WHEN and its THEN; then the ELSE
    kCast,       // `name` is the type
    kCollate,    // `name` is the collation
    kOrderTerm,  // the operand, and `name` such as DESC NULLS LAST
    kQuery,      // what only SQLite can evaluate: a subquery, EXISTS, or a comparison of row values
    kInQuery,    // the operand, IN, and `name`: a subquery or a table
    kFiltered,   // the operand, and `filter`, where the operand is no call or has a FILTER already
    kAt,         // the operand, AT, and the period type `name`
    kAtAll,      // the first operand, AT, and ALL with the others, which are names
    kPer,        // in the arguments of a call: a value, PER, and a key
  };

  Kind kind;
  std::string name = {};  // in lower case for an operator or a function
  std::vector<Syntax> operands = {};
  std::string qualifier = {};
  OwnedValue literal = {};
  std::string_view source = {};  // as written
  // Of a call.
  bool distinct = false;
  bool windowed = false;            // has OVER
  std::vector<Syntax> order = {};   // the terms of an ORDER BY among its arguments
  std::vector<Syntax> filter = {};  // the condition of its FILTER, if it has one

  bool is(Kind its_kind, std::string_view its_name) const { return kind == its_kind && name == its_name; }

  // Calls visit(node) for this node and, where that returns true, for those below it.
  template <class Visit>
  void walk(const Visit& visit) const {
    if (!visit(*this)) return;
    for (const Syntax& operand : operands) operand.walk(visit);
    for (const Syntax& term : order) term.walk(visit);
    for (const Syntax& condition : filter) condition.walk(visit);
  }
};

// The same SQL, with T-SQL's ISNULL(a, b), DATEADD(dd, ...) and DATEDIFF(dd, ...) as SQLite takes them.
std::string in_sqlite_spelling(std::string_view sql);

// The tree points into `sql`. Throws if it is not one expression.
Syntax parse_expression(std::string_view sql);

}  // namespace almanac

// A SELECT that only picks columns, computes, filters and joins, cut into its parts.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measures/syntax.h"
#include "options/tokenizer.h"

namespace almanac {

// A view, or a table of a WITH clause.
struct NamedSelect {
  std::string name;
  std::vector<std::string> columns = {};  // where they are listed
  Tokens query = {};
  bool is_materialized = false;
};

struct SelectItem {
  Syntax expression;  // the name * stands for all columns, of its qualifier if it has one
  std::optional<std::string> alias = {};
};

// A table or a query in FROM, and how it is joined to those before it.
struct FromItem {
  std::string_view written;  // without its alias
  std::string schema = {};
  std::string name = {};
  Tokens query = {};  // where it has no name
  std::optional<std::string> alias = {};
  bool is_function = false;
  bool has_index_hint = false;
  bool is_left = false;
  bool is_natural = false;
  std::vector<std::string> shared = {};  // by USING
  std::optional<Syntax> on = {};
};

struct SelectSyntax {
  std::vector<NamedSelect> with;
  std::string_view source;  // from SELECT on
  std::string_view list;    // the items
  std::vector<SelectItem> items;
  std::vector<FromItem> from;
  std::optional<Syntax> where;
};

// The results point into the tokens, which must be SQL that SQLite accepts. For any other kind of query these throw an
// Error such as "it has GROUP BY".
SelectSyntax parse_select(Tokens query);
// The same, and it takes MATERIALIZED, table-valued functions and index hints.
SelectSyntax parse_select_for_sqlite(Tokens query);
// Of `name [(columns)] AS query`, where the query may stand in parentheses.
NamedSelect parse_named_select(Tokens definition);

}  // namespace almanac

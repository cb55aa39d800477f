// Ties an Input to the database. The companion view is a stored format:
//
//   CREATE VIEW `name:input` AS SELECT `a` AS `a`, ..., (expression) AS `almanac:computed1`, ...,
//       rowid AS `almanac:order1` FROM source [WHERE (condition)]
//
// It lists the used columns of a table, and all those of a view or query, since leaving some out could change its
// order. An ordinary table with no SQL of the user's in the way is read directly, which is as safe and faster.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "engine/bind/input.h"
#include "engine/table/connection.h"

namespace almanac {

// The name of the companion view of the input at `position`, counted from 0.
std::string input_view_name(const std::string& operator_name, std::size_t position);

class InputBinder {
 public:
  // It fills in `state`.
  InputBinder(sqlite::Database db, const Identity& owner, std::size_t position, InputState& state)
      : db_(db), owner_(owner), view_(input_view_name(owner.name, position)), input_(state) {}

  // At CREATE: learns all the source's columns, under the rules of a view; then, once the used ones are known, writes
  // the companion.
  void try_source(const Option& source);
  void write_companion();

  // From the companion; then, once the definition is complete, checks that it has all that was asked for. If what lies
  // behind it is gone, the input is missing().
  void read_companion(const Option& source);
  void finish_stored();

  // Takes out of the companion the columns that the source has lost and the definition does not use.
  void prune_companion();

  // With no companion, under the rules of the caller's own SQL; then, once the definition is complete, for reading.
  void use_source(const Option& source);
  void finish_transient();

 private:
  void name_source(const Option& source, bool in_view);
  void adopt(std::vector<Column> columns);
  void parse_companion(const std::string& sql);
  void describe_companion();
  void relate_directly();
  std::string query() const;
  std::vector<Column> columns_in_view(const std::string& view, const std::string& query) const;
  void check_snippets(const std::function<void(const std::string&)>& attempt) const;
  std::string damage() const;
  bool has_snippets() const { return !input_.expressions.empty() || !input_.conditions.empty(); }
  bool is_table() const { return input_.origin && input_.origin->type == "table"; }
  std::string view_sql() const { return sqlite::qualified(owner_.schema, view_); }

  sqlite::Database db_;
  const Identity& owner_;
  std::string view_;
  InputState& input_;
  std::string source_schema_;  // as written; may be empty
  std::string source_name_;    // empty for a query
  std::size_t order_columns_ = 0;
  bool plain_ = true;  // the companion only names columns
};

}  // namespace almanac

// Ties an Input to the database, through its companion view: see input_view.h.
//
// A table, a view or one of our operators is read directly, which is as safe as through a view, unless SQL of the
// user's is in the way. So are SQLite's own full-text and R-tree tables. Any other virtual table may be one that no
// view is allowed to read.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/catalog/catalog.h"
#include "engine/catalog/input.h"
#include "engine/catalog/input_view.h"
#include "engine/core/connection.h"

namespace almanac {

class InputBinder {
 public:
  // It fills in `state`.
  InputBinder(const Connection& connection, const Identity& owner, std::size_t position, InputState& state)
      : connection_(connection),
        db_(connection.db()),
        owner_(owner),
        view_(input_view_name(owner.name, position)),
        input_(state) {}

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
  // Makes it a mere record. Precondition: InputState::view_is_needless.
  void release_companion();

  // With no companion, under the rules of the caller's own SQL; then, once the definition is complete, for reading.
  void use_source(const Option& source);
  void finish_transient();

 private:
  void name_source(const Option& source, bool in_view);
  void adopt(std::vector<Column> columns);
  catalog::DescribedSource describe_in_view(const std::string& view, const std::string& query) const;
  bool can_read_directly() const;

  std::vector<std::string> column_items() const;
  std::vector<std::string> computed_items() const;
  std::vector<std::string> order_by_aliases() const;
  std::string query(const std::string& from) const;
  InputView unread_view() const;
  InputView readable_view() const;
  void save(const std::string& sql) const;
  void check_snippets(const std::string& whole, const std::function<void(const std::string&)>& attempt) const;

  void list_columns(std::span<const Tokens> items);
  void add_columns_in(Tokens condition);
  void describe_source();
  void describe_companion(const InputView& view);
  void take_types(std::vector<Column> columns);
  void relate_directly(const std::string& from);
  void relate_by_query(const std::string& from);

  std::string damage() const;
  bool has_snippets() const { return !input_.expressions.empty() || !input_.conditions.empty(); }
  bool has_users_sql() const;
  bool is_table() const { return input_.origin && input_.origin->type == "table"; }
  std::string origin_sql() const { return sqlite::qualified(input_.origin->schema, input_.origin->name); }
  std::string view_sql() const { return sqlite::qualified(owner_.schema, view_); }

  const Connection& connection_;
  sqlite::Database db_;
  const Identity& owner_;
  std::string view_;
  InputState& input_;
  std::string source_schema_;  // as written; may be empty
  std::string source_name_;    // empty for a query
  std::size_t order_columns_ = 0;
};

}  // namespace almanac

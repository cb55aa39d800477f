// A table, view or query that an operator reads.
//
// At CREATE each input gets a companion view, <operator>:input, <operator>:input2, ... So the user's SQL is under
// SQLite's rules for views, binds to the operator's schema and follows renames. The view names the columns that the
// definition used, under fixed aliases, so the definition can be built again even while the input is gone.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/catalog/schema.h"
#include "options/options.h"
#include "sqlite/database.h"

namespace almanac {

class SuppliedRows;

// What an input's rows are selected from, in SQL.
struct Relation {
  enum class Kind : std::uint8_t { kRowidTable, kKeyedTable, kOther };
  Kind kind = Kind::kOther;
  std::string from;
  std::vector<std::string> columns;  // by position in the Input
  std::string input_order;           // for ORDER BY; empty where the order is that of SELECT *
  bool from_schema = false;          // it is read under the rules of a view
  std::string schema = {};           // of a table
  std::string table = {};            // likewise; neither is quoted
};

// The table or view behind an input, under its present name.
struct Origin {
  std::string schema;
  std::string name;
  std::string type;  // "table", "view" or "virtual"
};

// What is known of an input. InputBinder learns it from the database, and a definition adds what it asks for.
struct InputState {
  struct Slot {
    Column column;
    std::string source_name;
    bool computed = false;
    bool used = false;
  };
  // SQL on the input's row, in parentheses, and the option that it came from; none for the operator's own.
  struct Snippet {
    std::string sql;
    std::string option;
    std::size_t column = 0;  // that it computes
  };

  std::vector<Slot> slots;
  std::vector<Snippet> expressions;  // one for each call of Input::computed()
  std::vector<std::string> conditions;
  std::string name;
  std::string source;           // what follows FROM in the companion
  std::vector<Option> written;  // the values of the options that name it
  std::optional<Origin> origin;
  std::optional<Validity> validity;
  std::string problem;
  Relation relation;
  std::string query;  // a SELECT of the rows, under the columns' aliases; empty where that cannot be written
  bool has_lasting_names = true;                 // see catalog::describe()
  bool is_released = false;                      // its view is of release 0.2 or before
  bool keeps_released_sql = false;               // and that view's expressions and WHERE are run
  bool view_is_needless = false;                 // its view selects from the source, though nothing reads the view
  std::shared_ptr<const SuppliedRows> supplied;  // where its rows come from a front end: see front_end.h
};

class Input {
 public:
  explicit Input(InputState state) : state_(std::move(state)) {}

  // While a definition is built, these find columns and mark them as used. They throw on an unknown name.
  std::size_t column(const Option& name);
  std::size_t column(std::string_view name, std::string_view option);
  std::optional<std::size_t> find(std::string_view name);
  // A list of names, with the rule for 'a, b'. None for a null option. A name listed twice is an error.
  std::vector<std::size_t> columns(const Option* names);
  std::vector<std::size_t> all_columns();

  // A column that is an SQL expression on the input's row; the same text gives the same column. It is not among
  // all_columns(). Errors in it name `option`. After CREATE it is the companion's text that runs, and calls are matched
  // with it by their order. So neither the calls nor `sql` should depend on the columns' types, which may change.
  std::size_t computed(std::string_view sql, std::string_view option);
  std::size_t computed(const Option& expression) { return computed(expression.text(), expression.name()); }

  // For a table, in SQL that holds nothing of the user's but names and values: a further column, and the condition
  // that its rows must meet. Both go by source_name().
  std::size_t own_column(std::string_view sql) { return computed(sql, {}); }
  void restrict_to(std::string_view sql) { state_.conditions.push_back(parenthesized(sql)); }

  // Up to release 0.2 the view held a join's `where` and a lookup's `when`. It is passed over, unless it is kept: from
  // the start where it holds a query, and on request where the option cannot be compiled.
  bool is_released() const { return state_.is_released; }
  bool keeps_released_sql() const { return state_.keeps_released_sql; }
  void keep_released_sql() { state_.keeps_released_sql = true; }

  // For a further option that shares this input.
  void also_named_by(const Option& source) { state_.written.push_back(source); }

  const Column& operator[](std::size_t column) const { return state_.slots[column].column; }
  std::vector<std::string> names(std::span<const std::size_t> columns) const;
  // For columns that are about to be compared. Throws for a foreign collation.
  std::vector<Collation> collations(std::span<const std::size_t> columns) const;
  Collation collation(std::size_t column) const;

  // As written in the option, without schema or quotes; empty for a query.
  const std::string& name() const { return state_.name; }
  // Nothing for a query, and for an input that is gone.
  const std::optional<Origin>& origin() const { return state_.origin; }
  // The column's present name in origin(), which differs from its alias after a rename.
  const std::string& source_name(std::size_t column) const { return state_.slots[column].source_name; }
  // Set where the input is itself a temporal operator or a history: its valid_from and valid_to are written so.
  const std::optional<Validity>& validity() const { return state_.validity; }

  // True when the input is gone. A definition is still built, so that the table can say so and be dropped, but it is
  // never read: where it would ask the database about the input, it should make do with anything.
  bool missing() const { return !state_.problem.empty(); }
  const std::string& problem() const { return state_.problem; }

  // The columns that are known: all at CREATE, and later at least the used ones.
  std::size_t size() const { return state_.slots.size(); }
  bool is_computed(std::size_t column) const { return state_.slots[column].computed; }

  // For an operator that writes its own SQL. Valid once the definition is complete.
  const Relation& relation() const { return state_.relation; }

  const InputState& state() const { return state_; }
  // Takes what was learnt once the definition was complete. References to its columns stay valid.
  void settle(const InputState& complete);

 private:
  std::optional<std::size_t> position_of(std::string_view name) const;

  InputState state_;
};

}  // namespace almanac

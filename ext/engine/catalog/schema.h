// The shape of an operator's result.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "intervals/interval.h"
#include "values/time.h"
#include "values/value.h"

namespace almanac {

class Input;

struct InputColumn {
  const Input* input;
  std::size_t column;

  bool operator==(const InputColumn&) const = default;
};

struct Column {
  std::string name;
  std::string type = {};  // as declared
  Collation collation = Collation::kBinary;
  bool hidden = false;
  // Where its values come from, for almanac_lineage.
  std::vector<InputColumn> sources = {};
  // Input columns to which the engine may pass a query's filters on this column. A scan may be `filtered` only where
  // that leaves every result row that meets the filter as it was, and adds none that meets it.
  std::vector<InputColumn> filters = {};

  // An input column that is a bare expression in a view. It has no affinity at all, so that unlike an untyped column
  // of a table it is compared with a TEXT column as text.
  bool expression = false;
  // The column's collation, where it is one of the application's own.
  std::string foreign_collation = {};
  // Where it has no declared type: that of its values, if the inputs keep to their declared types. kReal stands for
  // any number, and kNull for unknown. It converts nothing.
  Type expected = Type::kNull;
  // A dimension under subtotals. Their rows need all of the input, so a filter that NULL meets reaches none.
  bool null_in_totals = false;

  Affinity affinity() const { return affinity_of(type); }
  // Has it REAL affinity, which turns integers into reals?
  bool holds_reals() const;
  // By the declared type, or else `expected`.
  Type usual_type() const;
  // By name: a built-in one, or a foreign one.
  void set_collation(std::string_view collation_name);
};

// How an operator writes valid_from and valid_to.
struct Validity {
  Bounds bounds = Bounds::kClosed;
  TimeFormat format = {};
};

// How the inputs may be cut into parts, so that the results on the parts together are the result on the whole.
// almanac_describe reports it.
struct Partitioning {
  // Each row of these is in one part. Any other input is whole in each part, or is cut by a key that it has.
  std::vector<const Input*> divided = {};
  // Each key has a column of the first input, and those of other inputs whose rows meet only where they are equal.
  std::vector<std::vector<InputColumn>> keys = {};
  bool needs_key = false;     // else the first input may be cut anywhere, as long as the others are whole
  std::string obstacle = {};  // why nothing may be cut, and what to do instead

  // For an operator whose groups do not affect one another.
  void by_groups(std::span<const Column> dimensions, bool has_subtotals);
  // The rows of `own` meet only rows whose `earlier` columns equal it. Precondition: divided[0] is the first input.
  void match(InputColumn own, std::span<const InputColumn> earlier);
};

// A row holds a value per column; then, with `validity`, the two counts of its Interval as integers; then, with
// `own_rowid`, its rowid.
struct Schema {
  std::vector<Column> columns;
  // Columns that tell the rows apart, where some do. Scans keep the order that decides how their sources are spelled.
  std::vector<std::size_t> key = {};
  // Gives the table the filter-only column valid_on, which the engine serves, and lets it bring its own bounds as an
  // input.
  std::optional<Validity> validity = {};
  // For tables that take DELETE. Otherwise the engine makes up rowids.
  bool own_rowid = false;
  // For a table-valued function: the names of its arguments.
  std::vector<std::string> arguments = {};
  // Hidden columns that a query binds with = or IN, or as arguments of the table: ExecutionContext::parameter().
  std::vector<std::string> parameters = {};
  // Arguments go to hidden columns in the declared order: the parameters and then valid_on, or with this the reverse.
  bool valid_on_first = false;
  // Under merge_labels any row may be the first to spell a label, so Column::filters may change what a row shows.
  bool merges_labels = false;
  Partitioning partitioning = {};

  // How many hidden columns are declared before `columns`.
  std::size_t leading_columns() const { return parameters.size() + (validity ? 1 : 0); }

  // Appends a column, and returns its position.
  std::size_t add(Column column);
  // A column of an input, with its name, type and collation.
  std::size_t pass_through(const Input& input, std::size_t column);
  // The same, and filters on it reach the input.
  std::size_t add_dimension(const Input& input, std::size_t column);

  std::size_t row_width() const { return columns.size() + (validity ? 2 : 0) + (own_rowid ? 1 : 0); }
  void put_validity(std::span<Value> row, Interval interval) const {
    row[columns.size()] = Value::of_integer(interval.from.time_since_epoch().count());
    row[columns.size() + 1] = Value::of_integer(interval.to.time_since_epoch().count());
  }
  Interval validity_of(Row row) const {
    return {Instant{Duration{row[columns.size()].integer()}}, Instant{Duration{row[columns.size() + 1].integer()}}};
  }
};

// The CREATE TABLE statement that declares the schema to SQLite. The parameters and valid_on come first, where SQLite
// can always tell whether a query uses them. The declared type of valid_on spells out the Validity.
std::string declaration(const Schema& schema);
std::optional<Validity> validity_in(std::string_view declared_type);

// Throws if two columns share a name.
void check_names(const Schema& schema);

}  // namespace almanac

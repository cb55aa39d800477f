// An input as a driver sees it: one wide table, with a column for all that the model's SQL asks of a fact. A column is
// computed only where a question needs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "calendar/clock_periods.h"
#include "model/field_test.h"
#include "model/star.h"

namespace almanac::model {

struct Field {
  enum class Kind : std::uint8_t { kDimension, kTree, kUnit, kRowId };

  Kind kind;
  Column column;
  std::string sql = {};  // as written
  Grain grain = {};      // of a unit
  // Of a tree: its join, and two columns of that.
  std::size_t join = 0;
  std::size_t key = 0;
  std::size_t parent = 0;

  const std::string& name() const { return column.name; }
};

// When it is an error to read a joined table's column for a fact that has found no row there.
enum class RowNeed : std::uint8_t { kNever, kIfKeyed, kAlways };

struct FactColumn {
  enum class Kind : std::uint8_t {
    kCell,       // `source`
    kJoinedRow,  // the number of the row that the join of `source` has found
    kFormula,    // `sql`
    kField,      // a tree's node, a unit's name or the row's id
    kAtOwnNode,  // is this copy of the fact the one at its own node of a tree?
    kUnderNode,  // does the fact's node, or one above it, meet `conditions`?
    kMeets,      // does the fact meet the question's conditions on the field?
    kTime,       // for an input of intervals the period at whose end a row counts, and otherwise NULL
  };

  Kind kind;
  Column column;
  StarColumn source = {};
  RowNeed need = RowNeed::kNever;
  bool as_number = false;  // is it to be read under its own table's options for numbers?
  std::size_t field = 0;
  std::vector<FieldCondition> conditions = {};
  std::optional<Option> sql = {};
  NodeId node = 0;
};

// One of the parts between the ANDs of a `where`.
struct FactFilter {
  Option sql;
  bool is_slicer;
  NodeId node = 0;
};

inline constexpr std::string_view kTimeColumn = "almanac:time";
inline std::string meets_column(const Field& field) { return "almanac:meets " + field.name(); }

struct FactTable {
  std::vector<FactColumn> columns;
  std::vector<FactFilter> filters;
  std::optional<std::size_t> time;  // the input's own column
  std::optional<std::size_t> zone;  // time_zone_column
  std::unique_ptr<Input> input;     // has the columns, for `formulas`
  RowFormulas formulas = {};

  std::optional<std::size_t> find(std::string_view name) const;
  // Compiles the SQL, once all columns are there.
  void complete(const Fact& fact, const Options& values, const BindContext& context, const Parameters& parameters);
  InputState state(const Fact& fact) const;
};

}  // namespace almanac::model

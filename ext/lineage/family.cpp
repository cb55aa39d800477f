// almanac_lineage: a row for each step from a column of an operator back to a column that it is made from.
//
// It reads definitions, never rows. A view that an operator reads is listed too, so that the steps lead on to tables.
#include "engine/core/family.h"

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/bind/bind_context.h"
#include "engine/scan/execution_context.h"
#include "sqlite/optional_api.h"

namespace almanac {
namespace {

// All empty for a source that cannot be told.
using sqlite::TableColumn;

class LineageSteps {
 public:
  explicit LineageSteps(Connection& connection) : connection_(connection) {}

  // An operator whose definition cannot be built, or whose input is gone, has none.
  void add_operator(const Identity& table) {
    sqlite::problem_of([&] {
      const std::shared_ptr<Operator> definition = connection_.find(table);
      for (const Column& column : definition->schema().columns) {
        for (const InputColumn source : column.sources) add_source({table.schema, table.name, column.name}, source);
      }
    });
  }

  std::unique_ptr<RowList> take_rows() { return std::move(rows_); }

 private:
  void add_source(const TableColumn& target, InputColumn source) {
    const Input& input = *source.input;
    if (input.missing()) return;
    if (input.state().supplied) {
      for (const InputColumn behind : input[source.column].sources) add_source(target, behind);
      return;
    }
    if (input.is_computed(source.column)) return add(target, {});
    // The table's column that a view's or a query's column shows unchanged.
    const auto trace = [&] {
      const std::string sql = "SELECT " + input.relation().columns[source.column] + " FROM " + input.relation().from;
      return sqlite::origin_of(connection_.db().prepare(sql), 0).value_or(TableColumn{});
    };
    const std::optional<Origin>& origin = input.origin();
    if (!origin) return add(target, trace());
    const TableColumn named{origin->schema, origin->name, input.source_name(source.column)};
    add(target, named);
    if (origin->type == "view") add(named, trace());
  }

  void add(const TableColumn& target, const TableColumn& source) {
    if (!listed_.emplace(target, source).second) return;
    const auto of_source = [&](const std::string& name) {
      return source.schema.empty() ? Value{} : Value::of_text(name);
    };
    rows_->add({Value::of_text(target.table), Value::of_text(target.column), of_source(source.table),
                of_source(source.column), Value::of_text(target.schema), of_source(source.schema)});
  }

  Connection& connection_;
  std::set<std::pair<TableColumn, TableColumn>> listed_;
  std::unique_ptr<RowList> rows_ = std::make_unique<RowList>();
};

class Lineage : public Operator {
 public:
  explicit Lineage(BindContext& /*context*/) {
    for (const char* name : {"operator", "column_name", "source_table", "source_column"}) {
      schema_.add({name, "TEXT", Collation::kNoCase});
    }
    for (const char* name : {"operator_schema", "source_schema"}) {
      schema_.add({.name = name, .type = "TEXT", .collation = Collation::kNoCase, .hidden = true});
    }
  }

  std::unique_ptr<RowStream> read(ExecutionContext& context) const override {
    LineageSteps steps(context.connection());
    for (const Identity& table : context.connection().tables()) steps.add_operator(table);
    return steps.take_rows();
  }
};

}  // namespace

Family lineage_family() {
  return {.modules = {{.name = "almanac_lineage",
                       .help = "Where each column of each operator comes from",
                       .eponymous = define<Lineage>}}};
}

}  // namespace almanac
